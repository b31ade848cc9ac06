#pragma once

#include <thread>

#include "lib/base/clock.hpp"

namespace barehca::pci {

/// The time of a real card.
class SystemClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const noexcept override { return std::chrono::steady_clock::now(); }

  void wait_for_card(Duration duration) noexcept override { idle(duration); }

  void idle(Duration duration) noexcept override {
    if (duration > Duration::zero()) {
      std::this_thread::sleep_for(duration);
    } else {
      std::this_thread::yield();
    }
  }

  [[nodiscard]] bool is_virtual() const noexcept override { return false; }
};

}  // namespace barehca::pci
