#include "lib/ethdev/receive_ring.hpp"

#include "lib/base/tight_loops.hpp"

namespace barehca::ethdev {

ReceiveRing::ReceiveRing(const QueueContext& context, rte_mempool* pool, const ReceiveLayout& layout,
                         u32 mbufs)
    : context_{context},
      pool_{pool},
      layout_{layout},
      depth_{mbufs / layout.segments},
      batch_{std::clamp(depth_ / 4, 1U, batch_size)},
      mask_{std::bit_ceil(depth_) - 1},
      mbufs_((mask_ + 1) * layout.segments) {
  context.memory.add(pool);
  const Range range = context.memory.find(address_of(STAILQ_FIRST(&pool->mem_list)->addr));
  is_plain_ = layout.segments == 1;
  const rte_mempool_memhdr* chunk = nullptr;
  STAILQ_FOREACH(chunk, &pool->mem_list, next)
  is_plain_ &= range.pool == pool && range.holds(address_of(chunk->addr));
  staged_.fill({.into = {.length = layout.datagram_room(), .key = range.key}});
}

[[gnu::always_inline]] inline u32 ReceiveRing::post_plain(QueuePair& qp, rte_mbuf* const* mbufs,
                                                          u32 count) noexcept {
  const u64 offset = layout_.datagram_offset();
  using Pair [[gnu::vector_size(16)]] = u64;
  repeat_while(count / 2, [&](u64 i) {
    const Pair addresses = load<Pair>(static_cast<const void*>(mbufs + 2 * i)) + offset;
    staged_[2 * i].into.address = addresses[0];
    staged_[2 * i + 1].into.address = addresses[1];
    return true;
  });
  if (count % 2 != 0) staged_[count - 1].into.address = address_of(mbufs[count - 1]) + offset;
  return qp.post(std::span{staged_}.first(count)).count;
}

[[gnu::noinline]] u32 ReceiveRing::post_lists(QueuePair& qp, rte_mbuf* const* mbufs,
                                              u32 count) const noexcept {
  std::array<Slice, ReceiveLayout::most_segments> slices;
  for (u32 posted = 0; posted < count; ++posted) {
    for (u32 i = 0; i < layout_.segments; ++i) {
      const u64 mbuf = address_of(*mbufs++);
      const Key key = context_.memory.find(mbuf).key;
      slices[i] = i == 0 ? Slice{mbuf + layout_.datagram_offset(), layout_.datagram_room(), key}
                         : Slice{mbuf + layout_.frame_offset, layout_.data_room, key};
    }
    if (!qp.post(ScatterReceive{.into = slices.data(), .into_count = layout_.segments})) return posted;
  }
  return count;
}

bool ReceiveRing::post(QueuePair& qp, u32 count) noexcept {
  rte_mbuf** const mbufs = mbufs_at(posted_);
  auto** const objects = reinterpret_cast<void**>(mbufs);
  if (rte_mempool_get_bulk(pool_, objects, count * layout_.segments) != 0) return false;
  const u32 posted = is_plain_ ? post_plain(qp, mbufs, count) : post_lists(qp, mbufs, count);
  posted_ += posted;
  if (posted == count) [[likely]]
    return true;
  rte_mempool_put_bulk(pool_, objects + posted * layout_.segments, (count - posted) * layout_.segments);
  return false;
}

void ReceiveRing::empty() noexcept {
  for (; taken_ != posted_; ++taken_) {
    for (rte_mbuf* mbuf : std::span{oldest(), layout_.segments}) context_.free_if_alive(mbuf);
  }
  posted_ = taken_ = 0;
}

}  // namespace barehca::ethdev
