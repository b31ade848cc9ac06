// The three kinds of socket address that librdmacm takes: IPv4, IPv6 and GID.
#pragma once

#include <barehca/connection_options.hpp>

#include "lib/compat/rdmacm/rdmacm.hpp"

namespace barehca::rdmacm {

struct Place {
  sa_family_t family = AF_INET;
  IpAddress ip = IpAddress::from_v4(INADDR_ANY);  ///< With AF_IB, the GID.
  std::uint16_t port = 0;

  /// Refuses null, and any other family.
  static Place of(const sockaddr* address);
  static Place of(const SocketAddress& address);

  [[nodiscard]] SocketAddress native() const { return {ip, port}; }

  /// A GID's port is written as the service id that it has in `space`.
  [[nodiscard]] sockaddr_storage stored(rdma_port_space space) const;

  [[nodiscard]] bool is_gid() const { return family == AF_IB; }
  [[nodiscard]] bool is_any() const { return ip.is_any(); }
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_multicast() const;

  /// The loopback address of this family, with this port.
  [[nodiscard]] Place loopback() const;

  bool operator==(const Place&) const = default;
};

socklen_t address_length(sa_family_t family);

constexpr std::uint64_t service_id(rdma_port_space space, std::uint16_t port) {
  return std::uint64_t{space} << 16 | port;
}

}  // namespace barehca::rdmacm
