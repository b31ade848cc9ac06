// Completion channels, completion queues and shared receive queues.
#include "lib/compat/ibverbs/card.hpp"
#include "lib/compat/ibverbs/operations.hpp"

using namespace barehca;
using namespace barehca::ibverbs;

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  Context& owner = ours(context);
  return owner.card.create<Channel>(owner, [](Channel& made) { made.fd = made.mailbox->descriptor(); });
}

int ibv_destroy_comp_channel(ibv_comp_channel* channel) { return ours(channel).card.destroy(ours(channel)); }

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int comp_vector) {
  Card& card = ours(context).card;
  return card.create<Cq>(ours(context), [&](Cq& made) {
    require(comp_vector >= 0 && comp_vector < context->num_comp_vectors);
    require(channel == nullptr || channel->context == context);
    made.native = card.device().create_cq({.depth = static_cast<std::uint32_t>(cqe)});
    made.channel = channel;
    made.cq_context = cq_context;
    made.handle = made.native.number();
    made.cqe = static_cast<int>(made.native.depth());
    if (channel != nullptr) made.parents = {&ours(channel)};
    card.events().watch(Events::Kind::cq, made.handle, made);
  });
}

int ibv_resize_cq(ibv_cq* cq, int cqe) {
  return control_queue(
      ours(cq), [&] { cq->cqe = static_cast<int>(ours(cq).native.resize(static_cast<std::uint32_t>(cqe))); });
}

int ibv_destroy_cq(ibv_cq* cq) { return ours(cq).card.destroy(ours(cq)); }

int barehca::ibverbs::req_notify_cq(ibv_cq* cq, int solicited_only) noexcept {
  return error_of([&] {
    const GroupLock::Guard guard{ours(cq).lock};
    // Once the program is exiting, the CQ stays silent.
    if (guard) ours(cq).native.arm(solicited_only != 0 ? Wake::solicited : Wake::any);
  });
}

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* srq_init_attr) {
  Pd& domain = ours(pd);
  return domain.card.create<Srq>(domain.owner, [&](Srq& made) {
    ibv_srq_attr& sizes = srq_init_attr->attr;
    made.native = domain.native.create_srq({.depth = sizes.max_wr, .scatter = std::max(sizes.max_sge, 1U)});
    made.srq_context = srq_init_attr->srq_context;
    made.pd = pd;
    made.handle = made.native.number();
    made.parents = {&domain};
    domain.card.events().watch(Events::Kind::srq, made.handle, made);
    sizes.max_wr = made.native.sizes().depth;
    sizes.max_sge = made.native.sizes().scatter;
  });
}

int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* srq_attr, int srq_attr_mask) {
  return control_queue(ours(srq), [&] {
    require((srq_attr_mask & ~IBV_SRQ_LIMIT) == 0);  // no card has IBV_DEVICE_SRQ_RESIZE
    if (srq_attr_mask != 0) ours(srq).native.arm(srq_attr->srq_limit);
  });
}

int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* srq_attr) {
  const SharedReceiveQueue& native = ours(srq).native;
  return control_queue(ours(srq), [&] {
    *srq_attr = {native.sizes().depth, native.sizes().scatter, native.limit()};
  });
}

int ibv_destroy_srq(ibv_srq* srq) { return ours(srq).card.destroy(ours(srq)); }
