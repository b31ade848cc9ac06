// Queue pairs, apart from posting.
#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/ibverbs/card.hpp"
#include "lib/compat/ibverbs/operations.hpp"
#include "lib/compat/ibverbs/qp_attributes.hpp"

namespace barehca::ibverbs {
namespace {

Transport native_transport(ibv_qp_type type) {
  if (type == IBV_QPT_RC) return Transport::rc;
  if (type == IBV_QPT_UC) return Transport::uc;
  if (type == IBV_QPT_UD) return Transport::ud;
  refuse(type > IBV_QPT_UD ? EOPNOTSUPP : EINVAL);
}

/// From here on the queue pair keeps `queue` alive, and shares its lock.
template <class Public>
auto& depend_on(Qp& qp, Public* queue) {
  require(queue != nullptr && queue->context == qp.context);
  qp.parents.push_back(&ours(queue));
  qp.lock.join(ours(queue).lock);
  return ours(queue).native;
}

void fill_qp(Qp& made, Pd& domain, ibv_qp_init_attr& wanted) {
  const Transport transport = native_transport(wanted.qp_type);
  made.parents = {&domain};
  const QpOptions options{.cq = depend_on(made, wanted.send_cq),
                          .receive_cq = &depend_on(made, wanted.recv_cq),
                          .srq = wanted.srq != nullptr ? &depend_on(made, wanted.srq) : nullptr,
                          .sizes = native_sizes(wanted.cap)};
  {
    const GroupLock::Guard guard{made.lock};
    made.native = domain.native.create_qp(transport, options);
    made.handle = made.qp_num = value_of(made.native.number());
    wanted.cap = verbs_sizes(made.native.sizes());
  }
  made.qp_context = wanted.qp_context;
  made.pd = &domain;
  made.send_cq = wanted.send_cq;
  made.recv_cq = wanted.recv_cq;
  made.srq = wanted.srq;
  made.qp_type = wanted.qp_type;
  made.forced_flags = wanted.sq_sig_all != 0 ? IBV_SEND_SIGNALED : 0;
  made.card.events().watch(Events::Kind::qp, made.qp_num, made);
}

Gid checked_group(const ibv_gid& gid, std::uint16_t lid) {
  constexpr std::uint16_t first_multicast_lid = 0xc000;
  constexpr std::uint16_t permissive_lid = 0xffff;
  require(lid >= first_multicast_lid && lid != permissive_lid);
  return std::bit_cast<Gid>(gid);
}

}  // namespace

ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* wanted) noexcept {
  return ours(context).card.create<Qp>(ours(context), [&](Qp& made) {
    const bool has_flags = (wanted->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) != 0;
    const unsigned flags = has_flags ? wanted->create_flags : 0;
    require((wanted->comp_mask & ~(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS)) == 0, EOPNOTSUPP);
    require((flags & ~IBV_QP_CREATE_BLOCK_SELF_MCAST_LB) == 0, EOPNOTSUPP);
    require((wanted->comp_mask & IBV_QP_INIT_ATTR_PD) != 0 && wanted->pd->context == context);
    made.blocks_own_multicast = flags != 0;
    // The extended structure begins as the plain one does.
    fill_qp(made, ours(wanted->pd), *reinterpret_cast<ibv_qp_init_attr*>(wanted));
  });
}

}  // namespace barehca::ibverbs

using namespace barehca;
using namespace barehca::ibverbs;

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  Pd& domain = ours(pd);
  return domain.card.create<Qp>(domain.owner, [&](Qp& made) { fill_qp(made, domain, *qp_init_attr); });
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  return control_queue(ours(qp), [&] {
    const QpChange change = native_change(*attr, attr_mask);
    ours(qp).native.modify(change);
    if (change.state) qp->state = attr->qp_state;
  });
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/, ibv_qp_init_attr* init_attr) {
  return control_queue(ours(qp), [&] {
    const QpReport report = ours(qp).native.query();
    *attr = verbs_attributes(*report.attributes, report.creation->sizes);
    *init_attr = {.qp_context = qp->qp_context,
                  .send_cq = qp->send_cq,
                  .recv_cq = qp->recv_cq,
                  .srq = qp->srq,
                  .cap = attr->cap,
                  .qp_type = qp->qp_type,
                  .sq_sig_all = ours(qp).forced_flags != 0};
    qp->state = attr->qp_state;
  });
}

// Nothing is promised about the order in which a message's bytes reach memory.
int ibv_query_qp_data_in_order(ibv_qp* /*qp*/, ibv_wr_opcode /*op*/, uint32_t /*flags*/) { return 0; }

int ibv_destroy_qp(ibv_qp* qp) { return ours(qp).card.destroy(ours(qp)); }

int ibv_attach_mcast(ibv_qp* qp, const ibv_gid* gid, uint16_t lid) {
  return control_queue(ours(qp), [&] {
    const Gid group = checked_group(*gid, lid);
    require(!ours(qp).blocks_own_multicast, EOPNOTSUPP);  // the native API always loops them back
    ours(qp).native.attach(group);
    ours(qp).groups.insert(group);
  });
}

int ibv_detach_mcast(ibv_qp* qp, const ibv_gid* gid, uint16_t lid) {
  return control_queue(ours(qp), [&] {
    const Gid group = checked_group(*gid, lid);
    require(ours(qp).groups.contains(group));
    ours(qp).native.detach(group);
    ours(qp).groups.erase(group);
  });
}
