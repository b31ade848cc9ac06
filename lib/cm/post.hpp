#pragma once

#include <barehca/connection.hpp>

#include "lib/agent/service.hpp"
#include "lib/cm/messages.hpp"

namespace barehca::cm {

using agent::Route;

/// What all of a device's connections share: the way out, the time and the counts.
struct Post {
  /// It is lost, as it might be on the way, if the port is not active or there is no memory to queue it.
  void send(const Mad& packet, const Route& route) const try {
    if (!card_failed && mads.status(route.port).info.state == PortState::active) mads.send(packet, route);
  } catch (const std::bad_alloc&) {
    mads.count_dropped();
  }

  /// For a message that belongs to no connection.
  void answer(const Message& message, const Route& sender, const Body& body) const {
    send(encode({.transaction = message.transaction,
                 .sender_id = message.receiver_id,
                 .receiver_id = message.sender_id,
                 .body = body}),
         sender);
  }

  agent::MadService& mads;
  const DeviceInfo& device;
  const std::function<Instant()> now;
  ConnectionCounters counters{};
  bool card_failed = false;
};

}  // namespace barehca::cm
