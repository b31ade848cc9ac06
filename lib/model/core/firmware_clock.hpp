#pragma once

#include "lib/model/core/world.hpp"

namespace barehca::model {

class FirmwareTimer;

/// The time in which one card resets and runs commands: the world's time plus all that was skipped.
/// Skipping moves no transport timer and no other card.
class FirmwareClock : Immovable {
 public:
  explicit FirmwareClock(World& world) : world_{world} {}

  [[nodiscard]] Instant now() const { return world_.now() + skipped_; }

  /// Fires, before it returns and in order, the timers that fall within `duration`.
  void skip(Duration duration);

 private:
  friend FirmwareTimer;
  World& world_;
  Duration skipped_{};
  std::vector<FirmwareTimer*> timers_;
};

/// A Task on a card's firmware clock.
class FirmwareTimer : Immovable {
 public:
  FirmwareTimer(FirmwareClock& clock, std::function<void()> work);
  ~FirmwareTimer();

  void wake_after(Duration delay);
  void cancel() { task_.cancel(); }
  [[nodiscard]] bool pending() const { return task_.pending(); }

 private:
  friend FirmwareClock;
  FirmwareClock& clock_;
  std::function<void()> work_;
  Task task_;
  Instant due_;
};

}  // namespace barehca::model
