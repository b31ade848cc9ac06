#pragma once

#include "lib/ethdev/counters.hpp"
#include "lib/ethdev/held_frames.hpp"
#include "lib/ethdev/receive_ring.hpp"

struct rte_eth_dev_data;

namespace barehca::ethdev {

/// The UD queue pair whose number is in the port's link address. It only receives.
class ReceiveQueue : Immovable {
 public:
  ReceiveQueue(const QueueContext& context, Counters<Received>& counters, rte_eth_dev_data& port,
               rte_mempool* pool, const ReceiveLayout& layout, u32 mbufs);

  /// Nothing arrives until tend() has a Q_Key.
  void start();

  /// Takes its receives back from the card, and frees their mbufs.
  void stop() noexcept;

  u16 receive(rte_mbuf** frames, u16 most) noexcept;

  /// For the link's thread. Opens the queue pair for this Q_Key, again if the card has stopped it.
  void tend(u32 qkey);

  [[nodiscard]] QueuePair& queue_pair() noexcept { return qp_; }
  [[nodiscard]] HeldFrames& held_frames() noexcept { return held_; }
  [[nodiscard]] const ReceiveLayout& layout() const noexcept { return layout_; }

 private:
  /// A datagram that is too long for its receive stops the queue pair, and a burst function cannot start it
  /// again. While it is `failed` it belongs to the link's thread.
  enum class Health : u8 { sound, failed, mended };

  [[nodiscard]] QueuePair make_queue_pair() const;
  void initialise();
  void mark_failed(Status status) noexcept;
  bool recover() noexcept;
  u32 release_held(rte_mbuf** frames, u32 most) noexcept;
  u32 deliver(std::span<const Completion> completions, rte_mbuf** frames) noexcept;
  template <bool broadcast>
  u32 take_plain(const Completion* completions, u32 most, rte_mbuf** frames) noexcept;
  rte_mbuf* take_any(const Completion& completion) noexcept;
  rte_mbuf* take_chain(u32 frame_size) noexcept;
  std::optional<Received> make_frame(rte_mbuf& mbuf, const Completion& completion,
                                     std::optional<ipoib::LinkAddress>& sender) const noexcept;
  void count(const rte_mbuf& frame) noexcept;

  const QueueContext context_;
  Counters<Received>& counters_;
  rte_eth_dev_data& port_;
  const ReceiveLayout layout_;
  const u64 rearm_data_;
  std::atomic<Health> health_ = Health::sound;
  std::optional<u32> qkey_;  // nothing while the queue pair is in init
  ReceiveRing ring_;
  CompletionQueue cq_;
  QueuePair qp_;
  HeldFrames held_;
};

}  // namespace barehca::ethdev
