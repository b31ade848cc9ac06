#include "lib/cm/moved_qp.hpp"

#include "lib/base/fail.hpp"
#include "lib/verbs/connect.hpp"

namespace barehca::cm {

using detail::QpObject;

MovedQp::MovedQp(const QueuePair& handle, const detail::DeviceObject& device)
    : object_{detail::Internals::share(handle)} {
  const QpObject& pair = detail::object_of(handle);
  if (&pair.device != &device) {
    fail(std::errc::invalid_argument,
         "the queue pair belongs to another device ({}) than the manager does ({})", pair.device.info.name,
         device.info.name);
  }
  const std::scoped_lock lock{pair.device.queue_mutex};
  if (pair.transport != Transport::ud) verbs::require_unconnected(pair);
  description_ = {pair.transport, pair.qp->number(), pair.srq != nullptr,
                  pair.qkey,      pair.port,         pair.pkey_index};
}

void MovedQp::leave_reset() const {
  const std::shared_ptr<QpObject> pair = object_.lock();
  const std::scoped_lock lock{pair->device.queue_mutex};
  if (pair->state == QpState::reset) pair->modify(pair->change_to_init());
}

void MovedQp::connect(const Session& session) {
  const std::shared_ptr<QpObject> pair = object_.lock();
  if (!pair) fail(std::errc::invalid_argument, "the queue pair was destroyed; keep it until it is connected");
  std::array steps{session.step_to(QpState::init), session.step_to(QpState::ready_to_receive),
                   session.step_to(QpState::ready_to_send)};
  const std::scoped_lock lock{pair->device.queue_mutex};
  verbs::require_unconnected(*pair);
  QpChange& to_init = steps.front();
  to_init.allow = pair->allow;  // the program's choice stands
  const bool in_place =
      pair->state == QpState::init && to_init.port == pair->port && to_init.pkey_index == pair->pkey_index;
  verbs::step_or_reset(*pair, std::span{steps}.subspan(in_place ? 1 : 0));
  send_psn_ = pair->first_psn;
}

void MovedQp::flush() const {
  const std::shared_ptr<QpObject> pair = object_.lock();
  if (!pair) return;
  const std::scoped_lock lock{pair->device.queue_mutex};
  if (pair->state >= QpState::ready_to_send && pair->first_psn == send_psn_)
    pair->modify({.state = QpState::error});
}

}  // namespace barehca::cm
