#include "lib/compat/ibverbs/address.hpp"

#include <algorithm>

#include "lib/compat/ibverbs/boundary.hpp"

namespace barehca::ibverbs {
namespace {

constexpr std::uint32_t smallest_mtu = 256;

struct Rate {
  ibv_rate code;
  std::uint32_t mbps;
};

/// Slowest first. The rates left out are beyond every card's link, and so limit nothing.
constexpr auto rates = std::to_array<Rate>({
    {IBV_RATE_MAX, 0},
    {IBV_RATE_2_5_GBPS, 2500},
    {IBV_RATE_5_GBPS, 5000},
    {IBV_RATE_10_GBPS, 10000},
    {IBV_RATE_14_GBPS, 14000},
    {IBV_RATE_20_GBPS, 20000},
    {IBV_RATE_25_GBPS, 25000},
    {IBV_RATE_28_GBPS, 28000},
    {IBV_RATE_30_GBPS, 30000},
    {IBV_RATE_40_GBPS, 40000},
    {IBV_RATE_50_GBPS, 50000},
});

}  // namespace

std::uint32_t rate_mbps(std::uint8_t code) {
  const auto* found = std::ranges::find(rates, code, [](Rate rate) { return static_cast<int>(rate.code); });
  return found == rates.end() ? 0 : found->mbps;
}

ibv_rate rate_code(std::uint32_t mbps) {
  const auto* found = std::ranges::lower_bound(rates, mbps, {}, &Rate::mbps);
  return found == rates.end() ? IBV_RATE_MAX : found->code;
}

Address native_address(const ibv_ah_attr& attributes) {
  Address address{Lid{attributes.dlid}, attributes.sl, attributes.src_path_bits,
                  rate_mbps(attributes.static_rate)};
  if (attributes.is_global != 0) {
    const ibv_global_route& route = attributes.grh;
    address.global = {std::bit_cast<Gid>(route.dgid), route.sgid_index, route.hop_limit, route.traffic_class,
                      route.flow_label & flow_label_mask};
  }
  return address;
}

ibv_ah_attr verbs_address(const Address& address, std::uint8_t port) {
  ibv_ah_attr attributes{.dlid = value_of(address.lid),
                         .sl = address.service_level,
                         .src_path_bits = address.source_path_bits,
                         .static_rate = static_cast<std::uint8_t>(rate_code(address.max_rate_mbps)),
                         .is_global = address.global.has_value(),
                         .port_num = port};
  if (const auto& route = address.global) {
    attributes.grh = {std::bit_cast<ibv_gid>(route->destination), route->flow_label, route->source_gid_index,
                      route->hop_limit, route->traffic_class};
  }
  return attributes;
}

std::uint32_t mtu_bytes(ibv_mtu code) {
  require(code >= IBV_MTU_256 && code <= IBV_MTU_4096);
  return smallest_mtu << (code - IBV_MTU_256);
}

ibv_mtu mtu_code(std::uint32_t bytes) { return static_cast<ibv_mtu>(std::bit_width(bytes / smallest_mtu)); }

}  // namespace barehca::ibverbs
