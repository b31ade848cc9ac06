#include "lib/inspect/address.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace barehca::inspect {
namespace {

/// The number changes if the answer ever does in more than new fields.
constexpr std::string_view prefix = "barehca-top-1/";

int call_with(const Address& address, int socket, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un raw{.sun_family = AF_UNIX};
  const std::size_t length = 1 + address.name().copy(raw.sun_path + 1, sizeof raw.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&raw),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length));
}

}  // namespace

std::optional<Address> Address::parse(std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  const auto parts = split(name.substr(prefix.size()), '/');
  if (parts.size() != 4) return std::nullopt;
  const auto uid = parse_number<u32>(parts[0]);
  const auto pid = parse_number<u32>(parts[1]);
  const auto random = parse_number<u64>(parts[2], 16);
  if (!uid || !pid || !random) return std::nullopt;
  return Address{*uid, *pid, *random, std::string{parts[3]}};
}

std::string Address::name() const {
  return fmt::format("{}{}/{}/{:x}/{}", prefix, user, process, nonce, device);
}

int Address::bind(int socket) const { return call_with(*this, socket, ::bind); }

int Address::connect(int socket) const { return call_with(*this, socket, ::connect); }

std::optional<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

}  // namespace barehca::inspect
