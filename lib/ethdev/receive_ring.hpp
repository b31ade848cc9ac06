#pragma once

#include "lib/ethdev/queue_context.hpp"
#include "lib/ethdev/receive_layout.hpp"

namespace barehca::ethdev {

/// The mbufs that a queue pair has as receives. They complete in the order posted.
class ReceiveRing : Immovable {
 public:
  /// `mbufs` counts every segment.
  ReceiveRing(const QueueContext& context, rte_mempool* pool, const ReceiveLayout& layout, u32 mbufs);

  /// In receives.
  [[nodiscard]] u32 depth() const noexcept { return depth_; }

  /// The mbufs of the oldest receive, and after them those of before_end() - 1 more.
  [[nodiscard]] rte_mbuf** oldest() noexcept { return mbufs_at(taken_); }
  [[nodiscard]] u32 before_end() const noexcept { return slots_from(taken_); }
  void take(u32 receives) noexcept { taken_ += receives; }

  /// Posts whole batches while there is room. Returns how many mbufs the pool then failed to give.
  u32 refill(QueuePair& qp) noexcept {
    while (depth_ - (posted_ - taken_) >= batch_) {
      const u32 count = std::min(batch_, slots_from(posted_));
      if (!post(qp, count)) return count * layout_.segments;
    }
    return 0;
  }

  /// Frees them all. The card must have let go.
  void empty() noexcept;

 private:
  [[nodiscard]] rte_mbuf** mbufs_at(u32 counter) noexcept {
    return &mbufs_[(counter & mask_) * layout_.segments];
  }
  [[nodiscard]] u32 slots_from(u32 counter) const noexcept { return mask_ + 1 - (counter & mask_); }

  bool post(QueuePair& qp, u32 count) noexcept;
  u32 post_plain(QueuePair& qp, rte_mbuf* const* mbufs, u32 count) noexcept;
  u32 post_lists(QueuePair& qp, rte_mbuf* const* mbufs, u32 count) const noexcept;

  const QueueContext context_;
  rte_mempool* const pool_;
  const ReceiveLayout layout_;
  const u32 depth_;
  const u32 batch_;
  const u32 mask_;
  bool is_plain_ = false;  // each receive is one mbuf, and one key serves for all
  u32 posted_ = 0;
  u32 taken_ = 0;
  std::vector<rte_mbuf*> mbufs_;
  std::array<Receive, batch_size> staged_;
};

}  // namespace barehca::ethdev
