#pragma once

#include <atomic>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"

namespace barehca::model::fabric {

/// Wakes one thread from any process. Ringing it costs a system call only if that thread is asleep.
/// The thread calls arm(), looks once more for work, and then calls either sleep() or disarm().
class Bell {
 public:
  void arm() { armed_ = 1; }
  void disarm() { armed_.store(0, std::memory_order_relaxed); }

  /// Returns disarmed, and possibly early.
  void sleep(Instant until);

  /// While another thread does the sleeper's work, ringing wakes nobody. That thread must look for work once
  /// more after it has left.
  void attend() { attended_.store(1, std::memory_order_relaxed); }
  void leave() { attended_ = 0; }

  void ring() {
    if (attended_ == 0 && armed_ != 0 && armed_.exchange(0) != 0) wake();
  }

  /// Rings whatever another process has stored here.
  void force() {
    armed_ = 0;
    wake();
  }

 private:
  void wake();

  std::atomic<u32> armed_ = 0;  // a futex
  std::atomic<u32> attended_ = 0;
};

}  // namespace barehca::model::fabric
