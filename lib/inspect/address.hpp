// Where the holder of a card can be asked about it: a socket in Linux's abstract namespace, which leaves no
// file behind however the process ends.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <optional>
#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::inspect {

/// Anyone can list such a name, and make one up. Only the kernel's word on a peer can be trusted.
struct Address {
  u32 user = 0;
  u32 process = 0;
  u64 nonce = 0;  ///< So that no one can take the name first.
  std::string device;

  static std::optional<Address> parse(std::string_view name);
  [[nodiscard]] std::string name() const;

  /// As the system calls of the same names.
  [[nodiscard]] int bind(int socket) const;
  [[nodiscard]] int connect(int socket) const;

  auto operator<=>(const Address&) const = default;
};

/// Who made the other end of a connected socket.
std::optional<ucred> peer_of(int socket);

}  // namespace barehca::inspect
