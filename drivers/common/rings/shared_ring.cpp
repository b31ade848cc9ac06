#include "drivers/common/rings/shared_ring.hpp"

namespace barehca::common {
namespace {

struct ThroughRecord {
  template <bool vector, class Kind>
  [[gnu::always_inline]] static Packed post(detail::ReceiveQueue* queue, const Kind* requests,
                                            std::size_t count) noexcept {
    auto& ring = *static_cast<SharedRing*>(queue);
    const SharedRing shape = ring;  // a copy that the stores below cannot alias
    u32 slot = shape.first_free;
    Refusal why = Refusal::none;
    u64 done = 0;
    for (; done < count; ++done) {
      why = shape.put<vector>(slot, requests[done]);
      if (why != Refusal::none) [[unlikely]]
        break;
    }
    const auto counter = static_cast<u16>(shape.posted + done);
    ring.first_free = slot;
    ring.posted = counter;
    barrier<Order::entries_before_record>();
    store_once<u16>(shape.record + sizeof(u16), big_endian(counter));
    return why == Refusal::none ? packed(done) : refuse(ring, done, why);
  }
};

}  // namespace

const detail::ReceivePath* shared_path(bool vector) { return receive_path_of<ThroughRecord>(vector); }

void SharedRing::format(u32 depth) noexcept {
  for (u32 slot = 0; slot <= depth; ++slot) {
    mark_ends(wqe(slot) + header_bytes, wqe(slot + 1));
    if (slot > 0) release(slot);
  }
  last_posted = depth;
}

}  // namespace barehca::common
