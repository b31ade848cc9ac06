#include "lib/compat/rdmacm/arrivals.hpp"

#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/listening.hpp"
#include "lib/compat/rdmacm/qp_states.hpp"

namespace barehca::rdmacm {
namespace {

Event& post(Id& id, rdma_cm_event_type type, ConnectionEvent& arrival, int status = 0) {
  Event& event = id.post(type, status);
  event.carry(std::move(arrival.private_data));
  return event;
}

void add_terms(Event& event, const ConnectionEvent& arrival, const ConnectionInfo& info) {
  rdma_conn_param& terms = event.param.conn;
  terms.responder_resources = static_cast<std::uint8_t>(arrival.responder_resources);
  terms.initiator_depth = static_cast<std::uint8_t>(arrival.initiator_depth);
  terms.flow_control = info.peer_flow_control;
  terms.retry_count = info.retry_count;
  terms.rnr_retry_count = info.rnr_retry_count;
  terms.srq = info.peer_uses_srq;
  terms.qp_num = value_of(info.peer_qpn);
}

void hand_over_request(Event& event) {
  Id& id = ours(event.id);
  Id& listener = *id.listener;
  if (listener.synchronous && error_of([&] { id.move_to(nullptr); }) != 0) {
    id.host.remove(id);
    refuse(ENOMEM);
  }
  id.context = listener.context;
  id.listener = nullptr;
  listener.requests.erase(&id);
}

/// One that no listener takes is rejected, as `arrival` is destroyed.
void on_request(Host& host, ConnectionEvent& arrival) {
  const ConnectionInfo info = arrival.request.info();
  Id* const listener = listener_for(host, info);
  if (listener == nullptr || listener->requests.size() >= backlog_limit) return;

  auto id = std::make_shared<Id>(host, listener->queue, listener->ps, listener->qp_type, nullptr);
  id->attach();
  id->port_num = info.port;
  id->route.addr.addr.ibaddr.pkey = htobe16(info.path.pkey);
  id->set_source(info.local_address ? Place::of(*info.local_address)
                                    : Place{AF_IB, {info.path.source}, listener->source.port});
  id->set_destination(info.peer_address ? Place::of(*info.peer_address)
                                        : Place{AF_IB, {info.path.destination}});
  if (!id->is_datagram()) id->set_path(info.path);
  id->ack_timeout = listener->ack_timeout;
  id->stage = Stage::requested;
  id->listener = listener;
  listener->requests.insert(&host.add(id));
  host.set_connection(*id, std::move(arrival.request));

  Event& event = post(*id, RDMA_CM_EVENT_CONNECT_REQUEST, arrival);
  if (!id->is_datagram()) add_terms(event, arrival, info);
  event.listen_id = listener;
  event.owner = listener->shared_from_this();
  event.on_taking = hand_over_request;
}

/// A program that moves its queue pair itself gets the reply as it is, and calls rdma_establish().
void finish_connecting(Event& event) {
  Id& id = ours(event.id);
  if (id.qp == nullptr) return;
  const int error = error_of([&] {
    make_qp_ready(id, {});
    id.connection.establish();
  });
  if (error == 0) {
    event.event = RDMA_CM_EVENT_ESTABLISHED;
    if (id.stage == Stage::replied) id.stage = Stage::connected;
    return;
  }
  event.event = RDMA_CM_EVENT_CONNECT_ERROR;
  event.status = -error;
  flush_qp(id);
  id.stage = Stage::ended;
  id.host.set_connection(id, {});
  id.queue->withdraw([&](const Event& later) { return later.id == &id; });
}

void on_reply(Id& id, ConnectionEvent& arrival) {
  id.stage = Stage::replied;
  Event& event = post(id, RDMA_CM_EVENT_CONNECT_RESPONSE, arrival);
  add_terms(event, arrival, id.connection.info());
  event.on_taking = finish_connecting;
}

void on_established(Id& id, ConnectionEvent& arrival) {
  const bool asked = std::exchange(id.stage, Stage::connected) == Stage::connecting;
  const ConnectionInfo info = id.connection.info();
  if (!id.is_datagram()) {
    add_terms(id.post(RDMA_CM_EVENT_ESTABLISHED), arrival, info);
  } else if (asked) {
    rdma_ud_param& answer = post(id, RDMA_CM_EVENT_ESTABLISHED, arrival).param.ud;
    answer.ah_attr = ibverbs::verbs_address(info.path.address(), info.port);
    answer.qp_num = value_of(info.peer_qpn);
    answer.qkey = info.peer_qkey;
  }
}

void on_rejected(Id& id, ConnectionEvent& arrival) {
  id.stage = Stage::ended;
  const auto type = id.is_datagram() ? RDMA_CM_EVENT_UNREACHABLE : RDMA_CM_EVENT_REJECTED;
  const int reason = id.connection.info().reject_reason;
  Event& event = post(id, type, arrival, reason != 0 ? reason : -ECONNREFUSED);
  if (!id.is_datagram()) event.on_taking = [](Event& taken) { flush_qp(ours(taken.id)); };
}

void on_unreachable(Id& id, Cause cause) {
  id.stage = Stage::ended;
  const int error = cause == Cause::timed_out   ? ETIMEDOUT
                    : cause == Cause::port_down ? ENETDOWN
                                                : EHOSTUNREACH;
  id.post(RDMA_CM_EVENT_UNREACHABLE, -error);
}

void on_disconnected(Id& id, Cause cause) {
  id.stage = Stage::ended;
  id.end_is_waiting = true;
  Event& event = id.post(RDMA_CM_EVENT_DISCONNECTED, cause == Cause::timed_out ? -ETIMEDOUT : 0);
  event.on_taking = [](Event& taken) { ours(taken.id).end_is_waiting = false; };
}

void deliver(Host& host, ConnectionEvent& arrival) {
  Id* const id = host.owner_of(arrival.connection);
  if (id == nullptr && arrival.kind != ConnectionEventKind::request) return;
  switch (arrival.kind) {
    case ConnectionEventKind::request:
      return on_request(host, arrival);
    case ConnectionEventKind::reply:
      return on_reply(*id, arrival);
    case ConnectionEventKind::established:
      return on_established(*id, arrival);
    case ConnectionEventKind::rejected:
      return on_rejected(*id, arrival);
    case ConnectionEventKind::unreachable:
      return on_unreachable(*id, arrival.cause);
    case ConnectionEventKind::disconnected:
      return on_disconnected(*id, arrival.cause);
    case ConnectionEventKind::time_wait_ended:
      id->post(RDMA_CM_EVENT_TIMEWAIT_EXIT);
  }
}

}  // namespace

void deliver_arrivals(Host& host) {
  while (std::optional<ConnectionEvent> arrival = host.manager().next_event())
    error_of([&] { deliver(host, *arrival); });
}

}  // namespace barehca::rdmacm
