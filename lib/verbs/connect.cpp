// Connecting in one call, from the endpoints that two queue pairs exchange.
#include "lib/verbs/connect.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/qp_rules.hpp"

namespace barehca {

using detail::object_of;
using detail::QpObject;

namespace {

Endpoint endpoint_of(const QpObject& pair) {
  const DeviceInfo& device = pair.device.info;
  const agent::PortStatus port = pair.device.loop.agent().status(pair.port);
  if (port.info.lid == Lid{}) {
    fail(std::errc::network_down, "{}: port {} has no LID yet; call wait_active() on it first", device.name,
         pair.port);
  }
  const bool reads = pair.transport == Transport::rc;
  return {
      .transport = pair.transport,
      .lid = port.info.lid,
      .gid = agent::make_gid(port.gid_prefix, port.info.guid),
      .qpn = pair.qp->number(),
      .psn = pair.first_psn,
      .mtu = std::min(port.info.mtu, device.limits.mtu),
      .qkey = pair.transport == Transport::ud ? pair.qkey : 0,
      .initiator_depth = reads ? device.limits.initiator_depth : 0,
      .responder_depth = reads ? device.limits.responder_depth : 0,
  };
}

void check_connectable(const QpObject& pair, const Endpoint& peer, const ConnectOptions& options) {
  if (pair.transport == Transport::ud) {
    fail(std::errc::invalid_argument,
         "a UD queue pair has no connection; make an address handle for each peer");
  }
  if (peer.transport != pair.transport) {
    fail(std::errc::invalid_argument, "this queue pair's transport is {}, but the endpoint's is {}",
         verbs::name_of(pair.transport), verbs::name_of(peer.transport));
  }
  verbs::require_unconnected(pair);
  verbs::check_endpoint(peer);
  if (options.max_mtu != 0) verbs::check_mtu("max_mtu", options.max_mtu, verbs::largest_mtu);
}

std::array<QpChange, 2> steps_from_init(const Endpoint& self, const Endpoint& peer,
                                        const ConnectOptions& options) {
  Address path{.lid = peer.lid, .service_level = options.service_level};
  if (options.global_route) path.global = GlobalRoute{.destination = peer.gid};
  QpChange receive{.state = QpState::ready_to_receive,
                   .path = path,
                   .mtu = std::min({self.mtu, peer.mtu, options.max_mtu != 0 ? options.max_mtu : self.mtu}),
                   .remote_qpn = peer.qpn,
                   .receive_psn = peer.psn};
  QpChange send{.state = QpState::ready_to_send, .send_psn = self.psn};
  if (self.transport == Transport::rc) {
    receive.responder_depth = std::min(self.responder_depth, peer.initiator_depth);
    receive.min_rnr_timer = options.min_rnr_timer;
    send.initiator_depth = std::min(self.initiator_depth, peer.responder_depth);
    send.ack_timeout = options.ack_timeout;
    send.retry_count = options.retry_count;
    send.rnr_retry_count = options.rnr_retry_count;
  }
  return {receive, send};
}

void back_to_reset(QpObject& pair) noexcept {
  try {
    pair.modify({.state = QpState::reset});
  } catch (const std::exception& error) {
    pair.device.log(LogLevel::warning, "a half-connected QP could not be reset: {}", error.what());
  }
}

}  // namespace

void verbs::require_unconnected(const QpObject& pair) {
  if (pair.state == QpState::reset || pair.state == QpState::init) return;
  fail(std::errc::invalid_argument,
       "QP {:#x} is in {}, but connects only from reset or init; modify it to reset",
       value_of(pair.qp->number()), describe(pair.state));
}

void verbs::step_or_reset(QpObject& pair, std::span<const QpChange> steps) {
  try {
    for (const QpChange& step : steps) pair.modify(step);
  } catch (...) {
    back_to_reset(pair);
    throw;
  }
}

Endpoint QueuePair::endpoint() const {
  const QpObject& pair = object_of(*this);
  const std::scoped_lock lock{pair.device.queue_mutex};
  return endpoint_of(pair);
}

void QueuePair::connect(const Endpoint& peer, const ConnectOptions& options) {
  QpObject& pair = object_of(*this);
  const std::scoped_lock lock{pair.device.queue_mutex};
  check_connectable(pair, peer, options);
  const auto steps = steps_from_init(endpoint_of(pair), peer, options);
  for (const QpChange& step : steps) verbs::check_values(pair.device.info, step);
  if (pair.state == QpState::reset) pair.modify(pair.change_to_init());
  verbs::step_or_reset(pair, steps);
}

}  // namespace barehca
