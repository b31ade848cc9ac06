#pragma once

#include <thread>

#include "lib/base/clock.hpp"

namespace barehca::pci {

/// The time of a real card.
class SystemClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const noexcept override { return std::chrono::steady_clock::now(); }

  void wait_for_card(Duration duration) noexcept override {
    if (duration >= shortest_sleep) return idle(duration);
    for (const Instant end = now() + duration; now() < end;) {
    }
  }

  void idle(Duration duration) noexcept override {
    if (duration > Duration::zero()) {
      std::this_thread::sleep_for(duration);
    } else {
      std::this_thread::yield();
    }
  }

  [[nodiscard]] bool is_virtual() const noexcept override { return false; }

 private:
  /// The default timer slack, by which any sleep may run over. Most commands take less.
  static constexpr Duration shortest_sleep = std::chrono::microseconds{50};
};

}  // namespace barehca::pci
