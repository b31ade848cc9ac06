// What the server asks of the operating system: sockets and one child process.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/clock.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::lab {

/// Throws "cannot <action>: <what errno says>".
[[noreturn]] void fail_with_errno(std::string_view action);

/// Sleeps until a descriptor has an event, or for `limit` if there is one.
void wait_for_events(std::span<pollfd> descriptors, std::optional<Duration> limit);

/// A connected pair of sockets. A child process inherits `theirs` under the same number.
struct SocketPair {
  SocketPair();

  Descriptor ours;
  Descriptor theirs;
};

/// A child process, which ends when this object or this process does.
class Child : Immovable {
 public:
  explicit Child(std::vector<std::string> command);
  ~Child();

  /// Waits for the end. Returns the status as a shell gives it.
  int wait();

 private:
  pid_t pid_;
};

}  // namespace barehca::lab
