#include "lib/compat/rdmacm/qp_states.hpp"

#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/multicast.hpp"

namespace barehca::rdmacm {
namespace {

struct Step {
  ibv_qp_attr attributes{};
  int mask = 0;
};

Step verbs_step(const QpChange& change, std::uint8_t port) {
  Step step;
  ibv_qp_attr& to = step.attributes;
  const auto given = [&](const auto& field, ibv_qp_attr_mask bit) {
    if (field) step.mask |= bit;
    return field.has_value();
  };
  if (given(change.state, IBV_QP_STATE)) to.qp_state = static_cast<ibv_qp_state>(*change.state);
  if (given(change.port, IBV_QP_PORT)) to.port_num = *change.port;
  if (given(change.pkey_index, IBV_QP_PKEY_INDEX)) to.pkey_index = *change.pkey_index;
  if (given(change.allow, IBV_QP_ACCESS_FLAGS)) to.qp_access_flags = value_of(*change.allow);
  if (given(change.qkey, IBV_QP_QKEY)) to.qkey = *change.qkey;
  if (given(change.path, IBV_QP_AV)) to.ah_attr = ibverbs::verbs_address(*change.path, port);
  if (given(change.mtu, IBV_QP_PATH_MTU)) to.path_mtu = ibverbs::mtu_code(*change.mtu);
  if (given(change.remote_qpn, IBV_QP_DEST_QPN)) to.dest_qp_num = value_of(*change.remote_qpn);
  if (given(change.receive_psn, IBV_QP_RQ_PSN)) to.rq_psn = *change.receive_psn;
  if (given(change.send_psn, IBV_QP_SQ_PSN)) to.sq_psn = *change.send_psn;
  if (given(change.initiator_depth, IBV_QP_MAX_QP_RD_ATOMIC)) to.max_rd_atomic = *change.initiator_depth;
  if (given(change.responder_depth, IBV_QP_MAX_DEST_RD_ATOMIC))
    to.max_dest_rd_atomic = *change.responder_depth;
  if (given(change.min_rnr_timer, IBV_QP_MIN_RNR_TIMER)) to.min_rnr_timer = *change.min_rnr_timer;
  if (given(change.ack_timeout, IBV_QP_TIMEOUT)) to.timeout = *change.ack_timeout;
  if (given(change.retry_count, IBV_QP_RETRY_CNT)) to.retry_cnt = *change.retry_count;
  if (given(change.rnr_retry_count, IBV_QP_RNR_RETRY)) to.rnr_retry = *change.rnr_retry_count;
  return step;
}

QpChange datagram_change(const Id& id, QpState state) {
  if (state == QpState::ready_to_receive) return {.state = state};
  if (state == QpState::ready_to_send) return {.state = state, .send_psn = 0};
  const std::uint16_t pkey_index = id.connection ? id.connection.info().pkey_index : 0;
  return {.state = state, .port = id.port_num, .pkey_index = pkey_index, .qkey = qkey_of(id)};
}

QpChange change_to(const Id& id, QpState state) {
  require(id.verbs != nullptr);
  if (id.is_datagram()) return datagram_change(id, state);
  if (!id.connection) {
    require(state == QpState::init);
    return {.state = state, .port = id.port_num, .pkey_index = 0, .allow = Access::none};
  }
  QpChange change = id.connection.step_to(state);
  if (change.ack_timeout && id.ack_timeout) change.ack_timeout = id.ack_timeout;
  return change;
}

void apply(const Id& id, ibv_qp* qp, const QpChange& change) {
  Step step = verbs_step(change, id.port_num);
  check(ibv_modify_qp(qp, &step.attributes, step.mask));
}

void lower(std::optional<std::uint32_t>& depth, const std::optional<std::uint32_t>& limit) {
  if (depth && limit) depth = std::min(*depth, *limit);
}

constexpr std::array way_to_ready{QpState::init, QpState::ready_to_receive, QpState::ready_to_send};

}  // namespace

std::uint32_t qkey_of(const Id& id) { return id.ps == RDMA_PS_IPOIB ? broadcast_qkey(id) : RDMA_UDP_QKEY; }

void prepare_qp(const Id& id, ibv_qp* qp) {
  if (!id.is_datagram()) return apply(id, qp, change_to(id, QpState::init));
  for (const QpState state : way_to_ready) apply(id, qp, change_to(id, state));
}

void make_qp_ready(const Id& id, const ConnectionOptions& own) {
  for (const QpState state : way_to_ready) {
    QpChange change = change_to(id, state);
    lower(change.initiator_depth, own.initiator_depth);
    lower(change.responder_depth, own.responder_resources);
    apply(id, id.qp, change);
  }
}

void flush_qp(const Id& id) {
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  if (id.qp != nullptr) ibv_modify_qp(id.qp, &error, IBV_QP_STATE);
}

}  // namespace barehca::rdmacm

using namespace barehca;
using namespace barehca::rdmacm;

int rdma_init_qp_attr(rdma_cm_id* id, ibv_qp_attr* qp_attr, int* qp_attr_mask) {
  return control(id, [&](const Id& asking) {
    require(qp_attr->qp_state >= IBV_QPS_INIT && qp_attr->qp_state <= IBV_QPS_RTS);
    const Step step = verbs_step(change_to(asking, static_cast<QpState>(qp_attr->qp_state)), id->port_num);
    *qp_attr = step.attributes;
    *qp_attr_mask = step.mask;
  });
}
