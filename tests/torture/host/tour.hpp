// A run that opens a card, and makes, uses and closes every kind of object.
#pragma once

#include <barehca/connection.hpp>

#include "lib/management/channel.hpp"
#include "tests/torture/host/bench.hpp"

namespace barehca::torture {

inline constexpr Access all_rights = Access::remote_write | Access::remote_read | Access::remote_atomic;
inline constexpr QpSizes few{.send_depth = 4, .receive_depth = 4};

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

  /// Posts a request, and waits for it and for the receive that it may consume.
  template <class Request>
  void complete(QueuePair& queue, const Request& request, u32 completions = 1) {
    check(queue.post(request));
    while (completions-- > 0) check(held.cq.wait(patience));
  }

  /// Destroys every object, which closes the card.
  void close() {
    channel.reset();
    held = {};
  }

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
    Listener listener, directory;
    QueuePair caller, callee;
    Connection outgoing, incoming, lookup, looked_up;
  };

  Bench& bench;
  std::vector<u8> outbox = std::vector<u8>(256, 'x');
  std::vector<u8> inbox = std::vector<u8>(3 << 20);  // a large region is checked in another way
  Held held;
  std::optional<barehca_private::Channel> channel;
  char attempt = 0;
  std::string snapshot;  ///< What `barehca top` was sent.
};

}  // namespace barehca::torture
