#pragma once

#include "lib/base/clock.hpp"

namespace barehca::fabric {

/// How a sweep ended, if it did not fail.
struct Outcome {
  Duration pause;                    ///< Until the next.
  const char* stood_down = nullptr;  ///< Why the port is left to another manager, if it is.
};

inline constexpr Duration longest_pause = std::chrono::milliseconds{2048};

/// It looks again later, in case the other manager quits.
constexpr Outcome stand_down(const char* reason) { return {longest_pause, reason}; }

inline constexpr Outcome another_is_running = stand_down("one is running");

}  // namespace barehca::fabric
