#pragma once

#include <barehca/device.hpp>

#include "lib/ipoib/arp.hpp"
#include "lib/subnet/local_port.hpp"
#include "lib/verbs/progress_loop.hpp"

namespace barehca::subnet {

/// The UD queue pair by which a port sends and receives ARP. It drops all other IP over InfiniBand.
class ArpChannel : Immovable {
 public:
  /// `back` is the way to the sender.
  using Receiver = std::function<void(const ipoib::Arp& packet, const Address& back)>;

  explicit ArpChannel(const LocalPort& port);

  /// The broadcast group. Until there is one, nothing comes or goes.
  void use(const std::optional<Group>& group);
  [[nodiscard]] const std::optional<Group>& group() const { return group_; }

  [[nodiscard]] ipoib::LinkAddress address() const { return {qp_.number(), port_.gid()}; }

  /// Like any datagram, it may be lost.
  void send(const ipoib::Arp& packet, const Address& address, Qpn qpn);

  /// False if it stopped early, and should be called again.
  bool receive(const Receiver& receiver);

 private:
  static constexpr u32 depth = 32;

  void start(const Group& group);
  void take(const Completion& completion, const Receiver& receiver);
  void post_receive(u64 slot);

  const LocalPort& port_;
  const u32 slot_size_;
  std::vector<u8> buffers_;  // the receives' slots, then the sends'
  ProtectionDomain pd_;
  MemoryRegion region_;
  std::array<AddressHandle, depth> destinations_;
  CompletionQueue cq_;
  QueuePair qp_;
  const verbs::ProgressLoop::Watch watch_;

  std::optional<Group> group_;
  std::optional<Gid> attached_;
  u32 sends_posted_ = 0;
  u32 sends_finished_ = 0;
  bool must_poll_ = true;
  bool cannot_send_ = false;
};

}  // namespace barehca::subnet
