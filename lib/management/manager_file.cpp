#include "lib/management/manager_file.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "lib/base/fail.hpp"

namespace barehca::management {

ManagerFile::ManagerFile() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    const std::error_code error{errno, std::generic_category()};
    fail(static_cast<std::errc>(error.value()), "cannot make a pipe: {}; see ulimit -n", error.message());
  }
  const Descriptor reader{ends[0]};
  writer_ = Descriptor{ends[1]};
}

std::string ManagerFile::path() const { return fmt::format("/proc/self/fd/{}", writer_.get()); }

// A pipe with no reader shows its writer an error.
bool ManagerFile::is_open() const noexcept {
  pollfd writer{.fd = writer_.get(), .events = POLLOUT};
  return poll(&writer, 1, 0) == 1 && (writer.revents & POLLERR) == 0;
}

}  // namespace barehca::management
