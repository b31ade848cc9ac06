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

  /// For a stand-in: a thread that does the sleeper's work. It must look for work once more after leaving.
  void attend() { stand_in_.store(StandIn::present, std::memory_order_relaxed); }
  void leave() { stand_in_ = StandIn::just_left; }

  /// Wakes the sleeper unless it has a stand-in.
  void ring() {
    if (armed_ != 0 && !has_stand_in()) wake_sleeper();
  }

  void wake_sleeper() {
    if (armed_.exchange(0) != 0) wake();
  }

  /// Wakes it whatever another process has stored here.
  void force() {
    armed_ = 0;
    wake();
  }

 private:
  enum class StandIn : u32 { none, present, just_left };

  bool has_stand_in();
  void wake();

  std::atomic<u32> armed_ = 0;  // a futex
  std::atomic<StandIn> stand_in_ = StandIn::none;
};

}  // namespace barehca::model::fabric
