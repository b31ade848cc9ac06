#include "drivers/mthca/running.hpp"

#include "drivers/mthca/geometry.hpp"

namespace barehca::mthca {
namespace {

using provider::QpKind;
namespace op = layout::op;

void put_members(Image<common::MulticastEntry>& entry, std::span<const Qpn> members) {
  using layout::multicast_member;
  u32 offset = common::MulticastEntry::members_offset;
  for (const Qpn qpn : members) {
    entry.set_part(
        offset,
        Image<layout::MulticastMember>{}.set(multicast_member.valid, true).set(multicast_member.qpn, qpn));
    offset += layout::MulticastMember::size;
  }
}

/// Number 0 gives the pair up.
common::Entered configure_special(common::Core& core, QpKind kind) {
  const u8 which = kind == QpKind::gsi ? 1 : 0;
  return {core.firmware,
          {.opcode = op::conf_special_qp, .modifier = core.special_qpn(kind, 1), .opcode_modifier = which},
          {.opcode = op::conf_special_qp, .modifier = 0, .opcode_modifier = which}};
}

}  // namespace

common::FamilyTraits traits_with(std::span<const common::Rate> rates) {
  return {common::queue_number_bits, common::queue_number_bits, rates, put_members};
}

void Translation::enable(u32 index, u32 in_table, u32 pd, const provider::RegionSpec& spec,
                         const common::PageTable& pages) {
  Image<layout::Mpt> entry = common::mpt_for(layout::mpt, in_table, pd, spec);
  entry.set(layout::mpt.log_page_4k, pages.log_page_4k())
      .set(layout::mpt.mtt_address, mtt_table_.base + pages.offset());
  firmware().run({.opcode = op::sw2hw_mpt, .modifier = index, .input = entry});
}

SpecialNumbers::SpecialNumbers(common::Core& core)
    : smi_{configure_special(core, QpKind::smi)}, gsi_{configure_special(core, QpKind::gsi)} {}

Image<layout::EqContext> eq_context_for(u32 entries, Key key, bool interrupts) {
  using layout::eq_context;
  Image<layout::EqContext> image;
  image.set(eq_context.owner, 1)
      .set(eq_context.translate, true)
      .set(eq_context.log_entries, log2_up(entries));
  return image.set(eq_context.key, key)
      .set(eq_context.interrupt, interrupts ? layout::EqContext::first_msix_vector : 0);
}

Image<layout::AddressVector> vector_for(const common::Core& core, u32 pd, u8 port, const Address& address) {
  using layout::address_vector;
  auto image = core.addressing.encode(address_vector, port, address, (port - 1U) * core.limits.gids);
  image.set(address_vector.port, port).set(address_vector.pd, pd);
  image.set(address_vector.message_code, layout::AddressVector::message_2048);
  if (!address.global) image.set(address_vector.last_gid_word, layout::AddressVector::no_gid);
  return image;
}

DeviceInfo describe(const CardLimits& limits, const common::FirmwareVersion& version) {
  return {.family = limits.mode == Mode::tavor ? "tavor" : "mthca",
          .firmware = common::to_string(version),
          .limits = {limits_of(QpKind::rc, limits), limits_of(QpKind::uc, limits),
                     limits_of(QpKind::ud, limits)}};
}

void open_port(common::Firmware& firmware, const CardLimits& limits, u8 port) {
  using layout::init_ib;
  Image<layout::InitIb> image;
  image.set(init_ib.mtu_code, limits.mtu_code).set(init_ib.port_widths, limits.port_widths);
  image.set(init_ib.vl_code, limits.vl_code).set(init_ib.gids, limits.gids).set(init_ib.pkeys, limits.pkeys);
  firmware.run({.opcode = op::init_ib, .modifier = port, .input = image});
}

}  // namespace barehca::mthca
