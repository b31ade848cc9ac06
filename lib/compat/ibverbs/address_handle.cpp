// Address handles.
#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/ibverbs/card.hpp"

namespace barehca::ibverbs {
namespace {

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
