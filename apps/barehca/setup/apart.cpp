#include "apps/barehca/setup/apart.hpp"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::setup {
namespace {

[[noreturn]] void work_and_exit(const std::function<void()>& work, const Descriptor& complaints) {
  ::setsid();  // out of reach of the terminal's signals
  // Or whoever reads the command's output would wait for this process too.
  const Descriptor nowhere{::open("/dev/null", O_RDWR | O_CLOEXEC)};
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere.get(), stream);
  try {
    work();
    ::_exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    ::dprintf(complaints.get(), "%s", error.what());
    ::_exit(EXIT_FAILURE);
  }
}

bool wait_until_readable(const Descriptor& pipe, Seconds timeout) {
  constexpr int slice_ms = 100;
  pollfd watched{.fd = pipe.get(), .events = POLLIN};
  for (const auto deadline = Clock::now() + timeout; Clock::now() < deadline; throw_if_stopped()) {
    if (::poll(&watched, 1, slice_ms) > 0) return true;
  }
  return false;
}

[[noreturn]] void fail_to_start() {
  fail(std::errc::resource_unavailable_try_again, "cannot start a process: {}; see ulimit -u and -n",
       std::strerror(errno));
}

}  // namespace

bool run_apart(const std::function<void()>& work, Seconds timeout) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  const Descriptor from_child{ends[0]};
  Descriptor to_parent{ends[1]};
  const pid_t child = ::fork();
  if (child < 0) fail_to_start();
  if (child == 0) work_and_exit(work, to_parent);

  to_parent = {};
  if (!wait_until_readable(from_child, timeout)) return false;
  std::array<char, PIPE_BUF + 1> complaint{};
  const bool complained = ::read(from_child.get(), complaint.data(), PIPE_BUF) > 0;
  int status = 0;
  ::waitpid(child, &status, 0);
  if (complained) fail(std::errc::io_error, "{}", complaint.data());
  if (status != 0)
    fail(std::errc::interrupted, "the process that did the work was killed; run the command again");
  return true;
}

}  // namespace barehca::cli::setup
