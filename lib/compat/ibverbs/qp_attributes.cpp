#include "lib/compat/ibverbs/qp_attributes.hpp"

#include <utility>

#include "lib/compat/ibverbs/access.hpp"
#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/ibverbs/boundary.hpp"

namespace barehca::ibverbs {
namespace {

static_assert(value_of(QpState::reset) == IBV_QPS_RESET && value_of(QpState::init) == IBV_QPS_INIT &&
              value_of(QpState::ready_to_receive) == IBV_QPS_RTR &&
              value_of(QpState::ready_to_send) == IBV_QPS_RTS &&
              value_of(QpState::send_drained) == IBV_QPS_SQD &&
              value_of(QpState::send_error) == IBV_QPS_SQE && value_of(QpState::error) == IBV_QPS_ERR);
static_assert(value_of(Migration::migrated) == IBV_MIG_MIGRATED &&
              value_of(Migration::rearm) == IBV_MIG_REARM && value_of(Migration::armed) == IBV_MIG_ARMED);

/// Programs pass random words as PSNs, and Linux cuts them down.
constexpr std::uint32_t psn_mask = 0xffffff;

template <class Native>
Native native_code(unsigned code, Native last) {
  require(code <= value_of(last));
  return static_cast<Native>(code);
}

}  // namespace

QpChange native_change(const ibv_qp_attr& attributes, int mask) {
  const auto given = [&](ibv_qp_attr_mask field) {
    return (std::exchange(mask, mask & ~field) & field) != 0;
  };
  require(!given(IBV_QP_RATE_LIMIT), EOPNOTSUPP);
  QpChange change;
  if (given(IBV_QP_STATE)) change.state = native_code(attributes.qp_state, QpState::error);
  if (given(IBV_QP_CUR_STATE)) change.assume = native_code(attributes.cur_qp_state, QpState::error);
  if (given(IBV_QP_PORT)) change.port = attributes.port_num;
  if (given(IBV_QP_PKEY_INDEX)) change.pkey_index = attributes.pkey_index;
  if (given(IBV_QP_ACCESS_FLAGS)) change.allow = native_access(attributes.qp_access_flags);
  if (given(IBV_QP_QKEY)) change.qkey = attributes.qkey;
  if (given(IBV_QP_AV)) change.path = native_address(attributes.ah_attr);
  if (given(IBV_QP_PATH_MTU)) change.mtu = mtu_bytes(attributes.path_mtu);
  if (given(IBV_QP_DEST_QPN)) change.remote_qpn = Qpn{attributes.dest_qp_num};
  if (given(IBV_QP_RQ_PSN)) change.receive_psn = attributes.rq_psn & psn_mask;
  if (given(IBV_QP_SQ_PSN)) change.send_psn = attributes.sq_psn & psn_mask;
  if (given(IBV_QP_MAX_QP_RD_ATOMIC)) change.initiator_depth = attributes.max_rd_atomic;
  if (given(IBV_QP_MAX_DEST_RD_ATOMIC)) change.responder_depth = attributes.max_dest_rd_atomic;
  if (given(IBV_QP_MIN_RNR_TIMER)) change.min_rnr_timer = attributes.min_rnr_timer;
  if (given(IBV_QP_TIMEOUT)) change.ack_timeout = attributes.timeout;
  if (given(IBV_QP_RETRY_CNT)) change.retry_count = attributes.retry_cnt;
  if (given(IBV_QP_RNR_RETRY)) change.rnr_retry_count = attributes.rnr_retry;
  if (given(IBV_QP_ALT_PATH)) {
    change.alternate = {native_address(attributes.alt_ah_attr), attributes.alt_port_num,
                        attributes.alt_pkey_index, attributes.alt_timeout};
  }
  if (given(IBV_QP_PATH_MIG_STATE))
    change.migration = native_code(attributes.path_mig_state, Migration::armed);
  if (given(IBV_QP_EN_SQD_ASYNC_NOTIFY)) change.notify_when_drained = attributes.en_sqd_async_notify != 0;
  require(mask == 0);
  return change;
}

ibv_qp_attr verbs_attributes(const QpAttributes& attributes, const QpSizes& sizes) {
  const AlternatePath alternate = attributes.alternate.value_or(AlternatePath{.port = 0, .ack_timeout = 0});
  return {
      .qp_state = static_cast<ibv_qp_state>(attributes.state),
      .cur_qp_state = static_cast<ibv_qp_state>(attributes.current_state),
      .path_mtu = mtu_code(attributes.mtu),
      .path_mig_state = static_cast<ibv_mig_state>(attributes.migration),
      .qkey = attributes.qkey,
      .rq_psn = attributes.receive_psn,
      .sq_psn = attributes.send_psn,
      .dest_qp_num = value_of(attributes.remote_qpn),
      .qp_access_flags = value_of(attributes.allow),
      .cap = verbs_sizes(sizes),
      .ah_attr = verbs_address(attributes.path, attributes.port),
      .alt_ah_attr = verbs_address(alternate.address, alternate.port),
      .pkey_index = attributes.pkey_index,
      .alt_pkey_index = alternate.pkey_index,
      .sq_draining = attributes.draining,
      .max_rd_atomic = static_cast<std::uint8_t>(attributes.initiator_depth),
      .max_dest_rd_atomic = static_cast<std::uint8_t>(attributes.responder_depth),
      .min_rnr_timer = attributes.min_rnr_timer,
      .port_num = attributes.port,
      .timeout = attributes.ack_timeout,
      .retry_cnt = attributes.retry_count,
      .rnr_retry = attributes.rnr_retry_count,
      .alt_port_num = alternate.port,
      .alt_timeout = alternate.ack_timeout,
  };
}

QpSizes native_sizes(const ibv_qp_cap& sizes) {
  return {sizes.max_send_wr, sizes.max_recv_wr, sizes.max_send_sge, sizes.max_recv_sge,
          sizes.max_inline_data};
}

ibv_qp_cap verbs_sizes(const QpSizes& sizes) {
  return {sizes.send_depth, sizes.receive_depth, sizes.gather, sizes.scatter, sizes.inline_bytes};
}

}  // namespace barehca::ibverbs
