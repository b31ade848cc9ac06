// A GID is written as an IPv6 address is.
#pragma once

#include <arpa/inet.h>

#include <barehca/types.hpp>
#include <string>

namespace barehca::verbs {

inline std::string gid_text(const Gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(AF_INET6, gid.data(), text.data(), text.size());
  return text.data();
}

inline std::optional<Gid> parse_gid(const std::string& text) {
  Gid gid{};
  if (text.find('\0') != std::string::npos || inet_pton(AF_INET6, text.c_str(), gid.data()) != 1) return {};
  return gid;
}

}  // namespace barehca::verbs
