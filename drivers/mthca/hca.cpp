#include "drivers/mthca/hca.hpp"

#include "drivers/common/instruction_set.hpp"

namespace barehca::mthca {
namespace {

using provider::QpKind;

constexpr u32 queue_number_bits = 24;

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
common::Command configure_special(QpKind kind, u32 first_number) {
  return {.opcode = layout::op::conf_special_qp,
          .modifier = first_number,
          .opcode_modifier = kind == QpKind::gsi};
}

}  // namespace

Hca::Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options)
    : vector_code{options.vector_code && common::Vector::available()},
      card{function, dma, chip, options},
      pds{{"protection domains", "destroy one", card.limits.pds.reserved,
           std::min(card.limits.pds.most, protection_domains)}},
      qps{{"queue pairs", "destroy one, or raise Profile::queue_pairs", first_ordinary_qp(card.limits),
           card.plan.qpc.entries, queue_number_bits}},
      cqs{{"completion queues", "destroy one, or raise Profile::completion_queues", card.limits.cqs.reserved,
           card.plan.cqc.entries, queue_number_bits}},
      srqs{{"shared receive queues", "destroy one, or raise Profile::shared_receive_queues",
            card.limits.srqs.reserved, card.plan.srqc.entries}},
      own_pd{pds},
      translation{card},
      seats{card},
      addressing{card.limits},
      multicast{card.firmware, card.plan.multicast.entries, card.limits.multicast_members, put_members},
      qp_rings(card.plan.qpc.entries),
      events{translation, own_pd.number()},
      smi_numbers{card.firmware, configure_special(QpKind::smi, special_qpn(QpKind::smi, 1)),
                  configure_special(QpKind::smi, 0)},
      gsi_numbers{card.firmware, configure_special(QpKind::gsi, special_qpn(QpKind::gsi, 1)),
                  configure_special(QpKind::gsi, 0)} {}

u32 Hca::special_qpn(QpKind kind, u8 port) const {
  return static_cast<u32>(special_qp_base(card.limits) + (kind == QpKind::gsi ? 2 : 0) + port - 1);
}

}  // namespace barehca::mthca
