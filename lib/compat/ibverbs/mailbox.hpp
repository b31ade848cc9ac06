// The events that wait behind one of libibverbs' descriptors.
#pragma once

#include <deque>
#include <optional>

#include "lib/compat/ibverbs/readiness.hpp"
#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

struct Object;

struct Notice {
  Object* subject;        ///< Null for a port or the device.
  ibv_async_event event;  ///< On a completion channel, only `element.cq` counts.
};

class Mailbox {
 public:
  [[nodiscard]] int descriptor() const noexcept { return readiness_.descriptor(); }
  [[nodiscard]] bool wait() const { return readiness_.wait(); }

  // These need the lock of Events.
  void put(const Notice& notice);
  std::optional<Notice> take();
  void withdraw(const Object& subject);

 private:
  Readiness readiness_;
  std::deque<Notice> notices_;
};

}  // namespace barehca::ibverbs
