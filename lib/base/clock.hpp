#pragma once

#include <chrono>

#include "lib/base/immovable.hpp"

namespace barehca {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;

/// The time that a card lives in. Safe to use from any thread.
class Clock : Immovable {
 public:
  virtual ~Clock() = default;

  [[nodiscard]] virtual Instant now() const noexcept = 0;

  /// Waits for something that the card does alone, such as a reset or a command. A model skips ahead.
  virtual void wait_for_card(Duration duration) noexcept = 0;

  /// Waits for something that involves other threads or peers. Zero only yields.
  /// A virtual clock runs the model for that long instead.
  virtual void idle(Duration duration) noexcept = 0;

  /// True when time passes only inside the two calls above, so no thread may sleep on a descriptor.
  [[nodiscard]] virtual bool is_virtual() const noexcept = 0;
};

}  // namespace barehca
