#pragma once

#include <map>

#include "lib/base/bytes.hpp"
#include "lib/cm/inbox.hpp"

namespace barehca::cm {

struct Listening {
  ConnectionId id{};
  u64 service_id = 0;
  std::optional<SocketAddress> address;
  Transport transport = Transport::rc;
  Inbox* inbox = nullptr;
  u32 backlog = 0;
  u32 waiting = 0;  ///< Requests that the program has not taken yet.
};

/// A device's listeners. Several may share a port if their IP addresses differ.
class Listeners {
 public:
  /// Throws if the service is taken. The options are checked already.
  Listening& add(ConnectionId id, Inbox& inbox, const ListenOptions& options);
  void remove(const Listening& listening) noexcept;

  /// Whether a request for this service starts its private data with IP addresses.
  [[nodiscard]] bool is_by_address(u64 service_id) const;

  /// Null if nobody listens.
  Listening* find(u64 service_id, const std::optional<IpAddress>& destination);

 private:
  [[nodiscard]] u16 free_port(const ListenOptions& options, u64 first_try) const;
  [[nodiscard]] bool collides(const Listening& wanted) const;

  std::multimap<u64, Listening> by_service_;
};

}  // namespace barehca::cm
