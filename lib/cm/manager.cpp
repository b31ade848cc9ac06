// ConnectionManager and Listener.
#include "lib/cm/checks.hpp"
#include "lib/cm/objects.hpp"

namespace barehca {

using detail::ConnectionObject;
using detail::Internals;
using detail::ListenerObject;
using detail::make_object;
using detail::ManagerObject;
using detail::object_of;

ManagerObject::ManagerObject(std::shared_ptr<DeviceObject> parent)
    : device{std::move(parent)}, inbox{[this](bool any) {
        has_events = any;
        if (any) {
          waiting.raise();
        } else {
          waiting.take();
        }
      }} {}

std::optional<ConnectionEvent> ManagerObject::take_event(const cm::Inbox::Filter& wanted) {
  const auto locked = service();
  while (std::optional<ConnectionEvent> event = inbox.pop(wanted)) {
    bool current = true;
    if (event->kind == ConnectionEventKind::reply) {
      const auto digest = [&](cm::Session& session) { current = digest_reply(session, *event); };
      locked->engine().with(event->connection, std::cref(digest));  // a copy could fail, and lose the event
    }
    if (current) return event;
  }
  return std::nullopt;
}

/// Connects the queue pair if that is ours to do. False if a later event tells that the connection has ended.
bool ManagerObject::digest_reply(cm::Session& session, ConnectionEvent& event) {
  if (session.has_ended()) return false;
  const auto found = moved.find(session.id());
  if (found == moved.end()) return true;
  try {
    found->second.connect(session);
    session.establish();
  } catch (const std::exception& error) {
    device->log(LogLevel::warning, "connection {} was not made: {}", value_of(session.id()), error.what());
    session.end(Cause::failed);
    return false;
  }
  event.kind = ConnectionEventKind::established;
  return true;
}

void ManagerObject::release(ConnectionId id) noexcept {
  if (id == ConnectionId{}) return;
  const auto locked = service();
  moved.erase(id);
  locked->engine().release(id);
}

ListenerObject::ListenerObject(std::shared_ptr<ManagerObject> parent, const ListenOptions& options)
    : manager{std::move(parent)}, listening{manager->service()->engine().listen(manager->inbox, options)} {}

ListenerObject::~ListenerObject() { manager->service()->engine().stop_listening(listening); }

ConnectionId Listener::id() const noexcept { return object_->listening.id; }

std::uint64_t Listener::service_id() const noexcept { return object_->listening.service_id; }

std::optional<SocketAddress> Listener::address() const noexcept { return object_->listening.address; }

ConnectionManager::ConnectionManager(const Device& device) {
  object_of(device).loop.require_running();
  object_ = make_object<ManagerObject>(Internals::share(device));
}

Listener ConnectionManager::listen(const ListenOptions& options) {
  object_of(*this).device->loop.require_running();
  cm::check_listen(options);
  Listener listener;
  listener.object_ = make_object<ListenerObject>(object_, options);
  return listener;
}

Connection ConnectionManager::connect(QueuePair& queue_pair, const Target& target,
                                      const ConnectionOptions& options) try {
  ManagerObject& manager = object_of(*this);
  const cm::MovedQp moved{queue_pair, *manager.device};
  if (moved.description().transport == Transport::ud) return connect(moved.description(), target, options);
  cm::check_connect(manager.device->info, moved.description(), target, options);
  moved.leave_reset();

  const auto locked = manager.service();  // no thread takes the reply before the queue pair is noted
  Connection connection = connect(moved.description(), target, options);
  connection.object_->waits_for_establish = false;
  manager.moved.emplace(connection.id(), moved);
  return connection;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("connecting");
}

Connection ConnectionManager::connect(const QpDescription& queue_pair, const Target& target,
                                      const ConnectionOptions& options) try {
  ManagerObject& manager = object_of(*this);
  manager.device->loop.require_running();
  cm::check_connect(manager.device->info, queue_pair, target, options);
  Connection connection;
  connection.object_ = make_object<ConnectionObject>(object_);
  connection.object_->waits_for_establish = queue_pair.transport != Transport::ud;
  connection.object_->id = manager.service()->connect(manager.inbox, queue_pair, target, options);
  return connection;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("connecting");
}

std::optional<ConnectionEvent> ConnectionManager::next_event(Timeout timeout) try {
  ManagerObject& manager = object_of(*this);
  std::optional<ConnectionEvent> event;
  const auto take = [&] {
    if (!manager.has_events) return false;
    auto owner = make_object<ConnectionObject>(object_);  // first, so that its failure loses no request
    const auto locked = manager.service();
    event = manager.take_event();
    if (event && event->kind == ConnectionEventKind::request) {
      locked->engine().claim(event->connection);
      owner->id = event->connection;
      event->request.object_ = std::move(owner);
    }
    return event.has_value();
  };
  manager.device->wait_until(take, timeout, &manager.waiting);
  return event;
} catch (const std::bad_alloc&) {
  fail_out_of_memory("taking a connection's event");
}

int ConnectionManager::event_descriptor() const noexcept { return object_->waiting.descriptor(); }

ConnectionCounters ConnectionManager::counters() const {
  return object_of(*this).service()->engine().counters();
}

}  // namespace barehca
