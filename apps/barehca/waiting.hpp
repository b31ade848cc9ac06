// Every wait of the command has a deadline, and ends early at Ctrl-C.
#pragma once

#include <chrono>

namespace barehca::cli {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::seconds;

/// Thrown after a stop signal, so that destructors shut the cards down.
struct Stopped {
  int signal;
};

/// From now on SIGINT, SIGTERM and SIGHUP only ask the program to stop. A second one kills it.
void catch_stop_signals();

/// Undoes that, for a program that is to inherit what this one did.
void restore_signals();
void throw_if_stopped();

/// Paces a loop that polls. It spins at first, and then leaves the core to a model or a slow emulator.
class Patience {
 public:
  explicit Patience(Seconds timeout) : timeout_{timeout} {}

  /// Call after each poll. Throws, saying what was `awaited`, if none has found anything for too long.
  void polled(bool found, const char* awaited) {
    if (found) {
      idle_polls_ = 0;
    } else if (++idle_polls_ >= spins) {
      rest(awaited);
    }
  }

  /// Whether the loop has been idle for so long that a system call costs it nothing.
  [[nodiscard]] bool resting() const { return idle_polls_ >= spins; }

 private:
  static constexpr unsigned long spins = 2000;

  void rest(const char* awaited);

  Seconds timeout_;
  unsigned long idle_polls_ = 0;
  Clock::time_point resting_since_;
};

}  // namespace barehca::cli
