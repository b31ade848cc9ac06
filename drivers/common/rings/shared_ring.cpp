#include "drivers/common/rings/shared_ring.hpp"

namespace barehca::common {
namespace {

[[gnu::always_inline]] inline void publish(SharedRing& ring, u64 counter) noexcept {
  u8* const low_half = ring.record + sizeof(u16);
  ring.posted = counter;
  barrier<Order::entries_before_record>();
  store_once<u16>(low_half, big_endian(static_cast<u16>(counter)));
}

struct ThroughRecord {
  template <bool vector, class Kind>
  [[gnu::always_inline]] static Packed post(detail::ReceiveQueue* queue, const Kind* requests,
                                            std::size_t count) noexcept {
    auto& ring = *static_cast<SharedRing*>(queue);
    const SharedRing shape = ring;  // a copy that the stores below cannot alias
    Refusal why = Refusal::none;
    u64 done = 0;
    for (; done < count; ++done) {
      why = shape.put(shape.posted + done, requests[done]);
      if (why != Refusal::none) [[unlikely]]
        break;
    }
    publish(ring, shape.posted + done);
    return why == Refusal::none ? packed(done) : refuse(ring, done, why);
  }
};

template <class Cpu>
[[gnu::always_inline]] inline Packed post_one(detail::ReceiveQueue* queue, const Receive* request) noexcept {
  auto& ring = *static_cast<SharedRing*>(queue);
  if (!ring.takes_plainly(*request)) [[unlikely]]
    return receive_entry<ThroughRecord, Cpu, Receive>.burst(queue, request, 1);
  const u64 counter = ring.posted;
  const u64 slot = ring.slot_at(counter);
  ring.put_plain<false>(slot, ring.wqe(slot), *request);
  publish(ring, counter + 1);
  return packed(1);
}

template <class Cpu>
[[gnu::always_inline]] inline Packed post_burst(detail::ReceiveQueue* queue, const Receive* requests,
                                                std::size_t count) noexcept {
  auto& ring = *static_cast<SharedRing*>(queue);
  const u64 done = ring.put_plain_run<Cpu::vector>(requests, count, [](u8*) {});
  publish(ring, ring.posted + done);
  if (done == count) [[likely]]
    return packed(count);
  const Packed rest = receive_entry<ThroughRecord, Cpu, Receive>.burst(queue, requests + done, count - done);
  return Packed{value_of(rest) + done};
}

template <class Cpu>
constexpr detail::ReceivePath path_through_record{
    {Cpu::template run<post_one<Cpu>, detail::ReceiveQueue*, const Receive*>,
     Cpu::template run<post_burst<Cpu>, detail::ReceiveQueue*, const Receive*, std::size_t>},
    receive_entry<ThroughRecord, Cpu, ScatterReceive>};

}  // namespace

const detail::ReceivePath* shared_path(bool vector) {
  return vector ? &path_through_record<Vector> : &path_through_record<Scalar>;
}

void SharedRing::format(u32 depth) noexcept {
  stride = u64{1} << stride_shift;
  put_end_of_list(reinterpret_cast<u8*>(&end_mark));
  for (u32 slot = 0; slot <= depth; ++slot) {
    mark_ends(wqe(slot) + header_bytes, wqe(slot + 1));
    if (slot > 0) release(slot);
  }
  last_posted = depth;
}

}  // namespace barehca::common
