#include "apps/lab/system.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "lib/base/fail.hpp"

namespace barehca::lab {
namespace {

constexpr int status_not_found = 127;
constexpr int status_of_signals = 128;

[[noreturn]] void become(std::vector<std::string>& command) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  std::perror(words[0]);
  ::_exit(status_not_found);
}

}  // namespace

void fail_with_errno(std::string_view action) {
  const int error = errno;
  fail(std::errc{error}, "cannot {}: {}", action, std::strerror(error));
}

void wait_for_events(std::span<pollfd> descriptors, std::optional<Duration> limit) {
  const Duration wait = limit.value_or(Duration::zero());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(wait);
  const timespec timeout{seconds.count(), (wait - seconds).count()};
  if (::ppoll(descriptors.data(), descriptors.size(), limit ? &timeout : nullptr, nullptr) < 0) {
    fail_with_errno("wait for QEMU");
  }
}

SocketPair::SocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) fail_with_errno("make a socket pair");
  ours = Descriptor{ends[0]};
  theirs = Descriptor{ends[1]};
  ::fcntl(ours.get(), F_SETFD, FD_CLOEXEC);
}

Child::Child(std::vector<std::string> command) : pid_{::fork()} {
  if (pid_ < 0) fail_with_errno("start a process");
  if (pid_ == 0) become(command);
}

Child::~Child() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  wait();
}

int Child::wait() {
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : status_of_signals + WTERMSIG(status);
}

}  // namespace barehca::lab
