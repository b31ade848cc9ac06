// A session's states: what the program, the peer and the clock do to it.
#include "lib/cm/session.hpp"

#include "lib/base/fail.hpp"
#include "lib/cm/arrival.hpp"
#include "lib/cm/times.hpp"

namespace barehca::cm {
namespace {

using EventKind = ConnectionEventKind;

constexpr Duration period_while_peer_thinks = std::chrono::seconds{1};
constexpr u8 longest_time_wait = 22;  // 17 s

Cause cause_of(Reason reason) {
  if (reason == Reason::invalid_service) return Cause::no_listener;
  return reason == Reason::stale ? Cause::stale : Cause::peer;
}

}  // namespace

void Session::require(bool allowed, const char* call, const char* when) const {
  if (allowed) return;
  if (has_ended()) {
    fail(std::errc::connection_aborted, "{} came too late, since the connection has ended ({}); destroy it",
         call, describe(info_.cause));
  }
  fail(std::errc::invalid_argument, "{} works only {}", call, when);
}

void Session::establish() {
  if (state_ == State::established) return;
  require(state_ == State::reply_received || state_ == State::reply_sent, "establish()",
          "after a reply event, or after accept()");
  if (is_passive()) raise(EventKind::established);
  enter(State::established);
  if (!is_passive()) send(packet(Ready{}));
}

void Session::reject(std::string_view private_data) {
  if (has_ended()) return;
  require(state_ == State::request_received || state_ == State::reply_received, "reject()",
          "on a request or a reply that is not yet answered");
  last_word_ = refusal(Reason::consumer, private_data);
  info_.cause = Cause::local;
  enter(State::over);
  send(last_word_);
}

void Session::end(Cause cause) {
  if (state_ == State::disconnecting && cause != Cause::local) report_end(EventKind::disconnected, cause);
  if (has_ended()) return;
  const bool connected = state_ == State::established;
  const bool peer_may_be_connected = !is_lookup() && (connected || state_ == State::reply_sent);
  if (peer_may_be_connected) {
    // The program's own disconnect is reported when the peer has answered. Trouble is reported at once.
    if (cause != Cause::local)
      report_end(connected ? EventKind::disconnected : EventKind::unreachable, cause);
    info_.cause = cause;
    send_until_answered(packet(DisconnectRequest{peer_.qpn}), State::disconnecting);
    return;
  }
  report_end(connected || cause == Cause::local ? EventKind::disconnected : EventKind::unreachable, cause);
  say_goodbye(cause);
}

void Session::release() {
  if (inbox_ != nullptr) std::exchange(inbox_, nullptr)->drop(id());
  end(Cause::local);
}

/// Tells the peer once, where it waits for us. If that is lost, its next message is refused.
void Session::say_goodbye(Cause cause) {
  const State was = state_;
  const bool peer_waits = is_lookup() ? was == State::request_received : was != State::resolving;
  const Reason reason = cause == Cause::failed ? Reason::no_resources : Reason::consumer;
  // A requester finds a timeout's connection by the sender's node, which it learns only from the reply.
  const Mad goodbye =
      refusal(was == State::request_sent || was == State::reply_sent ? Reason::timeout : reason);
  enter_time_wait();
  if (peer_waits) send(goodbye);
}

void Session::expire() {
  const bool resends =
      state_ == State::request_sent || state_ == State::reply_sent || state_ == State::disconnecting;
  if (resends && retries_left_ != 0) {
    --retries_left_;
    due_ = post_.now() + retry_period_;
    ++post_.counters.retransmissions;
    send(unanswered_);
  } else if (state_ == State::time_wait) {
    raise(EventKind::time_wait_ended);
    enter(State::over);
  } else {
    give_up();
  }
}

void Session::give_up() {
  if (state_ == State::disconnecting) {
    report_end(EventKind::disconnected, Cause::timed_out);
    return enter_time_wait();
  }
  const bool stale = state_ == State::request_sent && called_stale_;
  if (stale) info_.reject_reason = value_of(Reason::stale);
  report_end(stale ? EventKind::rejected : EventKind::unreachable, stale ? Cause::stale : Cause::timed_out);
  say_goodbye(info_.cause);
}

bool Session::is_from_peer(const Message& message, const Route& sender) const {
  if (state_ == State::resolving || sender.port != route_.port) return false;
  if (!same_partition(post_.mads.pkey(sender.port, sender.pkey_index), info_.path.pkey)) return false;
  if (std::holds_alternative<LookupReply>(message.body) != is_lookup()) return false;
  // A peer that has been given a new LID disconnects from there.
  const bool may_have_moved = peer_id_ != 0 && std::holds_alternative<DisconnectRequest>(message.body);
  if (sender.lid != route_.lid && !may_have_moved) return false;
  return peer_id_ == 0 || message.sender_id == peer_id_;
}

void Session::receive(const Message& message, const Route& sender) {
  if (const auto* request = std::get_if<DisconnectRequest>(&message.body)) {
    if (take_leave(*request)) post_.answer(message, sender, DisconnectReply{});
    return;
  }
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { this->on(body, message); }) this->on(body, message);
      },
      message.body);
}

void Session::receive_request_again() {
  if (state_ == State::request_received) {
    if (!is_lookup()) send(packet(Receipt{Subject::request, thinking_time}));
  } else if (state_ == State::reply_sent) {
    send(unanswered_);
  } else if (is_lookup() || has_ended()) {
    send(last_word_);
  }
}

void Session::on(const Reply& reply, const Message& message) {
  if (is_passive()) return;
  if (state_ == State::request_sent) {
    adopt(reply.offer);
    ack_timeout_ = ack_timeout_for(info_.path.packet_lifetime, reply.ack_delay);
    info_.private_data = message.private_data;
    raise(EventKind::reply, message.private_data);
    peer_id_ = message.sender_id;
    return wait_for_program(State::reply_received);
  }
  ++post_.counters.duplicates;
  if (state_ == State::reply_received) {
    send(packet(Receipt{Subject::reply, thinking_time}));
  } else if (state_ == State::established) {
    send(packet(Ready{}));
  } else if (state_ != State::disconnecting) {
    post_.answer(message, route_, Rejection{Subject::reply, Reason::consumer});
  }
}

void Session::on(const Ready& /*ready*/, const Message& /*message*/) {
  if (state_ == State::reply_sent) return establish();
  ++post_.counters.duplicates;
}

/// We go on sending, if slowly: the answer that the peer gives in the end may be lost too.
void Session::on(const Receipt& receipt, const Message& /*message*/) {
  const State waiting = receipt.subject == Subject::request ? State::request_sent : State::reply_sent;
  if (receipt.subject == Subject::other || state_ != waiting || peer_is_thinking_) return;
  peer_is_thinking_ = true;
  called_stale_ = false;
  const Duration granted = duration_of(std::min(receipt.service_timeout, thinking_time));
  retry_period_ = std::max(retry_period_, std::min(granted, period_while_peer_thinks));
  retries_left_ += static_cast<u64>(granted / retry_period_) + 1;
}

void Session::on(const Rejection& rejection, const Message& message) {
  const bool outdated = rejection.subject == Subject::request && state_ != State::request_sent;
  if (outdated || state_ > State::disconnecting) {
    ++post_.counters.duplicates;
    return;
  }
  // The peer now ends the connection that it took our queue pair to have, so our next attempt can succeed.
  called_stale_ = state_ == State::request_sent && rejection.reason == Reason::stale;
  if (called_stale_) return;

  const bool connected = state_ == State::established || state_ == State::disconnecting;
  info_.reject_reason = value_of(rejection.reason);
  info_.private_data = message.private_data;
  const Cause cause = state_ == State::disconnecting ? info_.cause : cause_of(rejection.reason);
  report_end(connected ? EventKind::disconnected : EventKind::rejected, cause, message.private_data);
  enter_time_wait();
}

/// False if the request is not for this connection's queue pair.
bool Session::take_leave(const DisconnectRequest& request) {
  if (request.receiver_qpn != qp_.number || state_ == State::request_received) return false;
  if (state_ > State::disconnecting) {
    ++post_.counters.duplicates;
    return true;
  }
  if (state_ == State::reply_sent) establish();  // the peer's word that it was ready has been lost
  const Cause cause = state_ == State::disconnecting ? info_.cause : Cause::peer;
  report_end(state_ >= State::established ? EventKind::disconnected : EventKind::rejected, cause);
  enter_time_wait();
  return true;
}

void Session::on(const DisconnectReply& /*reply*/, const Message& /*message*/) {
  if (state_ != State::disconnecting) {
    ++post_.counters.duplicates;
    return;
  }
  report_end(EventKind::disconnected, info_.cause);
  enter_time_wait();
}

void Session::on(const LookupReply& reply, const Message& message) {
  if (state_ != State::request_sent) {
    ++post_.counters.duplicates;
    return;
  }
  info_.private_data = message.private_data;
  if (reply.status == LookupStatus::found) {
    info_.peer_qpn = reply.qpn;
    info_.peer_qkey = reply.qkey;
    raise(EventKind::established, message.private_data);
    return enter(State::established);
  }
  info_.reject_reason = value_of(reply.status);
  const Cause cause = reply.status == LookupStatus::unsupported ? Cause::no_listener : Cause::peer;
  report_end(EventKind::rejected, cause, message.private_data);
  enter(State::over);
}

Mad Session::packet(const Body& body, std::string_view private_data) const {
  return encode({transaction_, identity_.wire_id, peer_id_, body, std::string{private_data}});
}

Mad Session::refusal(Reason reason, std::string_view private_data) const {
  if (is_lookup()) return packet(LookupReply{LookupStatus::rejected, info_.service_id}, private_data);
  Subject subject = is_passive() ? Subject::request : Subject::reply;
  if (reason == Reason::timeout) subject = Subject::other;
  return packet(Rejection{subject, reason, post_.device.node_guid}, private_data);
}

void Session::send_until_answered(const Mad& packet, State next) {
  unanswered_ = packet;
  retries_left_ = options_.message_retries;
  retry_period_ = options_.message_timeout;
  peer_is_thinking_ = false;
  enter(next, post_.now() + retry_period_);
  send(packet);
}

void Session::wait_for_program(State next) { enter(next, post_.now() + duration_of(thinking_time)); }

Duration Session::duplicate_window() const {
  constexpr int with_first_and_delays = 2;
  return std::max(options_.message_timeout, period_while_peer_thinks) *
         (options_.message_retries + with_first_and_delays);
}

void Session::enter(State state, Instant due) {
  state_ = state;
  due_ = due;
}

/// Only a disconnection is followed by the wait for the queue pair's last packets.
void Session::enter_time_wait() {
  if (is_lookup() || end_reported_ != EventKind::disconnected) return enter(State::over);
  enter(State::time_wait, post_.now() + duration_of(std::min(ack_timeout_, longest_time_wait)));
}

void Session::raise(EventKind kind, const std::string& private_data) {
  if (inbox_ == nullptr) return;
  inbox_->push({.kind = kind,
                .connection = id(),
                .listener = listener_,
                .cause = info_.cause,
                .initiator_depth = info_.initiator_depth,
                .responder_resources = info_.responder_resources,
                .private_data = private_data});
}

void Session::report_end(EventKind kind, Cause cause, const std::string& private_data) {
  if (end_reported_) return;
  info_.cause = cause;
  raise(kind, private_data);
  end_reported_ = kind;
}

}  // namespace barehca::cm
