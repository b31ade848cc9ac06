// Services named by IP address and port (InfiniBand specification volume 1, annex A11).
#pragma once

#include <barehca/connection_options.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::cm {

/// Stands at the start of a request's private data. The destination's port is in the service id.
struct IpHeader {
  static constexpr u32 size = 36;
  SocketAddress source;
  IpAddress destination;

  bool operator==(const IpHeader&) const = default;
};

/// Takes any bytes at all. Nothing if they are too few, or of an unknown version.
std::optional<IpHeader> parse_ip_header(std::string_view private_data);

/// The destination's family counts for both addresses.
std::string encode(const IpHeader& header);

u64 service_id_of(PortSpace space, Transport transport, u16 port);

/// The `count`th of the ports that Linux too gives out by itself, going round.
u16 ephemeral_port(u64 count);
inline constexpr u32 ephemeral_ports = 28232;

/// Whether a listener on `listened` takes what is meant for `address`.
bool covers(const IpAddress& listened, const IpAddress& address);

}  // namespace barehca::cm
