// A drop-in's threads live in another's program, which may exit at any moment.
#pragma once

#include <chrono>
#include <functional>

namespace barehca::ibverbs {

/// Detached, and deaf to the program's signals. `name` has at most 15 characters.
void start_thread(const char* name, std::function<void()> body);

/// Bounds how long an exit waits for other threads to leave a drop-in.
class ExitPatience {
 public:
  /// Repeats `attempt` until it succeeds. False once the time is used up.
  [[nodiscard]] bool until(const std::function<bool()>& attempt) const;

 private:
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::seconds{2};
};

}  // namespace barehca::ibverbs
