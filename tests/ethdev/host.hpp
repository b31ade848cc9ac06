// The other end of the link: an IPoIB interface on the native API, which shows a test each datagram as it is.
#pragma once

#include <barehca/device.hpp>
#include <functional>
#include <vector>

#include "lib/base/immovable.hpp"
#include "lib/ipoib/frame.hpp"

namespace barehca::ethdev::test {

using Packet = std::vector<u8>;

/// It only ends a hang, so it allows for a very busy machine.
inline constexpr std::chrono::seconds patience{120};

/// Throws, naming `what`, if it has not become true in time.
void wait_until(const char* what, const std::function<bool()>& ready);

/// Bytes that differ with their place and with the seed.
Packet pattern(std::size_t size, u32 seed = 0);

Packet operator+(Packet first, ConstBytes second);

/// With its IPoIB header.
Packet datagram(u16 type, ConstBytes payload);

class Host : Immovable {
 public:
  struct Arrival {
    Packet datagram;
    std::optional<Gid> group;  ///< Nothing for unicast.

    bool operator==(const Arrival&) const = default;
  };

  static constexpr u32 depth = 256;

  /// Waits until it is in the broadcast group.
  explicit Host(Device& device, u8 port = 1);

  [[nodiscard]] ipoib::LinkAddress address() const { return {qp_.number(), port_.gid()}; }
  [[nodiscard]] const Gid& broadcast_group() const { return broadcast_.gid; }
  [[nodiscard]] Lid lid() const { return lid_; }

  Group listen_to(const Gid& group);

  [[nodiscard]] Destination everyone() const { return everyone_; }
  [[nodiscard]] Destination way_to(const Group& group);
  [[nodiscard]] Destination way_to(const ipoib::LinkAddress& peer);

  /// Returns when the card has sent it.
  void send(const Destination& to, ConstBytes datagram);

  /// Its own multicasts are left out.
  std::optional<Arrival> poll();
  Arrival receive();

 private:
  using Buffer = std::array<u8, grh_bytes + 4096>;

  void post_receive(u64 slot);

  Port port_;
  Lid lid_{};
  std::vector<Membership> memberships_;
  Group broadcast_;
  std::vector<Buffer> buffers_{depth + 1};  // the last is for sending
  ProtectionDomain domain_;
  MemoryRegion region_;
  std::vector<AddressHandle> addresses_;
  CompletionQueue send_cq_;
  CompletionQueue receive_cq_;
  QueuePair qp_;
  Destination everyone_;
};

}  // namespace barehca::ethdev::test
