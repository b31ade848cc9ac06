#include "drivers/common/objects/adapter.hpp"

namespace barehca::common {

DeviceInfo complete_info(DeviceInfo info, Core& core, const provider::CardType& type) {
  const CardLimits& card = core.limits;
  const TableCounts& counts = core.counts;
  info.chip = type.chip;
  info.vendor_id = type.vendor_id;
  info.device_id = type.device_id;
  info.hardware_version = revision_of(core.firmware.function());
  info.board_id = query_board_id(core.firmware);
  info.ports = card.ports;
  info.ack_delay = card.ack_delay;
  info.capabilities = card.capabilities;

  Limits& limits = info.limits;
  limits.initiator_depth = card.initiator_depth;
  limits.responder_depth = static_cast<u32>(counts.reads_per_qp);
  limits.mtu = mtu_bytes(card.mtu_code);
  limits.queue_pairs = static_cast<u32>(counts.qps - card.first_ordinary_qp);
  limits.completion_queues = static_cast<u32>(counts.cqs - card.cqs.reserved - OwnUse::cqs);
  limits.cq_depth = card.cq_entries - 1;
  limits.shared_receive_queues = static_cast<u32>(counts.srqs - card.srqs.reserved);
  limits.srq_depth = card.srq_depth;
  limits.srq_scatter = card.srq_segments;
  limits.protection_domains = static_cast<u32>(card.pds.most - card.pds.reserved - OwnUse::pds);
  limits.regions = static_cast<u32>(counts.mpts - card.mpts.reserved - OwnUse::regions - counts.queues());
  limits.multicast_groups = static_cast<u32>(counts.multicast_entries / 2);
  limits.multicast_members = card.multicast_members;
  limits.pkeys = card.pkeys;
  limits.gids = card.gids;
  return info;
}

}  // namespace barehca::common
