#include "apps/lab/proxy.hpp"

#include <sys/socket.h>

#include <array>
#include <optional>

#include "lib/base/fail.hpp"

namespace barehca::lab {
namespace {

// QEMU sends its own structures as they lie in memory.
enum class Type : u32 {
  ram_map,
  reply,
  config_write,
  config_read,
  bar_write,
  bar_read,
  irq_descriptors,
  reset
};

constexpr std::size_t max_ranges = 8;

struct Header {
  Type type;
  u64 body_size;
};

struct ConfigAccess {
  u32 offset;
  u32 value;
  u32 width;
};

struct BarAccess {
  u64 address;
  u64 value;
  u32 width;
};

struct RamMap {
  std::array<u64, max_ranges> addresses;
  std::array<u64, max_ranges> sizes;
  std::array<u64, max_ranges> file_offsets;
};

struct Reply {
  Header header{Type::reply, sizeof(u64)};
  u64 value;
};

struct Request {
  Header header{};
  std::array<u8, sizeof(RamMap)> body{};
  std::vector<Descriptor> files;
};

std::vector<Descriptor> descriptors_of(const msghdr& message) {
  std::vector<Descriptor> files;
  if (const cmsghdr* control = CMSG_FIRSTHDR(&message)) {
    for (std::size_t at = 0; CMSG_LEN(at) < control->cmsg_len; at += sizeof(int)) {
      files.emplace_back(load<int>(CMSG_DATA(control) + at));
    }
  }
  return files;
}

std::optional<Request> receive(const Descriptor& socket) {
  Request request;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_ranges * sizeof(int))> control{};
  iovec header{&request.header, sizeof request.header};
  msghdr message{
      .msg_iov = &header, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(socket.get(), &message, MSG_WAITALL) != sizeof request.header) return std::nullopt;
  request.files = descriptors_of(message);

  const u64 size = request.header.body_size;
  if (size > request.body.size()) fail(std::errc::protocol_error, "QEMU sent {} bytes; use QEMU 7.2", size);
  if (size > 0 &&
      ::recv(socket.get(), request.body.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size)) {
    return std::nullopt;
  }
  return request;
}

std::vector<RamRange> ram_ranges(Request& request) {
  const auto map = load<RamMap>(request.body.data());
  std::vector<RamRange> ranges;
  ranges.reserve(request.files.size());
  for (std::size_t i = 0; i < request.files.size(); ++i) {
    ranges.push_back({map.addresses[i], map.sizes[i], map.file_offsets[i], std::move(request.files[i])});
  }
  return ranges;
}

/// Returns the answer, if QEMU waits for one.
std::optional<u64> dispatch(Request& request, ProxyTarget& target) {
  const auto config = load<ConfigAccess>(request.body.data());
  const auto bar = load<BarAccess>(request.body.data());
  switch (request.header.type) {
    case Type::ram_map:
      target.set_ram(ram_ranges(request));
      return std::nullopt;
    case Type::irq_descriptors:  // they lead nowhere without KVM
      return std::nullopt;
    case Type::config_read:
      return target.read_config(config.offset, config.width);
    case Type::config_write:
      target.write_config(config.offset, config.width, config.value);
      return 0;
    case Type::bar_read:
      return target.read_memory(bar.address, bar.width);
    case Type::bar_write:
      target.write_memory(bar.address, bar.width, bar.value);
      return 0;
    case Type::reset:
      target.reset();
      return 0;
    default:
      fail(std::errc::protocol_error, "QEMU sent a request of type {}; use QEMU 7.2",
           static_cast<u32>(request.header.type));
  }
}

}  // namespace

bool serve_request(const Descriptor& socket, ProxyTarget& target) {
  auto request = receive(socket);
  if (!request) return false;
  const auto answer = dispatch(*request, target);
  if (!answer) return true;
  const Reply reply{.value = *answer};
  return ::send(socket.get(), &reply, sizeof reply, MSG_NOSIGNAL) == sizeof reply;
}

}  // namespace barehca::lab
