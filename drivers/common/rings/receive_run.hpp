// Writes receives of one slice each into neighbouring WQEs.
#pragma once

#include "drivers/common/rings/receive_ring.hpp"
#include "drivers/common/rings/requests.hpp"

namespace barehca::common {

/// Checks a burst's slices with no branch for each. Lengths count as signed, as in fits_one_segment().
template <bool vector>
class Shortest {
 public:
  [[gnu::always_inline]] void note(const Slice& slice) noexcept {
    if constexpr (vector) {
      const auto words = load<Words>(&slice);
      least_ = words < least_ ? words : least_;
    } else {
      length_ = std::min(length_, static_cast<std::int32_t>(slice.length));
    }
  }

  [[nodiscard]] bool fits() const noexcept {
    return (vector ? least_[offsetof(Slice, length) / sizeof(u32)] : length_) > 0;
  }

 private:
  using Words [[gnu::vector_size(sizeof(Slice))]] = std::int32_t;

  Words least_{1, 1, 1, 1};
  std::int32_t length_ = 1;
};

template <bool vector, auto finish_wqe>
[[gnu::always_inline]] inline void put_plain_list(u8* __restrict list, const Receive& request) noexcept {
  put_data<vector>(list, request.into);
  finish_wqe(list);
}

/// They do not cross the ring's end. False if one is not plain.
template <bool vector, auto finish_wqe>
[[gnu::always_inline]] inline bool put_receive_run(ReceiveRing& ring, u64 slot, const Receive* requests,
                                                   u64 count) noexcept {
  const u64 stride = ring.stride;
  u8* list = ring.lists + slot * stride;
  u64* const ids = ring.ids + slot;
  Shortest<vector> shortest;
  repeat_while(
      count, [&](u64 i) __attribute__((always_inline)) {
        shortest.note(requests[i].into);
        put_plain_list<vector, finish_wqe>(list, requests[i]);
        ids[i] = requests[i].id;
        list += stride;
        make_opaque(list);
        return true;
      });
  return shortest.fits();
}

/// Fills the next `count` WQEs, and calls `finish_wqe` with the list of each. False if there is no room, or
/// a request is not plain: the card has not been told of them, so the caller can simply start again.
template <bool vector, auto finish_wqe>
[[gnu::always_inline]] inline bool put_receives(ReceiveRing& ring, const Receive* requests,
                                                u64 count) noexcept {
  const u64 slot = ring.posted & ring.mask;
  const u64 before_end = std::min<u64>(count, ring.mask + 1 - slot);
  return count <= ring.room() && put_receive_run<vector, finish_wqe>(ring, slot, requests, before_end) &&
         (before_end == count ||
          put_receive_run<vector, finish_wqe>(ring, 0, requests + before_end, count - before_end));
}

}  // namespace barehca::common
