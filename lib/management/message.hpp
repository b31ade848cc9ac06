// The values that cross a Channel. Private, like channel.hpp.
#pragma once

#include <barehca/types.hpp>
#include <bitset>
#include <vector>

namespace barehca_private {

/// What an agent sends and serves.
struct Registration {
  std::uint8_t management_class = 0;  ///< An agent may send any class.
  std::uint8_t class_version = 0;
  std::bitset<128> methods;     ///< The requests that it is given.
  std::uint32_t oui = 0;        ///< For the vendor classes 0x30 to 0x4f.
  bool whole_messages = false;  ///< RMPP is done for it. Otherwise it sees each segment.
};

struct Peer {
  barehca::Address address;
  barehca::Qpn qpn{};
  std::uint16_t pkey_index = 0;
};

/// One management packet, or the headers and all the data of an RMPP transfer.
struct Message {
  std::uint32_t agent = 0;
  Peer peer;
  std::vector<std::uint8_t> bytes;
  bool timed_out = false;  ///< Then `bytes` is the common header of what was sent.
};

/// How long a message waits for its response. With no timeout, it expects none.
struct Waiting {
  barehca::Timeout timeout{};
  std::uint32_t retries = 0;
};

}  // namespace barehca_private
