#include "drivers/common/objects/queue_pair.hpp"

#include "drivers/common/objects/transitions.hpp"
#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

using provider::QpKind;

constexpr detail::SendPath closed_send_path = make_send_path(
    []<class Kind>() { return refusing<detail::SendQueue, SendRing, Kind, Refusal::wrong_state>; });

template <Refusal why>
constexpr detail::ReceivePath refusing_receives{
    refusing<detail::ReceiveQueue, ReceiveRing, Receive, why>,
    refusing<detail::ReceiveQueue, ReceiveRing, ScatterReceive, why>};

}  // namespace

Qp::Qp(Core& core, const provider::QpSpec& spec, const QpGeometry& geometry)
    : core_{core},
      kind_{spec.kind},
      pd_{Pd::number_of(spec.pd)},
      geometry_{geometry},
      lease_{is_special(spec.kind) ? nullptr : std::make_unique<NumberPool::Lease>(core.qps)},
      special_port_{spec.port},
      send_cq_{static_cast<Cq&>(spec.send_cq)},
      receive_cq_{static_cast<Cq&>(spec.receive_cq)},
      srq_{static_cast<Srq*>(spec.srq)},
      ids_(geometry.send.slots + std::max(geometry.receive.slots, 1U)),
      flushed_sends_{send_cq_.flush(), {rings_, Operation::send}},
      flushed_receives_{receive_cq_.flush(), {rings_, Operation::receive, srq_}} {
  if (srq_ != nullptr) srq_use_.emplace(*srq_, receive_cq_);
  rings_.qpn = Qpn{lease_ ? lease_->number() : core.special_qpn(spec.kind, spec.port)};
  rings_.datagrams = !is_connected(kind_);
  rings_.srq = srq_ != nullptr ? srq_->receive_queue() : nullptr;
  rings_.send.gather = geometry.granted.gather;
  rings_.send.read_gather = std::min(geometry.granted.gather, geometry.limits.read_scatter);
  rings_.send.inline_bytes = geometry.granted.inline_bytes;
  rings_.send.message_bytes = static_cast<u32>(geometry.limits.message_bytes);
  rings_.receive.scatter = geometry.granted.scatter;
}

void Qp::start(u8* memory, const detail::SendPath* send, const detail::ReceivePath* receive) noexcept {
  send_path_ = send;
  receive_path_ = receive;
  rings_.send.place(geometry_.send, geometry_.granted.send_depth, memory, ids_.data());
  rings_.receive.place(geometry_.receive, geometry_.granted.receive_depth, memory,
                       ids_.data() + geometry_.send.slots);
  empty_rings();
  core_.qp_rings[index()] = &rings_;
}

// The card lets go first: until then it could add a completion behind the purge.
void Qp::stop() noexcept {
  if (kind_ == QpKind::ud && core_.multicast.has_member(number())) {
    core_.firmware.stop("the firmware would not take a QP out of its multicast group");
  }
  if (attributes_.state != QpState::reset) {
    core_.firmware.undo(reset_command());
    purge_completions();
  }
  core_.qp_rings[index()] = nullptr;
}

Transport Qp::transport() const noexcept {
  if (kind_ == QpKind::rc) return Transport::rc;
  return kind_ == QpKind::uc ? Transport::uc : Transport::ud;
}

HwTransport Qp::hw_transport() const noexcept {
  switch (kind_) {
    case QpKind::rc:
      return HwTransport::rc;
    case QpKind::uc:
      return HwTransport::uc;
    case QpKind::ud:
      return HwTransport::ud;
    default:
      return HwTransport::mlx;
  }
}

void Qp::empty_rings() noexcept {
  before_reset_ = counters();
  for (WorkRing* ring : std::initializer_list<WorkRing*>{&rings_.send, &rings_.receive}) {
    ring->posted = ring->refusals = ring->failures = 0;
    ring->limit = ring->depth;
  }
  rings_.send.path = &closed_send_path;
  rings_.receive.path = geometry_.receive.slots > 0 ? &refusing_receives<Refusal::wrong_state>
                                                    : &refusing_receives<Refusal::invalid>;
  format_rings();
}

// In error the card flushes what is posted, but only if it was ever told where the rings are.
void Qp::open_queues(QpState state) noexcept {
  if (attributes_.port == 0) return;
  if (rings_.receive.path == &refusing_receives<Refusal::wrong_state>) rings_.receive.path = receive_path_;
  if (state >= QpState::ready_to_send && !is_special(kind_)) rings_.send.path = send_path_;
}

void Qp::purge_completions() noexcept {
  receive_cq_.purge(rings_);
  if (&send_cq_ != &receive_cq_) send_cq_.purge(rings_);
}

Command Qp::reset_command() const noexcept {
  return {.opcode = op::to_rst_qp,
          .modifier = value_of(number()),
          .opcode_modifier = from_any_state_without_output};
}

void Qp::modify(QpState from, QpState to, const QpChange& change) {
  if (to == QpState::reset) {
    core_.firmware.run(reset_command());
    attributes_ = {};
    purge_completions();
    empty_rings();
    return;
  }
  QpAttributes attributes = changed(attributes_, to, change);
  if (is_special(kind_)) attributes.port = special_port_;
  const bool notify =
      change.notify_when_drained && from == QpState::ready_to_send && to == QpState::send_drained;
  run_transition({.opcode = transition_opcode(from, to),
                  .modifier = value_of(number()) | (notify ? notify_when_drained : 0)},
                 attributes, change);
  attributes_ = attributes;
  rings_.send.own_qkey = attributes.qkey;
  open_queues(to);
}

QpAttributes Qp::query() {
  const QpAttributes attributes =
      run_query({.opcode = op::query_qp, .modifier = value_of(number())}, attributes_);
  if (attributes.port > core_.limits.ports || (attributes.port == 0 && attributes_.port != 0)) {
    fail(std::errc::io_error, "{}: QUERY_QP gave port {}, which the card does not have; reset the QP",
         core_.firmware.function().name(), attributes.port);
  }
  // The card changes these by itself when it migrates, and a later transition must not undo that.
  attributes_.port = attributes.port;
  attributes_.pkey_index = attributes.pkey_index;
  attributes_.path = attributes.path;
  open_queues(attributes.state);
  return attributes;
}

Posted Qp::post_packet(const provider::RawPacket& packet) noexcept {
  if (!is_special(kind_)) return {0, Refusal::invalid};
  if (attributes_.state < QpState::ready_to_send) return {0, Refusal::wrong_state};
  if (rings_.send.room() == 0) return {0, Refusal::queue_full};
  rings_.send.ids[rings_.send.posted & rings_.send.mask] = packet.id;
  put_packet(packet);
  return {1, Refusal::none};
}

QpCounters Qp::counters() const noexcept {
  QpCounters total = before_reset_;
  total.sends_posted += rings_.send.posted;
  total.sends_finished += rings_.send.finished();
  total.receives_posted += rings_.receive.posted;
  total.receives_finished += rings_.receive.finished();
  total.failed_completions += rings_.send.failures + rings_.receive.failures;
  total.refused_posts += rings_.send.refusals + rings_.receive.refusals;
  return total;
}

}  // namespace barehca::common
