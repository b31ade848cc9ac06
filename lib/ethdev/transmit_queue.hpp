#pragma once

#include "lib/ethdev/counters.hpp"
#include "lib/ethdev/queue_context.hpp"
#include "lib/ethdev/recent_routes.hpp"

namespace barehca::ethdev {

/// A UD queue pair that only sends. It is not the one that receives, since another lcore may drive that.
class TransmitQueue : Immovable {
 public:
  static constexpr u32 most_segments = 11;

  /// What fits in a WQE of half the size, which costs a ConnectX's driver less.
  static constexpr u32 few_segments = 3;

  /// It takes chains of up to `segments` mbufs.
  TransmitQueue(const QueueContext& context, Counters<Sent>& counters, u32 depth, u32 segments);

  void start();

  /// Takes its requests back from the card, and frees their mbufs.
  void stop() noexcept;

  /// A frame that cannot be sent is freed and counted. It takes fewer than all only if the queue is full.
  u16 transmit(rte_mbuf** frames, u16 count) noexcept;

  /// Frees the mbufs that the card has finished with, and returns how many frames that was.
  u32 reclaim() noexcept;

  [[nodiscard]] u32 depth() const noexcept { return depth_; }

 private:
  /// For the IPoIB header where the mbuf cannot take it, and for a whole ARP or discovery packet.
  using Scratch = std::array<u8, 256>;
  class GatherList;
  struct Stager;

  /// The frames of one doorbell and one completion.
  struct Batch {
    std::size_t size;
    rte_mempool* pool;  ///< Null unless they can all go straight back to it.
  };

  [[nodiscard]] u32 slot_of(u64 counter) const noexcept { return static_cast<u32>(counter) & slot_mask_; }

  [[nodiscard]] QueuePair make_queue_pair() const;
  void add_batch(std::span<rte_mbuf* const> frames, u64 bytes, rte_mempool* pool) noexcept;
  std::span<rte_mbuf*> take_oldest_batch() noexcept;
  u32 stage_rest(Stager& stager, rte_mbuf* const* frames, u32 count, u32 most) noexcept;
  u32 send_in_place(rte_mbuf** frames, u32 most) noexcept;
  void post_staged(rte_mbuf** frames, u32 count, u64 bytes, rte_mempool* pool) noexcept;
  void send_gathered(rte_mbuf* frame) noexcept;
  std::optional<Sent> post_gathered(const rte_mbuf& frame) noexcept;
  std::optional<Sent> gather_payload(const rte_mbuf& frame, GatherList& list) const noexcept;

  const QueueContext context_;
  Counters<Sent>& counters_;
  const u32 depth_;
  const u32 segments_;
  const u32 slot_mask_;
  u64 posted_ = 0;
  u64 freed_ = 0;
  std::vector<rte_mbuf*> mbufs_;  // with room past the last slot, so that no batch wraps
  std::vector<Batch> batches_;    // each at its first slot
  std::vector<Scratch> scratch_;
  MemoryRegion scratch_region_;
  CompletionQueue cq_;
  QueuePair qp_;
  std::array<Datagram, batch_size> staged_;  // all with one key
  RecentRoutes recent_;
};

}  // namespace barehca::ethdev
