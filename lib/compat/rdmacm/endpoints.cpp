// Synchronous ids that are set up in one call.
#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {
namespace {

int set_up_passive(rdma_cm_id* id, const rdma_addrinfo& address, ibv_pd* pd, const ibv_qp_init_attr* qp) {
  if (pd != nullptr) id->pd = pd;
  if (qp != nullptr) ours(id).qp_template = *qp;
  return rdma_bind_addr(id, address.ai_src_addr);
}

int set_up_active(rdma_cm_id* id, const rdma_addrinfo& address, ibv_pd* pd, ibv_qp_init_attr* qp) {
  constexpr int usual_patience = 0;
  if (rdma_resolve_addr(id, address.ai_src_addr, address.ai_dst_addr, usual_patience) != 0) return -1;
  if (rdma_resolve_route(id, usual_patience) != 0) return -1;
  return qp != nullptr ? rdma_create_qp(id, pd, qp) : 0;
}

/// Keeps errno.
int give_up(rdma_cm_id* id) {
  const int error = errno;
  rdma_destroy_ep(id);
  return minus_one_if(errno = error);
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_create_ep(rdma_cm_id** id, rdma_addrinfo* res, ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  const auto type = static_cast<ibv_qp_type>(res->ai_qp_type);
  rdma_cm_id* made = nullptr;
  if (create_id(nullptr, &made, nullptr, static_cast<rdma_port_space>(res->ai_port_space), type) != 0)
    return -1;
  if (qp_init_attr != nullptr) qp_init_attr->qp_type = type;
  const bool passive = (res->ai_flags & RAI_PASSIVE) != 0;
  if ((passive ? set_up_passive(made, *res, pd, qp_init_attr)
               : set_up_active(made, *res, pd, qp_init_attr)) != 0)
    return give_up(made);
  *id = made;
  return 0;
}

void rdma_destroy_ep(rdma_cm_id* id) {
  rdma_destroy_qp(id);
  rdma_destroy_srq(id);
  rdma_destroy_id(id);
}

// A synchronous listener's only events are requests, as each of those moves to a channel of its own.
int rdma_get_request(rdma_cm_id* listen, rdma_cm_id** id) {
  if (control(listen, [](const Id& one) { require(one.synchronous && one.stage == Stage::listening); }) != 0)
    return -1;
  rdma_cm_event* event = nullptr;
  if (rdma_get_cm_event(listen->channel, &event) != 0) return -1;
  rdma_cm_id* const request = event->id;
  request->event = event;
  if (auto qp = ours(listen).qp_template; qp && rdma_create_qp(request, listen->pd, &*qp) != 0)
    return give_up(request);
  *id = request;
  return 0;
}
