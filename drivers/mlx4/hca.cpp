#include "drivers/mlx4/hca.hpp"

#include "drivers/common/firmware/mad_ifc.hpp"
#include "drivers/mlx4/geometry.hpp"
#include "lib/wire/mad_attributes.hpp"

namespace barehca::mlx4 {
namespace {

using common::Rate;
using provider::QpKind;
namespace op = layout::op;

constexpr u32 qpn_bits = 23;  // the top bit would mark an XRC QP
constexpr u32 most_vls = 8;

constexpr std::array rates{Rate{15, 120'000}, Rate{14, 80'000}, Rate{13, 60'000},
                           Rate{12, 40'000},  Rate{9, 30'000},  Rate{11, 20'000},
                           Rate{8, 10'000},   Rate{10, 5'000},  Rate{7, 2'500}};

void put_members(Image<common::MulticastEntry>& entry, std::span<const Qpn> members) {
  layout::multicast_header.members.write(entry.bytes.data(), static_cast<u32>(members.size()));
  u8* at = &entry.bytes[common::MulticastEntry::members_offset];
  for (const Qpn qpn : members) store_be<u32>(std::exchange(at, at + sizeof(u32)), value_of(qpn));
}

u32 capability_mask_of(common::Firmware& firmware, u8 port) {
  namespace mad = wire::mad;
  const mad::Mad request =
      mad::make_request(mad::Class::lid_routed, mad::Method::get, mad::Attribute::port_info, port);
  const std::optional<provider::Mad> reply = common::process_mad(firmware, port, request.bytes, nullptr);
  return reply ? mad::port_info.capability_mask.read(&(*reply)[mad::data_offset]) : 0;
}

// The lanes share the port's buffers, so at a large MTU the firmware may accept only fewer of them.
void make_infiniband(common::Firmware& firmware, const CardLimits& limits, u8 port) {
  using layout::set_port;
  Image<layout::SetPort> image;
  image.set(set_port.set_mtu, true).set(set_port.mtu_code, limits.mtu_code).set(set_port.set_vls, true);
  image.set(set_port.capability_mask, capability_mask_of(firmware, port));
  for (u32 vls = most_vls;; vls /= 2) {
    const common::Command command{
        .opcode = op::set_port, .modifier = port, .input = image.set(set_port.vls, vls)};
    const common::FwStatus status = firmware.submit(command).status;
    if (status == common::FwStatus::ok) return;
    const bool too_many =
        status == common::FwStatus::over_limit || status == common::FwStatus::too_many_entries;
    if (!too_many || vls == 1) firmware.refuse(command, status, "check the port's link type with mstconfig");
  }
}

}  // namespace

void Translation::enable(u32 index, u32 in_table, u32 pd, const provider::RegionSpec& spec,
                         const common::PageTable& pages) {
  Image<layout::Mpt> entry = common::mpt_for(layout::mpt, in_table, pd, spec);
  entry.set(layout::mpt.page_shift, pages.page_shift()).set(layout::mpt.mtt_offset, pages.offset());
  firmware().run({.opcode = op::sw2hw_mpt, .modifier = index, .input = entry});
}

EventQueue::EventQueue(common::Core& core)
    : common::EventQueue{core},
      ring_{core, u64{entries_} * common::Eqe::size},
      owned_by_card_{core.firmware,
                     {.opcode = op::sw2hw_eq, .modifier = number(), .input = prepare()},
                     common::take_back(op::hw2sw_eq, number())},
      mapped_{map_events()} {}

// A queue that has fired and is never armed still gets its entries.
Image<layout::EqContext> EventQueue::prepare() {
  using layout::eq_context;
  for (u64 slot = 0; slot < entries_; ++slot)
    ring_.data()[slot * common::Eqe::size + layout::owner_byte] = layout::odd_lap;
  Image<layout::EqContext> context;
  ring_.put_into(eq_context, context);
  context.set(eq_context.log_entries, log2_up(entries_));
  return context.set(eq_context.state, interrupt() ? layout::EqContext::armed : layout::EqContext::fired);
}

std::optional<Image<common::Eqe>> EventQueue::take() noexcept {
  const u8* const entry = ring_.data() + u64{consumed_ % entries_} * common::Eqe::size;
  if ((load_once<u8>(entry + layout::owner_byte) & layout::odd_lap) != layout::lap_of(consumed_, entries_))
    return {};
  barrier<Order::owner_before_contents>();
  return Image<common::Eqe>::from(entry);
}

void EventQueue::report(bool arm) noexcept {
  using layout::eq_doorbell;
  using layout::EqDoorbell;
  const u64 at = number() / EqDoorbell::per_page * common::uar_bytes + EqDoorbell::uar_offset +
                 number() % EqDoorbell::per_page * EqDoorbell::spacing;
  const u64 value = eq_doorbell.arm.place(arm) | (consumed_ & eq_doorbell.consumed.mask());
  barrier<Order::contents_before_handback>();
  core_.firmware.function().write32({common::uar_bar, at}, big_endian(static_cast<u32>(value)));
}

Hca::Hca(pci::Function& function, memory::DmaSpace& dma, const common::FirmwareVersion& last_firmware,
         const DeviceOptions& options)
    : card{function, dma, last_firmware, options},
      translation{card},
      core{translation, card.limits, card.plan.counts, {qpn_bits, 0, rates, put_members}, options},
      records{core},
      events{core},
      special_numbers{card.firmware,
                      {.opcode = op::conf_special_qp, .modifier = core.special_qpn(QpKind::smi, 1)},
                      {op::conf_special_qp}} {
  for (u8 port = 1; port <= card.limits.ports; ++port) make_infiniband(card.firmware, card.limits, port);
}

DeviceInfo Hca::describe() const {
  return {.family = "mlx4",
          .firmware = common::to_string(card.firmware_info.version),
          .unsupported_port = card.limits.unsupported_port,
          .limits = {limits_of(QpKind::rc, card.limits), limits_of(QpKind::uc, card.limits),
                     limits_of(QpKind::ud, card.limits)}};
}

void Hca::open_port(u8 port) { card.firmware.run({.opcode = op::init_port, .modifier = port}); }

Image<layout::AddressVector> Hca::vector_for(u32 pd, u8 port, const Address& address) const {
  using layout::address_vector;
  return core.addressing.encode(address_vector, port, address)
      .set(address_vector.port, port)
      .set(address_vector.pd, pd);
}

common::Doorbell Hca::doorbell(u32 uar_offset) const {
  return {card.firmware.function(), {common::uar_bar, uar() * common::uar_bytes + uar_offset}};
}

}  // namespace barehca::mlx4
