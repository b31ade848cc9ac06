#include "drivers/common/objects/transitions.hpp"

namespace barehca::common {
namespace {

u32 granted_depth(u32 depth) { return depth == 0 ? 0 : std::bit_ceil(depth); }

}  // namespace

Opcode transition_opcode(QpState from, QpState to) {
  switch (to) {
    case QpState::reset:
      return op::to_rst_qp;
    case QpState::init:
      return from == QpState::reset ? op::rst2init_qp : op::init2init_qp;
    case QpState::ready_to_receive:
      return op::init2rtr_qp;
    case QpState::send_drained:
      return from == QpState::send_drained ? op::sqd2sqd_qp : op::rts2sqd_qp;
    case QpState::ready_to_send:
      if (from == QpState::ready_to_receive) return op::rtr2rts_qp;
      if (from == QpState::send_drained) return op::sqd2rts_qp;
      return from == QpState::send_error ? op::sqerr2rts_qp : op::rts2rts_qp;
    default:
      return op::to_err_qp;
  }
}

QpAttributes changed(QpAttributes attributes, QpState to, const QpChange& change) {
  const auto take = [](auto& attribute, const auto& given) {
    if (given) attribute = *given;
  };
  attributes.state = attributes.current_state = to;
  take(attributes.port, change.port);
  take(attributes.pkey_index, change.pkey_index);
  take(attributes.allow, change.allow);
  take(attributes.qkey, change.qkey);
  take(attributes.path, change.path);
  take(attributes.mtu, change.mtu);
  take(attributes.remote_qpn, change.remote_qpn);
  take(attributes.receive_psn, change.receive_psn);
  take(attributes.send_psn, change.send_psn);
  take(attributes.min_rnr_timer, change.min_rnr_timer);
  take(attributes.ack_timeout, change.ack_timeout);
  take(attributes.retry_count, change.retry_count);
  take(attributes.rnr_retry_count, change.rnr_retry_count);
  take(attributes.alternate, change.alternate);
  take(attributes.migration, change.migration);
  attributes.initiator_depth = granted_depth(change.initiator_depth.value_or(attributes.initiator_depth));
  attributes.responder_depth = granted_depth(change.responder_depth.value_or(attributes.responder_depth));
  return attributes;
}

}  // namespace barehca::common
