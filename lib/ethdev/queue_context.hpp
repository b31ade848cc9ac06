#pragma once

#include <rte_mbuf.h>

#include <barehca/device.hpp>

#include "lib/ethdev/memory_map.hpp"
#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

/// Requests and completions are converted this many at a time.
inline constexpr u32 batch_size = 32;

/// Makes the card let go of all requests. If it refuses, the queue pair is destroyed, which cannot fail.
inline void take_back(QueuePair& qp) noexcept {
  try {
    if (qp) qp.modify({.state = QpState::reset});
  } catch (const std::exception&) {
    qp = {};
  }
}

/// What a port's queues have in common.
struct QueueContext {
  Device& device;
  ProtectionDomain& domain;
  MemoryMap& memory;
  Routes& routes;
  u8 card_port;

  /// Takes a queue pair from reset to init.
  void initialise(QueuePair& qp) const {
    qp.modify({.state = QpState::init, .port = card_port, .pkey_index = 0, .qkey = 0});
  }

  /// For shutting down: a program that never stopped its port may have freed the pool first.
  void free_if_alive(rte_mbuf* mbuf) const noexcept {
    if (memory.find(address_of(mbuf)).bytes != 0) rte_pktmbuf_free(mbuf);
  }
};

}  // namespace barehca::ethdev
