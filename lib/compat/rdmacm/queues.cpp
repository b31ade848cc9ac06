// The queue pair, SRQ and CQs that an id makes for its program.
#include <cstring>

#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/qp_states.hpp"

namespace barehca::rdmacm {
namespace {

/// Unless the program has given one. It has a completion channel, for which the id has a field too.
void provide_cq(Id& id, ibv_cq*& wanted, ibv_cq*& own, ibv_comp_channel*& channel, std::uint32_t depth) {
  if (wanted != nullptr) return;
  channel = checked(ibv_create_comp_channel(id.verbs));
  rdma_cm_id* const user = &id;
  wanted = own = checked(ibv_create_cq(id.verbs, static_cast<int>(std::max(depth, 1U)), user, channel, 0));
}

/// With no lock, since destroying a queue waits until the program has acknowledged its events.
void destroy_cqs(rdma_cm_id& id) {
  for (ibv_cq** cq : {&id.send_cq, &id.recv_cq}) {
    if (*cq != nullptr) ibv_destroy_cq(std::exchange(*cq, nullptr));
  }
  for (ibv_comp_channel** channel : {&id.send_cq_channel, &id.recv_cq_channel}) {
    if (*channel != nullptr) ibv_destroy_comp_channel(std::exchange(*channel, nullptr));
  }
}

template <class Attributes>
void default_to_own_pd(const Id& id, Attributes& wanted, std::uint32_t pd_bit) {
  require(id.verbs != nullptr);
  if ((wanted.comp_mask & pd_bit) == 0 || wanted.pd == nullptr) wanted.pd = id.pd;
  wanted.comp_mask |= pd_bit;
  require(wanted.pd->context == id.verbs);
}

void create_qp(Id& id, ibv_qp_init_attr_ex& attributes) {
  require(id.qp == nullptr);
  ibv_qp_init_attr_ex wanted = attributes;
  default_to_own_pd(id, wanted, IBV_QP_INIT_ATTR_PD);
  if (wanted.srq == nullptr) wanted.srq = id.srq;
  ibv_qp* qp = nullptr;
  try {
    provide_cq(id, wanted.send_cq, id.send_cq, id.send_cq_channel, wanted.cap.max_send_wr);
    provide_cq(id, wanted.recv_cq, id.recv_cq, id.recv_cq_channel, wanted.cap.max_recv_wr);
    qp = checked(ibv_create_qp_ex(id.verbs, &wanted));
    prepare_qp(id, qp);
  } catch (...) {
    if (qp != nullptr) ibv_destroy_qp(qp);
    destroy_cqs(id);  // they are new, and have had no events
    throw;
  }
  id.qp = qp;
  id.pd = qp->pd;
  attributes = wanted;
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_create_qp_ex(rdma_cm_id* id, ibv_qp_init_attr_ex* qp_init_attr) {
  return control(id, [&](Id& owner) { create_qp(owner, *qp_init_attr); });
}

// The extended structures begin as the plain ones do.
int rdma_create_qp(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  ibv_qp_init_attr_ex wanted{.pd = pd};
  std::memcpy(&wanted, qp_init_attr, sizeof *qp_init_attr);
  wanted.comp_mask = IBV_QP_INIT_ATTR_PD;
  const int result = rdma_create_qp_ex(id, &wanted);
  std::memcpy(qp_init_attr, &wanted, sizeof *qp_init_attr);
  return result;
}

void rdma_destroy_qp(rdma_cm_id* id) {
  ibv_qp* qp = nullptr;
  if (ours(id).host.control([&] { qp = std::exchange(id->qp, nullptr); }) != 0) return;
  if (qp != nullptr) ibv_destroy_qp(qp);
  destroy_cqs(*id);
}

int rdma_create_srq_ex(rdma_cm_id* id, ibv_srq_init_attr_ex* attr) {
  return control(id, [&](Id& owner) {
    require(owner.srq == nullptr && (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) != 0);
    default_to_own_pd(owner, *attr, IBV_SRQ_INIT_ATTR_PD);
    owner.srq = checked(ibv_create_srq_ex(owner.verbs, attr));
  });
}

int rdma_create_srq(rdma_cm_id* id, ibv_pd* pd, ibv_srq_init_attr* attr) {
  ibv_srq_init_attr_ex wanted{attr->srq_context, attr->attr, IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
                              IBV_SRQT_BASIC, pd};
  const int result = rdma_create_srq_ex(id, &wanted);
  attr->attr = wanted.attr;
  return result;
}

void rdma_destroy_srq(rdma_cm_id* id) {
  if (id->srq != nullptr) ibv_destroy_srq(std::exchange(id->srq, nullptr));
}
