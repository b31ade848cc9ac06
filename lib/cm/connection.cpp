#include "lib/base/fail.hpp"
#include "lib/cm/checks.hpp"
#include "lib/cm/describe.hpp"
#include "lib/cm/objects.hpp"

namespace barehca {

using cm::Session;
using detail::ConnectionObject;
using detail::object_of;

namespace {

void agree(const ConnectionObject& connection, Session& session, const QpDescription& qp,
           const ConnectionOptions& options) {
  const detail::DeviceObject& device = *connection.manager->device;
  device.loop.require_running();
  cm::check_accept(device.info, session.info().transport, qp, options);
  session.agree(qp, options);
}

bool is_outcome(ConnectionEventKind kind) {
  return kind != ConnectionEventKind::disconnected && kind != ConnectionEventKind::time_wait_ended;
}

/// Whether the connection is established, or was and has a later event that says how it ended.
bool take_outcome(const ConnectionObject& connection) {
  const auto locked = connection.manager->service();
  const std::optional<ConnectionEvent> event =
      connection.manager->take_event([&](const ConnectionEvent& waiting) {
        return waiting.connection == connection.id && is_outcome(waiting.kind);
      });
  bool established = event && event->kind == ConnectionEventKind::established;
  connection.with_session([&](const Session& session) {
    if (!established && session.has_ended()) cm::fail_as_ended(session.info());
    established = established || session.state() == Session::State::established;
  });
  return established;
}

}  // namespace

ConnectionId Connection::id() const noexcept { return object_->id; }

ConnectionInfo Connection::info() const {
  ConnectionInfo info;
  object_of(*this).with_session([&](const Session& session) { info = session.info(); });
  return info;
}

void Connection::accept(QueuePair& queue_pair, const ConnectionOptions& options) {
  const ConnectionObject& connection = object_of(*this);
  cm::MovedQp moved{queue_pair, *connection.manager->device};
  const QpDescription& qp = moved.description();
  connection.with_session([&](Session& session) {
    agree(connection, session, qp, options);
    if (qp.transport != Transport::ud) {
      moved.connect(session);
      connection.manager->moved.insert_or_assign(connection.id, moved);
    } else if (qp.port != session.info().port) {
      fail(std::errc::invalid_argument,
           "the lookup came in by port {}, but the queue pair is on port {}; accept with another",
           session.info().port, qp.port);
    }
    session.send_reply(options.private_data);
  });
}

void Connection::accept(const QpDescription& queue_pair, const ConnectionOptions& options) {
  const ConnectionObject& connection = object_of(*this);
  connection.with_session([&](Session& session) {
    agree(connection, session, queue_pair, options);
    session.send_reply(options.private_data);
  });
}

void Connection::reject(std::string_view private_data) {
  object_of(*this).with_session([&](Session& session) {
    cm::check_reject(session.info().transport, private_data);
    session.reject(private_data);
  });
}

void Connection::wait_established(Timeout timeout) try {
  const ConnectionObject& connection = object_of(*this);
  if (connection.waits_for_establish) {
    fail(std::errc::invalid_argument,
         "a QpDescription's connection waits for the program; take its reply event, and call establish()");
  }
  // It cannot go by the manager's descriptor: others' events may keep that readable, and another thread may
  // take this connection's.
  std::optional<u64> seen;
  const auto decided = [&] {
    const u64 arrivals = connection.manager->inbox.arrivals();
    return std::exchange(seen, arrivals) != arrivals && take_outcome(connection);
  };
  if (connection.manager->device->wait_until(decided, timeout) || take_outcome(connection)) return;
  fail(std::errc::timed_out, "no connection with {} yet; wait longer, or check that the peer accepts",
       cm::peer_text(info()));
} catch (const std::bad_alloc&) {
  fail_out_of_memory("waiting for a connection");
}

void Connection::disconnect() {
  const ConnectionObject& connection = object_of(*this);
  connection.with_session([&](Session& session) {
    session.end(Cause::local);
    const auto moved = connection.manager->moved.extract(connection.id);
    if (moved && !connection.manager->service()->engine().has_card_failed()) moved.mapped().flush();
  });
}

QpChange Connection::step_to(QpState state) const {
  QpChange step;
  object_of(*this).with_session([&](const Session& session) { step = session.step_to(state); });
  return step;
}

void Connection::establish() { object_of(*this).with_session(&Session::establish); }

}  // namespace barehca
