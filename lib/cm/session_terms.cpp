// What the two sides agree on, and how a queue pair is set up by it.
#include "lib/base/fail.hpp"
#include "lib/cm/ip_service.hpp"
#include "lib/cm/session.hpp"
#include "lib/cm/times.hpp"

namespace barehca::cm {
namespace {

constexpr u32 deepest_on_wire = 255;

// A peer chooses how long we wait for it, but only from 1 ms to 4.3 s.
constexpr u8 shortest_message_timeout = 8;
constexpr u8 longest_message_timeout = 20;

Route route_along(const PathRecord& path, const ConnectionInfo& info) {
  Route route{.port = info.port,
              .lid = path.destination_lid,
              .qpn = Qpn{1},
              .service_level = path.service_level,
              .path_bits = path.source_path_bits,
              .pkey_index = info.pkey_index};
  if (path.address().global) {
    route.grh = {path.traffic_class, path.flow_label, path.hop_limit, path.source, path.destination};
  }
  return route;
}

}  // namespace

Session::Session(Post& post, Inbox& inbox, const Identity& identity)
    : post_{post},
      inbox_{&inbox},
      identity_{identity},
      peer_{.initiator_depth = deepest_on_wire, .responder_resources = deepest_on_wire},
      transaction_{identity.wire_id} {}

void Session::begin_connecting(ConnectionInfo info, const QpDescription& qp,
                               const ConnectionOptions& options) {
  info_ = std::move(info);
  info_.retry_count = options.retry_count;
  options_ = options;
  adopt(qp, options);
  if (info_.local_address && info_.peer_address) {
    request_data_ = encode(IpHeader{*info_.local_address, info_.peer_address->ip});
  }
  request_data_ += options.private_data;
}

void Session::send_request(const PathRecord& path) {
  info_.path = path;
  route_ = route_along(path, info_);
  if (is_lookup()) {
    return send_until_answered(packet(Lookup{info_.service_id, path.pkey}, request_data_),
                               State::request_sent);
  }
  ack_timeout_ = ack_timeout_for(path.packet_lifetime, post_.device.ack_delay);
  const Request request{.service_id = info_.service_id,
                        .transport = info_.transport,
                        .offer = offer(),
                        .path = path,
                        .ack_timeout = ack_timeout_,
                        .retry_count = info_.retry_count,
                        .message_timeout = time_of(options_.message_timeout),
                        .message_retries = options_.message_retries};
  send_until_answered(packet(request, request_data_), State::request_sent);
}

void Session::begin_with_request(ConnectionInfo info, ConnectionId listener, const Message& request,
                                 const Route& sender) {
  info_ = std::move(info);
  listener_ = listener;
  route_ = sender;
  transaction_ = request.transaction;
  peer_id_ = request.sender_id;
  if (const auto* terms = std::get_if<Request>(&request.body)) {
    adopt(terms->offer);
    info_.retry_count = terms->retry_count;
    ack_timeout_ = terms->ack_timeout;
    options_.message_timeout =
        duration_of(std::clamp(terms->message_timeout, shortest_message_timeout, longest_message_timeout));
    options_.message_retries = terms->message_retries;
  } else {
    settle_depths();
    options_.message_timeout = duration_of(longest_message_timeout);  // a lookup does not tell its sender's
  }
  last_word_ = refusal(Reason::consumer);
  raise(ConnectionEventKind::request, info_.private_data);
  wait_for_program(State::request_received);
}

void Session::agree(const QpDescription& qp, const ConnectionOptions& options) {
  require(state_ == State::request_received, "accept()", "on a request that is not yet answered");
  adopt(qp, options);
}

void Session::send_reply(std::string_view private_data) {
  if (!is_lookup()) {
    return send_until_answered(packet(Reply{offer(), post_.device.ack_delay}, private_data),
                               State::reply_sent);
  }
  last_word_ = packet(LookupReply{LookupStatus::found, info_.service_id, qp_.number, qp_.qkey}, private_data);
  raise(ConnectionEventKind::established);
  enter(State::established);
  send(last_word_);
}

void Session::adopt(const QpDescription& qp, const ConnectionOptions& options) {
  qp_ = qp;
  options_.private_data = {};
  options_.initiator_depth = options.initiator_depth;
  options_.responder_resources = options.responder_resources;
  options_.ack_timeout = options.ack_timeout;
  options_.min_rnr_timer = options.min_rnr_timer;
  options_.rnr_retry_count = options.rnr_retry_count;
  settle_depths();
}

void Session::adopt(const Offer& peer) {
  peer_ = peer;
  info_.peer_qpn = peer.qpn;
  info_.peer_uses_srq = peer.srq;
  info_.peer_flow_control = peer.flow_control;
  info_.rnr_retry_count = peer.rnr_retry_count;
  settle_depths();
}

/// Each depth is bounded by the peer's opposite one. A peer that has named none bounds nothing.
void Session::settle_depths() {
  const Limits& limits = post_.device.limits;
  info_.initiator_depth =
      std::min(options_.initiator_depth.value_or(limits.initiator_depth), peer_.responder_resources);
  info_.responder_resources =
      std::min(options_.responder_resources.value_or(limits.responder_depth), peer_.initiator_depth);
}

Offer Session::offer() const {
  return {.node = post_.device.node_guid,
          .qpn = qp_.number,
          .psn = identity_.psn,
          .initiator_depth = info_.initiator_depth,
          .responder_resources = info_.responder_resources,
          .rnr_retry_count = options_.rnr_retry_count,
          .srq = qp_.uses_srq,
          .flow_control = !qp_.uses_srq};
}

QpChange Session::step_to(QpState state) const {
  require(!is_lookup(), "step_to()", "on RC and UC");
  const bool reliable = info_.transport == Transport::rc;
  QpChange step{.state = state};
  if (state == QpState::init) {
    const bool serves_reads = reliable && info_.responder_resources != 0;
    step.port = info_.port;
    step.pkey_index = info_.pkey_index;
    step.allow =
        Access::remote_write | (serves_reads ? Access::remote_read | Access::remote_atomic : Access::none);
    return step;
  }
  require(info_.peer_qpn != Qpn{}, "step_to() past init", "once the peer's request or reply has come");
  if (state == QpState::ready_to_receive) {
    step.path = info_.path.address();
    step.mtu = info_.path.mtu;
    step.remote_qpn = peer_.qpn;
    step.receive_psn = identity_.psn;
    if (!reliable) return step;
    step.responder_depth = info_.responder_resources;
    step.min_rnr_timer = options_.min_rnr_timer;
  } else if (state == QpState::ready_to_send) {
    step.send_psn = peer_.psn;
    if (!reliable) return step;
    step.initiator_depth = info_.initiator_depth;
    step.ack_timeout = options_.ack_timeout.value_or(ack_timeout_);
    step.retry_count = info_.retry_count;
    step.rnr_retry_count = info_.rnr_retry_count;
  } else {
    fail(std::errc::invalid_argument,
         "step_to() was given state {}; ask for init, ready_to_receive or ready_to_send", value_of(state));
  }
  return step;
}

}  // namespace barehca::cm
