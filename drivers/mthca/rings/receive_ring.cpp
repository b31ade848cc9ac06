#include "drivers/mthca/rings/receive_ring.hpp"

#include "drivers/common/instruction_set.hpp"
#include "drivers/common/requests.hpp"

namespace barehca::mthca {
namespace {

using common::refuse;
using common::segment_bytes;
using detail::ReceiveQueue;
using layout::Control;

/// Until a ring has held a longer list, every WQE's second entry is still an end mark.
enum class Lists : u8 { single, any };

template <class Cpu, Lists lists>
const detail::ReceivePath* path();

template <class Cpu, class Kind>
[[gnu::always_inline]] inline Posted post_general(ReceiveQueue* queue, const Kind* requests,
                                                  std::size_t count) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  if constexpr (std::is_same_v<Kind, ScatterReceive>) ring.path = path<Cpu, Lists::any>();
  const u64 first = ring.posted;
  const u64 fitting = std::min<u64>(count, ring.room());
  Refusal why = Refusal::none;
  u64 done = 0;
  for (; done < fitting; ++done) {
    why = common::put_scatter_list(ring.wqe(first + done) + Control::size, common::general(requests[done]),
                                   ring.scatter);
    if (why != Refusal::none) break;
    ring.ids[(first + done) & ring.mask] = requests[done].id;
  }
  ring.publish(first + done);
  if (done == count) return {static_cast<u32>(done), Refusal::none};
  return refuse(ring, done, why == Refusal::none ? Refusal::queue_full : why);
}

template <bool vector, Lists lists>
[[gnu::always_inline]] inline void put_plain(u8* __restrict wqe, const Receive& request) noexcept {
  common::put_data<vector>(wqe + Control::size, request.into);
  if constexpr (lists == Lists::any) common::put_end_of_list(wqe + Control::size + segment_bytes);
}

template <class Cpu, Lists lists>
[[gnu::always_inline]] inline Posted post_one(ReceiveQueue* queue, const Receive* request) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  if (!common::fits_one_segment(request->into) || ring.is_full()) [[unlikely]] {
    return Cpu::template run<post_general<Cpu, Receive>>(queue, request, std::size_t{1});
  }
  const u64 counter = ring.posted;
  u8* const wqe = ring.wqe(counter);
  ring.ids[counter & ring.mask] = request->id;
  put_plain<false, lists>(wqe, *request);
  ring.publish(counter + 1);
  return {1, Refusal::none};
}

/// Writes requests that do not cross the ring's end. False if one is not plain.
template <bool vector, Lists lists>
[[gnu::always_inline]] inline bool put_plain_run(ReceiveRing& ring, u64 slot, const Receive* requests,
                                                 u64 count) noexcept {
  const u64 stride = u64{1} << ring.stride_shift;
  u8* wqe = ring.slots + slot * stride;
  u64* const ids = ring.ids + slot;
  const auto put = [&](u64 i) __attribute__((always_inline)) {
    if (!common::fits_one_segment(requests[i].into)) [[unlikely]]
      return false;
    put_plain<vector, lists>(wqe, requests[i]);
    ids[i] = requests[i].id;
    wqe += stride;
    return true;
  };
  return common::repeat_while(count, put) == count;
}

template <class Cpu, Lists lists>
[[gnu::always_inline]] inline Posted post_burst(ReceiveQueue* queue, const Receive* requests,
                                                std::size_t count) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  const u64 slot = ring.posted & ring.mask;
  const u64 before_end = std::min<u64>(count, ring.mask + 1 - slot);
  if (count <= ring.room() && put_plain_run<Cpu::vector, lists>(ring, slot, requests, before_end) &&
      (before_end == count ||
       put_plain_run<Cpu::vector, lists>(ring, 0, requests + before_end, count - before_end))) [[likely]] {
    ring.publish(ring.posted + count);
    return {static_cast<u32>(count), Refusal::none};
  }
  return Cpu::template run<post_general<Cpu, Receive>>(queue, requests, count);
}

template <class Cpu>
[[gnu::always_inline]] inline Posted post_one_list(ReceiveQueue* queue,
                                                   const ScatterReceive* request) noexcept {
  return post_general<Cpu>(queue, request, 1);
}

template <class Cpu, Lists lists>
const detail::ReceivePath* path() {
  static constexpr detail::ReceivePath table{
      {Cpu::template run<post_one<Cpu, lists>, ReceiveQueue*, const Receive*>,
       Cpu::template run<post_burst<Cpu, lists>, ReceiveQueue*, const Receive*, std::size_t>},
      {Cpu::template run<post_one_list<Cpu>, ReceiveQueue*, const ScatterReceive*>,
       Cpu::template run<post_general<Cpu, ScatterReceive>, ReceiveQueue*, const ScatterReceive*,
                         std::size_t>}};
  return &table;
}

template <Refusal why>
constexpr detail::ReceivePath refusing_path{common::refusing<ReceiveQueue, ReceiveRing, Receive, why>,
                                            common::refusing<ReceiveQueue, ReceiveRing, ScatterReceive, why>};

}  // namespace

const detail::ReceivePath* receive_path(bool vector) {
  return vector ? path<common::Vector, Lists::single>() : path<common::Scalar, Lists::single>();
}

const detail::ReceivePath* closed_receive_path() { return &refusing_path<Refusal::wrong_state>; }
const detail::ReceivePath* absent_receive_path() { return &refusing_path<Refusal::invalid>; }

void format_scatter_list(u8* wqe, u32 stride_shift) noexcept {
  for (u32 at = Control::size; at < 1U << stride_shift; at += segment_bytes)
    common::put_end_of_list(wqe + at);
}

// Every link gives the full size.
void ReceiveRing::format() noexcept {
  for (u64 slot = 0; slot <= mask; ++slot) {
    store_be<u64>(wqe(slot), (wqe(slot + 1) - slots + u64{offset}) << 32 | (1 + scatter));
    format_scatter_list(wqe(slot), stride_shift);
  }
}

}  // namespace barehca::mthca
