// How a card gets a port: it connects to the switch's socket, and is sent a Welcome with the backplane.
// After that it sends only the text of broken rules, and the port is its own until the socket closes.
#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"
#include "lib/base/descriptor.hpp"

namespace barehca::model::fabric {

inline constexpr std::size_t longest_address = 64;
inline constexpr std::size_t longest_report = 2048;

enum class Verdict : u32 { admitted, full, other_user };

struct Welcome {
  u32 version;
  Verdict verdict;
  u32 port;
  u32 tapped;  ///< The switch wants a copy of every packet.
  u64 node_guid;
  u64 seed;
  double loss;
};

/// The socket is in the abstract namespace: no file stands for it, and it goes when its process does.
/// Both throw Error.
Descriptor listen_at(std::string_view address);
Descriptor connect_to(std::string_view address);

/// Who is at the other end, if that is this process's user.
std::optional<ucred> peer_if_same_user(const Descriptor& socket);

/// Never waits. `memory` may be null.
void send_welcome(const Descriptor& socket, const Welcome& welcome, const Descriptor* memory);

/// Nothing if the switch has gone or does not answer. Another release's message has some other version.
std::optional<Welcome> receive_welcome(const Descriptor& socket, Descriptor& memory);

}  // namespace barehca::model::fabric
