// What a program tells the connection manager.
#pragma once

#include <barehca/export.h>

#include <barehca/subnet.hpp>
#include <string>
#include <string_view>

namespace barehca {

/// An IP address and port, as a connect request of Linux's rdma_cm carries them.
struct BHCA_API SocketAddress {
  IpAddress ip;  ///< For a listener, :: is any address, and 0.0.0.0 any of IPv4.
  std::uint16_t port = 0;

  /// "10.0.0.2:7471", "[fd00::2]:7471", or ":7471" for any address. Throws an Error that names what is wrong.
  static SocketAddress parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  bool operator==(const SocketAddress&) const = default;
};

/// Each has its own ports. The values are rdma_cm's; `usual` is udp for UD and tcp otherwise.
enum class PortSpace : std::uint16_t { usual = 0, ipoib = 0x0002, tcp = 0x0106, udp = 0x0111, ib = 0x013f };

/// Give `address` or `service_id`. A listener hears all of the device's ports.
struct ListenOptions {
  std::optional<SocketAddress> address;  ///< Port 0 takes a free one.
  PortSpace port_space = PortSpace::usual;
  std::optional<std::uint64_t> service_id;
  Transport transport = Transport::rc;  ///< UD answers service lookups.

  /// Requests that may wait for next_event(), at most 4096. Others are dropped, and their senders try again.
  std::uint32_t backlog = 128;
};

/// What to connect to: `address`, or `gid` and `service_id`.
struct Target {
  std::optional<SocketAddress> address;
  PortSpace port_space = PortSpace::usual;
  std::optional<Gid> gid;  ///< Beside `address`, it takes the place of ARP.
  std::optional<std::uint64_t> service_id;
  std::optional<PathRecord> path;  ///< Takes the place of `gid`, and of asking the subnet administrator.

  /// What the peer is told beside `address`. Left out: the port's IP address, and a port of our choice.
  std::optional<SocketAddress> source;
};

/// One side's terms, for ConnectionManager::connect() and Connection::accept().
struct ConnectionOptions {
  std::string_view private_data;  ///< Any bytes. The room is from 56 to 216 of them; the manual has a table.

  /// Left out, each is the device's own limit for it. Both are lowered to what the peer allows.
  std::optional<std::uint32_t> initiator_depth;      ///< Reads and atomics that this side has in flight.
  std::optional<std::uint32_t> responder_resources;  ///< Those that the peer may have in flight.

  std::optional<std::uint8_t> ack_timeout;  ///< Left out: from the path's packet lifetime.
  std::uint8_t min_rnr_timer = 12;
  std::uint8_t rnr_retry_count = 7;  ///< How often the peer sends again when this side has no receive posted.

  // The side that connects chooses these for both.
  std::uint8_t retry_count = 7;
  Timeout message_timeout = std::chrono::seconds{1};  ///< For the answer to each of the managers' messages.
  std::uint8_t message_retries = 15;                  ///< 0 to 15.
};

/// Stands for a queue pair that the program moves through its states itself.
struct QpDescription {
  Transport transport = Transport::rc;
  Qpn number{};
  bool uses_srq = false;
  std::uint32_t qkey = 0;  ///< UD.

  // For connect(). A request names its own port and partition, and Target::path its partition.
  std::uint8_t port = 1;
  std::uint16_t pkey_index = 0;
};

}  // namespace barehca
