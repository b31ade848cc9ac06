// An event channel, and the events that wait in it.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "lib/base/immovable.hpp"
#include "lib/compat/ibverbs/readiness.hpp"
#include "lib/compat/rdmacm/rdmacm.hpp"

namespace barehca::rdmacm {

class Host;
struct Id;
struct Join;

struct Event : rdma_cm_event, Immovable {
  Event(Id& about, rdma_cm_event_type type, int outcome = 0);

  /// `param.conn` and `param.ud` begin alike, so this serves both.
  void carry(std::string data);

  /// The id that cannot be destroyed before this is acknowledged: for a request, the listener.
  std::shared_ptr<Id> owner;

  /// What is left for the thread that takes it. The program's queue pair may be touched only there, since the
  /// program may have destroyed it behind the id's back.
  std::function<void(Event&)> on_taking;

  const Join* join = nullptr;
  std::string private_data;
};

/// All but wait() need the host's lock.
class Channel : public rdma_event_channel, Immovable {
 public:
  using Events = std::deque<std::unique_ptr<Event>>;

  explicit Channel(Host& of);

  /// Until an event may be there. False, with errno set, if it would block or was interrupted.
  [[nodiscard]] bool wait() const { return readiness_.wait(); }

  void put(std::unique_ptr<Event> event);

  /// Null if there is none.
  std::unique_ptr<Event> take();

  /// Takes out those that `is_wanted`, oldest first.
  Events withdraw(const std::function<bool(const Event&)>& is_wanted);

  Host& host;

 private:
  ibverbs::Readiness readiness_;
  Events events_;
};

}  // namespace barehca::rdmacm
