// What the key-value store and the streamer have in common.
#pragma once

#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <barehca/barehca.hpp>
#include <cstring>
#include <iostream>
#include <vector>

namespace example {

namespace ib = barehca;
using Arguments = std::vector<std::string_view>;

inline constexpr std::chrono::seconds patience{60};

/// The card, and one completion queue for all that is done with it.
struct Node {
  ib::Device device = ib::Device::open("");
  ib::ProtectionDomain pd = device.create_pd();
  ib::CompletionQueue cq = device.create_cq();
  ib::ConnectionManager manager{device};

  /// A server listens first, so that whoever finds its address finds its service too.
  void come_up_as(const ib::IpInterface& ip) const {
    device.port(1).set_ip(ip);
    device.port(1).wait_active(patience);
  }

  /// Until the CQ, if it was armed, or the connection manager has something. False at the timeout.
  bool sleep(std::chrono::milliseconds timeout) {
    std::array<pollfd, 2> sources{{{cq.descriptor(), POLLIN, 0}, {manager.event_descriptor(), POLLIN, 0}}};
    const int ready = poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
    cq.acknowledge();
    return ready != 0;
  }
};

/// A server tells a client where its memory is in the private data of the connection.
inline std::string encode(const ib::Remote& place) {
  const std::array<std::uint64_t, 2> words{htobe64(place.address), htobe64(ib::value_of(place.key))};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

inline ib::Remote decode(const std::string& private_data) {
  std::array<std::uint64_t, 2> words{};
  private_data.copy(reinterpret_cast<char*>(words.data()), sizeof words);
  return {be64toh(words[0]), static_cast<ib::Key>(be64toh(words[1]))};
}

/// FNV-1a. Pass one result as the next `hash` to go on.
inline constexpr std::uint64_t empty_hash = 0xcbf29ce484222325;
inline std::uint64_t hash_of(std::string_view bytes, std::uint64_t hash = empty_hash) {
  constexpr std::uint64_t prime = 0x100000001b3;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  return hash;
}

/// `act` returns false if it does not understand the arguments.
inline int run(const Arguments& arguments, const char* help, bool (*act)(const Arguments&)) try {
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") != 0) {
    std::cout << help;
    return 0;
  }
  if (act(arguments)) return 0;
  std::cerr << help;
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace example
