// The events that wait behind one of libibverbs' descriptors.
#pragma once

#include <deque>
#include <optional>

#include "lib/base/descriptor.hpp"
#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

struct Object;

struct Notice {
  Object* subject;        ///< Null for a port or the device.
  ibv_async_event event;  ///< On a completion channel, only `element.cq` counts.
};

/// The descriptor is a socket that holds one byte while any notice waits. Waiting on it therefore behaves
/// as a read of the kernel's descriptor does: with O_NONBLOCK, SA_RESTART and pthread_cancel().
class Mailbox {
 public:
  Mailbox();

  [[nodiscard]] int descriptor() const noexcept { return reader_.get(); }

  /// Until a notice may be there. False, with errno set, if it would block or was interrupted.
  [[nodiscard]] bool wait() const;

  // These need the lock of Events.
  void put(const Notice& notice);
  std::optional<Notice> take();
  void withdraw(const Object& subject);

 private:
  void clear_if_empty() const;

  Descriptor reader_, writer_;
  std::deque<Notice> notices_;
};

}  // namespace barehca::ibverbs
