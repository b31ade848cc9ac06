// What is behind the connection manager's handles.
#pragma once

#include "lib/cm/moved_qp.hpp"
#include "lib/cm/service.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::detail {

struct ManagerObject : Object {
  static constexpr const char* noun = "connection manager";

  explicit ManagerObject(std::shared_ptr<DeviceObject> parent);

  /// The result holds the lock that guards the engine, `inbox` and `moved`.
  [[nodiscard]] verbs::Locked<cm::Service> service() const { return device->service<cm::Service>(); }

  /// The oldest event that passes `wanted`, as the program is to see it.
  std::optional<ConnectionEvent> take_event(const cm::Inbox::Filter& wanted = {});

  void release(ConnectionId id) noexcept;

  const std::shared_ptr<DeviceObject> device;
  const verbs::Signal waiting;
  std::atomic<bool> has_events = false;  ///< Spares a program that polls the lock.
  cm::Inbox inbox;
  std::map<ConnectionId, cm::MovedQp> moved;

 private:
  bool digest_reply(cm::Session& session, ConnectionEvent& event);
};

struct ListenerObject : Object {
  static constexpr const char* noun = "listener";

  ListenerObject(std::shared_ptr<ManagerObject> parent, const ListenOptions& options);
  ~ListenerObject();

  const std::shared_ptr<ManagerObject> manager;
  cm::Listening& listening;
};

struct ConnectionObject : Object {
  static constexpr const char* noun = "connection";

  explicit ConnectionObject(std::shared_ptr<ManagerObject> parent) : manager{std::move(parent)} {}
  ~ConnectionObject() { manager->release(id); }

  template <class Action>
  void with_session(const Action& action) const try {
    manager->service()->engine().with(id, std::cref(action));
  } catch (const std::bad_alloc&) {
    fail_out_of_memory("working on a ", noun);
  }

  const std::shared_ptr<ManagerObject> manager;
  ConnectionId id{};  ///< Set once, after the object is made, so that no session is ever without an owner.
  bool waits_for_establish = false;  ///< It connects a queue pair that the program moves.
};

}  // namespace barehca::detail
