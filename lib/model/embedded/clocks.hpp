#pragma once

#include <algorithm>
#include <atomic>

#include "lib/base/clock.hpp"
#include "lib/model/core/firmware_clock.hpp"
#include "lib/model/embedded/runner.hpp"
#include "lib/pci/system_clock.hpp"

namespace barehca::model::embedded {

/// One free-running card's time: real time, plus all the waiting that its driver has been spared.
class SkippingClock final : public Clock {
 public:
  SkippingClock(Runner& runner, FirmwareClock& firmware) : runner_{runner}, firmware_{firmware} {}

  [[nodiscard]] Instant now() const noexcept override { return real_.now() + Duration{skipped_}; }

  void wait_for_card(Duration duration) noexcept override {
    duration = std::max(duration, Duration::zero());
    const Runner::Turn turn{runner_};
    firmware_.skip(duration);
    skipped_ += duration.count();
  }

  void idle(Duration duration) noexcept override { real_.idle(duration); }
  [[nodiscard]] bool is_virtual() const noexcept override { return false; }

 private:
  Runner& runner_;
  FirmwareClock& firmware_;
  pci::SystemClock real_;
  std::atomic<Duration::rep> skipped_ = 0;
};

/// The time of a whole stepped world, which runs while someone waits.
class VirtualClock final : public Clock {
 public:
  /// `before_step` runs within the Turn.
  VirtualClock(Runner& runner, std::function<void()> before_step)
      : runner_{runner}, before_step_{std::move(before_step)} {}

  [[nodiscard]] Instant now() const noexcept override {
    const Runner::Turn turn{runner_};
    return runner_.world().now();
  }

  void wait_for_card(Duration duration) noexcept override { idle(duration); }

  void idle(Duration duration) noexcept override {
    const Runner::Turn turn{runner_};
    World& world = runner_.world();
    before_step_();
    // Half of the clock's range is left for the timers that are set meanwhile.
    world.run_for(
        std::clamp(duration, Duration::zero(), Duration::max() / 2 - world.now().time_since_epoch()));
  }

  [[nodiscard]] bool is_virtual() const noexcept override { return true; }

 private:
  Runner& runner_;
  std::function<void()> before_step_;
};

}  // namespace barehca::model::embedded
