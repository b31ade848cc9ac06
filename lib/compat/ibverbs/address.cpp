#include "lib/compat/ibverbs/address.hpp"

#include <algorithm>

#include "lib/compat/ibverbs/card.hpp"

namespace barehca::ibverbs {
namespace {

constexpr std::uint32_t smallest_mtu = 256;
constexpr std::uint32_t flow_label_mask = 0xfffff;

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

std::uint32_t rate_mbps(std::uint8_t code) {
  const auto* found = std::ranges::find(rates, code, [](Rate rate) { return static_cast<int>(rate.code); });
  return found == rates.end() ? 0 : found->mbps;
}

ibv_rate rate_code(std::uint32_t mbps) {
  const auto* found = std::ranges::lower_bound(rates, mbps, {}, &Rate::mbps);
  return found == rates.end() ? IBV_RATE_MAX : found->code;
}

/// The way back to the sender of a packet that came with this header.
GlobalRoute reply_route(const Port& port, std::uint32_t gids, const ibv_grh& header) {
  constexpr unsigned traffic_class_shift = 20;
  constexpr std::uint8_t multicast_prefix = 0xff;
  const auto own = std::bit_cast<Gid>(header.dgid);
  std::uint32_t index = 0;
  while (own[0] != multicast_prefix && port.gid(index) != own) require(++index < gids, ENOENT);
  const std::uint32_t first_word = be32toh(header.version_tclass_flow);
  return {.destination = std::bit_cast<Gid>(header.sgid),
          .source_gid_index = static_cast<std::uint8_t>(index),
          .hop_limit = header.hop_limit,
          .traffic_class = static_cast<std::uint8_t>(first_word >> traffic_class_shift),
          .flow_label = first_word & flow_label_mask};
}

}  // namespace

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

using namespace barehca;
using namespace barehca::ibverbs;

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  Pd& domain = ours(pd);
  return domain.card.create<Ah>(domain.owner, [&](Ah& made) {
    made.native = domain.native.create_address(native_address(*attr), attr->port_num);
    made.pd = pd;
    made.parents = {&domain};
  });
}

int ibv_destroy_ah(ibv_ah* ah) { return ours(ah).card.destroy(ours(ah)); }

int ibv_init_ah_from_wc(ibv_context* context, uint8_t port_num, ibv_wc* wc, ibv_grh* grh,
                        ibv_ah_attr* ah_attr) {
  Card& card = ours(context).card;
  return minus_one_if(card.control([&] {
    Address address{Lid{wc->slid}, wc->sl, wc->dlid_path_bits};
    if ((wc->wc_flags & IBV_WC_GRH) != 0)
      address.global = reply_route(card.device().port(port_num), card.info().limits.gids, *grh);
    *ah_attr = verbs_address(address, port_num);
  }));
}

ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* wc, ibv_grh* grh, uint8_t port_num) {
  ibv_ah_attr attributes{};
  if (ibv_init_ah_from_wc(pd->context, port_num, wc, grh, &attributes) != 0) return nullptr;
  return ibv_create_ah(pd, &attributes);
}
