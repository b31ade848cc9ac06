#include "lib/compat/rdmacm/route.hpp"

#include "lib/compat/ibverbs/address.hpp"

namespace barehca::rdmacm {

ibv_sa_path_rec verbs_path(const PathRecord& path) {
  constexpr std::uint8_t exactly = 2;
  return {.dgid = std::bit_cast<ibv_gid>(path.destination),
          .sgid = std::bit_cast<ibv_gid>(path.source),
          .dlid = htobe16(value_of(path.destination_lid)),
          .slid = htobe16(value_of(path.source_lid)),
          .flow_label = htobe32(path.flow_label),
          .hop_limit = path.hop_limit,
          .traffic_class = path.traffic_class,
          .reversible = 1,
          .numb_path = 1,
          .pkey = htobe16(path.pkey),
          .sl = path.service_level,
          .mtu_selector = exactly,
          .mtu = static_cast<std::uint8_t>(ibverbs::mtu_code(path.mtu)),
          .rate_selector = exactly,
          .rate = static_cast<std::uint8_t>(ibverbs::rate_code(path.rate_mbps)),
          .packet_life_time_selector = exactly,
          .packet_life_time = path.packet_lifetime};
}

PathRecord native_path(const ibv_path_record& record, std::uint8_t lmc) {
  constexpr std::uint8_t below_selector = 0x3f;
  constexpr std::uint16_t service_level_mask = 0xf;
  constexpr unsigned flow_label_shift = 8;
  const std::uint32_t flow_and_hops = be32toh(record.flowlabel_hoplimit);
  return {.source = std::bit_cast<Gid>(record.sgid),
          .destination = std::bit_cast<Gid>(record.dgid),
          .source_lid = Lid{be16toh(record.slid)},
          .destination_lid = Lid{be16toh(record.dlid)},
          .source_path_bits = static_cast<std::uint8_t>(be16toh(record.slid) & ((1U << lmc) - 1)),
          .pkey = be16toh(record.pkey),
          .service_level = static_cast<std::uint8_t>(be16toh(record.qosclass_sl) & service_level_mask),
          .mtu = ibverbs::mtu_bytes(static_cast<ibv_mtu>(record.mtu & below_selector)),
          .rate_mbps = ibverbs::rate_mbps(record.rate & below_selector),
          .packet_lifetime = static_cast<std::uint8_t>(record.packetlifetime & below_selector),
          .hop_limit = static_cast<std::uint8_t>(flow_and_hops),
          .traffic_class = record.tclass,
          .flow_label = flow_and_hops >> flow_label_shift & ibverbs::flow_label_mask};
}

}  // namespace barehca::rdmacm
