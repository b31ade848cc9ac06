#include "lib/capi/convert.hpp"

namespace barehca::capi {
namespace {

constexpr u32 every_field = BHCA_QP_NOTIFY_WHEN_DRAINED * 2 - 1;

}  // namespace

QpChange from_c(const bhca_qp_attributes& change) {
  if ((change.mask & ~every_field) != 0) {
    fail(std::errc::invalid_argument, "change->mask is {:#x}, but the only fields are those in {:#x}",
         change.mask, every_field);
  }
  QpChange result;
  const auto given = [&](u32 field) { return (change.mask & field) != 0; };
  const auto take = [&]<class T>(u32 field, std::optional<T>& into, u32 value, const char* name) {
    if (given(field)) into = narrow<T>(value, name);
  };
  take(BHCA_QP_STATE, result.state, change.state, "state");
  take(BHCA_QP_CURRENT_STATE, result.assume, change.current_state, "current_state");
  take(BHCA_QP_PORT, result.port, change.port, "port");
  take(BHCA_QP_PKEY_INDEX, result.pkey_index, change.pkey_index, "pkey_index");
  take(BHCA_QP_ALLOW, result.allow, change.allow, "allow");
  take(BHCA_QP_QKEY, result.qkey, change.qkey, "qkey");
  take(BHCA_QP_MTU, result.mtu, change.mtu, "mtu");
  take(BHCA_QP_REMOTE_QPN, result.remote_qpn, change.remote_qpn, "remote_qpn");
  take(BHCA_QP_RECEIVE_PSN, result.receive_psn, change.receive_psn, "receive_psn");
  take(BHCA_QP_SEND_PSN, result.send_psn, change.send_psn, "send_psn");
  take(BHCA_QP_INITIATOR_DEPTH, result.initiator_depth, change.initiator_depth, "initiator_depth");
  take(BHCA_QP_RESPONDER_DEPTH, result.responder_depth, change.responder_depth, "responder_depth");
  take(BHCA_QP_MIN_RNR_TIMER, result.min_rnr_timer, change.min_rnr_timer, "min_rnr_timer");
  take(BHCA_QP_ACK_TIMEOUT, result.ack_timeout, change.ack_timeout, "ack_timeout");
  take(BHCA_QP_RETRY_COUNT, result.retry_count, change.retry_count, "retry_count");
  take(BHCA_QP_RNR_RETRY_COUNT, result.rnr_retry_count, change.rnr_retry_count, "rnr_retry_count");
  take(BHCA_QP_MIGRATION, result.migration, change.migration, "migration");
  if (given(BHCA_QP_PATH)) result.path = from_c(change.path);
  if (given(BHCA_QP_ALTERNATE)) {
    result.alternate = {
        .address = from_c(change.alternate_path),
        .port = narrow<u8>(change.alternate_port, "alternate_port"),
        .pkey_index = narrow<u16>(change.alternate_pkey_index, "alternate_pkey_index"),
        .ack_timeout = narrow<u8>(change.alternate_ack_timeout, "alternate_ack_timeout"),
    };
  }
  result.notify_when_drained = given(BHCA_QP_NOTIFY_WHEN_DRAINED);
  return result;
}

bhca_qp_attributes to_c(const QpAttributes& attributes) {
  const u32 absent = BHCA_QP_NOTIFY_WHEN_DRAINED | (attributes.alternate ? 0 : BHCA_QP_ALTERNATE);
  const AlternatePath alternate = attributes.alternate.value_or(AlternatePath{.port = 0, .ack_timeout = 0});
  return {
      .mask = every_field & ~absent,
      .state = value_of(attributes.state),
      .current_state = value_of(attributes.current_state),
      .draining = attributes.draining,
      .port = attributes.port,
      .pkey_index = attributes.pkey_index,
      .allow = value_of(attributes.allow),
      .qkey = attributes.qkey,
      .path = to_c(attributes.path),
      .mtu = attributes.mtu,
      .remote_qpn = value_of(attributes.remote_qpn),
      .receive_psn = attributes.receive_psn,
      .send_psn = attributes.send_psn,
      .initiator_depth = attributes.initiator_depth,
      .responder_depth = attributes.responder_depth,
      .min_rnr_timer = attributes.min_rnr_timer,
      .ack_timeout = attributes.ack_timeout,
      .retry_count = attributes.retry_count,
      .rnr_retry_count = attributes.rnr_retry_count,
      .alternate_path = to_c(alternate.address),
      .alternate_port = alternate.port,
      .alternate_pkey_index = alternate.pkey_index,
      .alternate_ack_timeout = alternate.ack_timeout,
      .migration = value_of(attributes.migration),
  };
}

}  // namespace barehca::capi
