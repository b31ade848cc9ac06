#include "drivers/common/rings/receive_ring.hpp"

#include "drivers/common/rings/receive_run.hpp"

namespace barehca::common {
namespace {

using detail::ReceiveQueue;

/// Until a ring has held a longer list, every WQE's second entry is still an end mark.
enum class Lists : u8 { single, any };

template <class Cpu, Lists lists>
const detail::ReceivePath* path();

template <class Cpu, class Kind>
[[gnu::always_inline]] inline Packed post_general(ReceiveQueue* queue, const Kind* requests,
                                                  std::size_t count) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  if (std::is_same_v<Kind, ScatterReceive> && ring.scatter > 1) ring.path = path<Cpu, Lists::any>();
  const u64 first = ring.posted;
  const u64 fitting = std::min<u64>(count, ring.room());
  Refusal why = Refusal::none;
  u64 done = 0;
  for (; done < fitting; ++done) {
    why = put_marked_list(ring.list(first + done), general(requests[done]), ring.scatter);
    if (why != Refusal::none) break;
    ring.ids[(first + done) & ring.mask] = requests[done].id;
  }
  ring.publish(first + done);
  if (done == count) return packed(done);
  return refuse(ring, done, why == Refusal::none ? Refusal::queue_full : why);
}

template <Lists lists>
[[gnu::always_inline]] inline void end_list(u8* list) noexcept {
  if constexpr (lists == Lists::any) put_end_of_list(list + segment_bytes);
}

template <class Cpu, Lists lists>
[[gnu::always_inline]] inline Packed post_one(ReceiveQueue* queue, const Receive* request) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  const u64 counter = ring.posted;
  const Receive copy = *request;  // which the stores below cannot alias
  if (!fits_one_segment(copy.into) || counter == ring.limit) [[unlikely]] {
    return Cpu::template run<post_general<Cpu, Receive>>(queue, request, std::size_t{1});
  }
  u8* const list = ring.list(counter);
  ring.ids[counter & ring.mask] = copy.id;
  put_plain_list<false, end_list<lists>>(list, copy);
  ring.publish(counter + 1);
  return packed(1);
}

template <class Cpu, Lists lists>
[[gnu::always_inline]] inline Packed post_burst(ReceiveQueue* queue, const Receive* requests,
                                                std::size_t count) noexcept {
  auto& ring = *static_cast<ReceiveRing*>(queue);
  if (put_receives<Cpu::vector, end_list<lists>>(ring, requests, count)) [[likely]] {
    ring.publish(ring.posted + count);
    return packed(count);
  }
  return Cpu::template run<post_general<Cpu, Receive>>(queue, requests, count);
}

template <class Cpu>
[[gnu::always_inline]] inline Packed post_one_list(ReceiveQueue* queue,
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

}  // namespace

const detail::ReceivePath* receive_path(bool vector) {
  return vector ? path<Vector, Lists::single>() : path<Scalar, Lists::single>();
}

void mark_ends(u8* list, const u8* end) noexcept {
  for (; list != end; list += segment_bytes) put_end_of_list(list);
}

}  // namespace barehca::common
