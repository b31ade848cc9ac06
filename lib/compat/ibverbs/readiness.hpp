// A descriptor that stands in for one of the kernel's event files.
#pragma once

#include "lib/base/descriptor.hpp"

namespace barehca::ibverbs {

/// It is a socket that holds one byte while something waits. Waiting on it therefore behaves as a read of the
/// kernel's descriptor does: with O_NONBLOCK, SA_RESTART and pthread_cancel().
class Readiness {
 public:
  Readiness();

  [[nodiscard]] int descriptor() const noexcept { return reader_.get(); }

  /// Until something may be there. False, with errno set, if it would block or was interrupted.
  [[nodiscard]] bool wait() const;

  /// Calls must not overlap.
  void set(bool ready);

 private:
  Descriptor reader_, writer_;
  bool ready_ = false;
};

}  // namespace barehca::ibverbs
