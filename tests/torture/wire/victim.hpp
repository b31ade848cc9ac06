// A server that gives its peer part of its memory, and a client that tries for more.
#pragma once

#include "tests/torture/wire/fixture.hpp"

namespace barehca::torture {

class Victim : public OnEveryCard {
 protected:
  static constexpr u32 mtu = 256;

  // The part that is given starts and ends inside pages, and its end splits an aligned word.
  static constexpr u32 given_at = 1000;
  static constexpr u32 given_bytes = conformance::page_bytes + 4;

  Victim();

  MemoryRegion give(ProtectionDomain& domain, Access access = conformance::every_remote_right,
                    std::optional<u64> address = {});

  /// Replaces both queue pairs, since a refusal ends a connection.
  void connect(Transport transport = Transport::rc, Access allow = conformance::every_remote_right);

  /// On the present connection.
  Status attempt(Operation operation, Remote at, u32 length);

  /// On a new connection, it succeeds.
  testing::AssertionResult reaches(Operation operation, Remote at, u32 length = sizeof(u64));

  /// On a new connection, it fails, the server hears of it, and no byte moves in either direction.
  testing::AssertionResult is_refused(Operation operation, Remote at, u32 length = sizeof(u64));

  /// The same for every operation.
  testing::AssertionResult is_out_of_reach(Remote at);

  /// Since the last connect().
  testing::AssertionResult nothing_moved();

  /// For the packet of the present connection that has this many before it.
  [[nodiscard]] wire::Headers forge(wire::PacketKind kind, u32 index = 0) const;

  alignas(conformance::page_bytes) std::array<u8, 2 * conformance::page_bytes> memory{};
  End client{bed.client};
  End server{bed.server};

 private:
  std::vector<u8> server_before_, client_before_;
};

inline constexpr std::array remote_operations{Operation::write, Operation::read, Operation::fetch_add,
                                              Operation::compare_swap};

}  // namespace barehca::torture
