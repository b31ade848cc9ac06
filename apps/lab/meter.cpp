#include "apps/lab/meter.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

namespace barehca::lab {

std::vector<std::string> Meter::qemu_arguments() const {
  return {"-chardev", fmt::format("socket,id=meter,fd={}", sockets_.theirs.get()), "-device",
          "isa-serial,chardev=meter,index=1"};
}

bool Meter::answer() const {
  char digit = 0;
  if (::recv(descriptor(), &digit, 1, 0) != 1) return false;
  if (const auto usage = lookup_(static_cast<u32>(digit - '0'))) {
    const std::string line =
        fmt::format("{} {} {}\n", usage->commands, usage->register_accesses, usage->mapped_bytes);
    ::send(descriptor(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
  return true;
}

}  // namespace barehca::lab
