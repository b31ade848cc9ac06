// Running a command as if nothing stood between it and its caller.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "lib/base/immovable.hpp"

namespace barehca::cli {

using Arguments = std::vector<std::string>;

/// How a process ended.
struct Ending {
  int wait_status;

  static Ending failure();
  [[nodiscard]] bool is_success() const { return wait_status == 0; }

  /// Ends this process in the same way.
  [[noreturn]] void repeat() const;
};

/// Becomes the command. If that fails, exits with 126 or 127 as a shell does.
[[noreturn]] void execute(const Arguments& command);

/// Runs a command, passes signals on to it, and lets none of its processes outlive it.
///
/// Nothing can clean up after its own SIGKILL, so there are two processes, each of which does that for the
/// other. The constructor forks and returns only in the child; the parent ends as that child does.
class Supervisor : Immovable {
 public:
  /// The process must have no other thread yet.
  Supervisor();

  Ending run(const Arguments& command);

 private:
  [[nodiscard]] Ending wait_for(pid_t child, bool is_command) const;

  sigset_t awaited_{};
  sigset_t original_mask_{};
  struct sigaction original_child_action_ {};
  pid_t front_;
};

}  // namespace barehca::cli
