#include "drivers/mthca/rings/shared_ring.hpp"

#include <utility>

#include "drivers/common/instruction_set.hpp"
#include "drivers/common/requests.hpp"
#include "drivers/mthca/rings/receive_ring.hpp"

namespace barehca::mthca {
namespace {

using detail::ReceiveQueue;

template <bool vector, class Kind>
[[gnu::always_inline]] inline Refusal put_list(u8* to, const Kind& request, u32 scatter) noexcept {
  if constexpr (std::is_same_v<Kind, Receive>) {
    if (common::fits_one_segment(request.into)) [[likely]] {
      common::put_data<vector>(to, request.into);
      common::put_end_of_list(to + common::segment_bytes);
      return Refusal::none;
    }
  }
  return common::put_scatter_list(to, common::general(request), scatter);
}

template <bool vector, class Kind>
[[gnu::always_inline]] inline Posted post_burst(ReceiveQueue* queue, const Kind* requests,
                                                std::size_t count) noexcept {
  auto& ring = *static_cast<SharedRing*>(queue);
  const SharedRing shape = ring;  // a copy that the stores below cannot alias
  u32 slot = shape.first_free;
  Refusal why = Refusal::none;
  u64 done = 0;
  for (; done < count; ++done) {
    why = slot == shape.last_free
              ? Refusal::queue_full
              : put_list<vector>(shape.wqe(slot) + layout::Control::size, requests[done], shape.scatter);
    if (why != Refusal::none) break;
    shape.ids[slot] = requests[done].id;
    slot = std::exchange(shape.next[slot], SharedRing::in_use);
  }
  ring.first_free = slot;
  ring.posted = static_cast<u16>(shape.posted + done);
  barrier<Order::entries_before_record>();
  store_once<u32>(shape.record, big_endian(u32{ring.posted}));
  return why == Refusal::none ? Posted{static_cast<u32>(done), why} : common::refuse(ring, done, why);
}

template <class Kind>
[[gnu::always_inline]] inline Posted post_one(ReceiveQueue* queue, const Kind* request) noexcept {
  return post_burst<false>(queue, request, 1);
}

template <class Cpu, class Kind>
constexpr detail::Entry<ReceiveQueue, Kind> entry{
    Cpu::template run<post_one<Kind>, ReceiveQueue*, const Kind*>,
    Cpu::template run<post_burst<Cpu::vector, Kind>, ReceiveQueue*, const Kind*, std::size_t>};

template <class Cpu>
constexpr detail::ReceivePath path{entry<Cpu, Receive>, entry<Cpu, ScatterReceive>};

}  // namespace

const detail::ReceivePath* shared_path(bool vector) {
  return vector ? &path<common::Vector> : &path<common::Scalar>;
}

void SharedRing::format() noexcept {
  format_scatter_list(wqe(0), stride_shift);
  for (u32 slot = 1; slot <= mask; ++slot) {
    format_scatter_list(wqe(slot), stride_shift);
    release(slot);
  }
}

}  // namespace barehca::mthca
