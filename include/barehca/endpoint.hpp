#pragma once

#include <barehca/export.h>

#include <barehca/types.hpp>
#include <string>
#include <string_view>

namespace barehca {

/// All that a peer needs to connect to a queue pair, or to send it datagrams.
struct BHCA_API Endpoint {
  Transport transport = Transport::rc;
  Lid lid{};
  Gid gid{};
  Qpn qpn{};
  std::uint32_t psn = 0;  ///< The first that this side sends.
  std::uint32_t mtu = 0;
  std::uint32_t qkey = 0;
  std::uint32_t initiator_depth = 0;  ///< The most that this side can use.
  std::uint32_t responder_depth = 0;  ///< The most that this side can serve.

  /// One line of ASCII that starts with a format version. Every later release reads it.
  [[nodiscard]] std::string serialize() const;

  /// Ignores letter case and surrounding white space. Throws an Error that names what is wrong.
  static Endpoint parse(std::string_view text);

  bool operator==(const Endpoint&) const = default;
};

}  // namespace barehca
