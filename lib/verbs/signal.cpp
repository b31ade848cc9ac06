#include "lib/verbs/signal.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "lib/base/fail.hpp"

namespace barehca::verbs {

Signal::Signal() : fd_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (fd_) return;
  const std::error_code error{errno, std::generic_category()};
  fail(static_cast<std::errc>(error.value()), "cannot make an event descriptor: {}; see ulimit -n",
       error.message());
}

void Signal::raise() const noexcept { eventfd_write(fd_.get(), 1); }

u64 Signal::take() const noexcept {
  eventfd_t count = 0;
  return eventfd_read(fd_.get(), &count) == 0 ? count : 0;
}

void Signal::sleep(Duration longest, std::optional<int> other) const noexcept {
  constexpr std::chrono::seconds second{1};
  longest = std::max(longest, Duration::zero());
  const timespec timeout{.tv_sec = longest / second, .tv_nsec = (longest % second).count()};
  std::array<pollfd, 2> watched{
      {{.fd = fd_.get(), .events = POLLIN}, {.fd = other.value_or(-1), .events = POLLIN}}};
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

}  // namespace barehca::verbs
