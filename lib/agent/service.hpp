// What the management agent offers to the managers above it.
#pragma once

#include <functional>

#include "lib/base/clock.hpp"
#include "lib/wire/mad_attributes.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::agent {

namespace mad = wire::mad;
using mad::Mad;

/// Where a packet goes. For one that has arrived, it is the way back.
struct Route {
  u8 port = 1;
  Lid lid = mad::permissive_lid;
  Qpn qpn{};
  u8 service_level = 0;
  u8 path_bits = 0;
  u16 pkey_index = 0;
  std::optional<wire::Grh> grh;
};

struct PortStatus {
  PortInfo info;
  u64 gid_prefix = 0;
  u64 manager_requests = 0;  ///< Subnet management requests that have come in over the cable.
  u64 manager_sets = 0;      ///< Those of them that were Sets, since the link last came up.
};

struct Patience {
  Duration timeout;  ///< For each attempt.
  u32 attempts;
};

/// For the thread that makes progress, which is also where the callbacks run.
class MadService {
 public:
  /// Returns false to have a Get or Set answered as unsupported, and anything else counted as dropped.
  using Handler = std::function<bool(const Mad& request, const Route& sender)>;

  /// Gets null if no response came.
  using Answer = std::function<void(const Mad* response)>;

  /// As last seen; it sends no command.
  [[nodiscard]] virtual PortStatus status(u8 port) const = 0;

  /// As last seen. Zero, which is no partition's, past the end of the table.
  [[nodiscard]] virtual u16 pkey(u8 port, u32 index) const = 0;

  /// Changes one bit of the port's capability mask. Safe from any thread.
  virtual void set_capability(u8 port, u32 bit, bool on) = 0;

  /// For a malformed or unwanted packet that a handler took. Safe from any thread.
  virtual void count_dropped() = 0;

  /// Hands `handler` the requests of a class that are not the firmware's to answer.
  virtual void serve(mad::Class management_class, Handler handler) = 0;

  /// Sends once. Like any datagram, it may be lost.
  virtual void send(const Mad& packet, const Route& route) = 0;

  /// Gives `packet` a transaction id and sends it until it is answered. A directed route of no hops goes
  /// to this card's firmware, and is answered before the call returns.
  virtual void request(Mad packet, const Route& route, Patience patience, Answer answer) = 0;

 protected:
  ~MadService() = default;
};

/// The next multiple of `period`. Timers whose periods divide each other then share their wake-ups.
inline Instant next_beat(Instant now, Duration period) {
  return now - now.time_since_epoch() % period + period;
}

}  // namespace barehca::agent
