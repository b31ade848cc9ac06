// A run that opens a card, and makes, uses and closes every kind of object.
#pragma once

#include <barehca/connection.hpp>

#include "tests/torture/host/bench.hpp"

namespace barehca::torture {

/// Everything that the run holds. Its steps allocate nothing themselves.
struct Tour {
  /// A step that failed can be taken again.
  struct Step {
    const char* name;
    void (*take)(Tour&);
  };

  static std::span<const Step> steps();

  explicit Tour(Bench& where) : bench{where} {}

  /// Throws what the first failing step does.
  void take_all_steps();

  /// Destroys every object, which closes the card.
  void close() { held = {}; }

  struct Held {
    Device device;
    ProtectionDomain pd;
    MemoryRegion source, target;
    CompletionQueue cq;
    SharedReceiveQueue srq;
    QueuePair client, server, unreliable, datagrams;
    AddressHandle address;
    Membership membership;
    ConnectionManager manager;
    Listener listener;
    QueuePair caller, callee;
    Connection outgoing, incoming;
  };

  Bench& bench;
  std::vector<u8> outbox = std::vector<u8>(256, 'x');
  std::vector<u8> inbox =
      std::vector<u8>(3 << 20);  // large regions are checked in another way than small ones
  Held held;
};

}  // namespace barehca::torture
