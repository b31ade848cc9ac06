#include "drivers/mthca/paths.hpp"

#include "drivers/common/rings/receive_run.hpp"
#include "drivers/mthca/completion_format.hpp"
#include "drivers/mthca/send_format.hpp"

namespace barehca::mthca::tavor {
namespace {

using common::packed;
using detail::Packed;
using layout::control;
using layout::Control;
using layout::tavor::ReceiveDoorbell;
using Sends = SendFormat<Mode::tavor>;

constexpr u32 size_word = control.next_segments.offset;
constexpr u32 rung = control.next_rung.mask();

constexpr u64 receive_doorbell(u64 offset, u64 segments, u64 queue, u64 count) {
  return (offset | segments) << 32 | queue | count % ReceiveDoorbell::most;
}

/// Posts a burst in batches that one doorbell can count. `Queue::batch()` posts one.
template <class Queue>
struct InBatches {
  template <bool vector, class Kind>
  [[gnu::always_inline]] static Packed post(detail::ReceiveQueue* queue, const Kind* requests,
                                            std::size_t count) noexcept {
    auto& ring = *static_cast<typename Queue::Ring*>(queue);
    for (u64 total = 0; total < count;) {
      Refusal why = Refusal::none;
      total += Queue::template batch<vector>(ring, requests + total,
                                             std::min<u64>(count - total, ReceiveDoorbell::most), why);
      if (why != Refusal::none) [[unlikely]]
        return common::refuse(ring, total, why);
    }
    return packed(count);
  }
};

/// The links' addresses are fixed; posting gives the link into a WQE its size.
struct OwnQueue {
  using Ring = common::ReceiveRing;

  template <bool vector, class Kind>
  [[gnu::always_inline]] static u64 batch(Ring& ring, const Kind* requests, u64 count,
                                          Refusal& why) noexcept {
    const Ring shape = ring;  // a copy that the stores below cannot alias
    u8* const before_first = shape.wqe(shape.posted - 1);
    u8* previous = before_first;
    u64 done = 0;
    for (const u64 fitting = std::min(count, shape.room()); done < fitting; ++done) {
      u8* const wqe = shape.wqe(shape.posted + done);
      u8* end = wqe + Control::size;
      why = common::put_scatter_list(end, common::general(requests[done]), shape.scatter);
      const u64 segments = static_cast<u64>(end - wqe) / common::segment_bytes;
      if (why != Refusal::none) [[unlikely]]
        break;
      shape.ids[(shape.posted + done) & shape.mask] = requests[done].id;
      store_be<u32>(wqe + size_word, rung);
      barrier<Order::body_before_link>();
      store_be<u32>(std::exchange(previous, wqe) + size_word, static_cast<u32>(rung | segments));
    }
    if (done < count && why == Refusal::none) why = Refusal::queue_full;
    if (done == 0) return 0;
    ring.posted = shape.posted + done;
    ring.doorbell.ring<u64>(receive_doorbell((shape.posted & shape.mask) << shape.stride_shift,
                                             control.next_segments.read(before_first), shape.doorbell_qpn,
                                             done));
    return done;
  }
};

/// Receives of one slice each, for one doorbell. Anything else goes the general way.
template <class Cpu>
struct PlainReceives {
  static constexpr u32 segments = 2;
  static constexpr auto general = common::receive_entry<InBatches<OwnQueue>, Cpu, Receive>;

  [[gnu::always_inline]] static void link_onwards(u8* list) noexcept {
    store_be<u32>(list - Control::size + size_word, rung | segments);
  }

  /// The card can reach none of the new WQEs until the link into the first is written.
  [[gnu::always_inline]] static Packed hand_over(common::ReceiveRing& ring, u8* last, u64 count) noexcept {
    const u64 first = ring.posted;
    u8* const before_first = ring.wqe(first - 1);
    const u64 offset = (first & ring.mask) * ring.stride;
    ring.posted = first + count;
    store_be<u32>(last + size_word, rung);
    barrier<Order::body_before_link>();
    store_be<u32>(before_first + size_word, rung | segments);
    return ring.doorbell.ring<u64>(receive_doorbell(offset, segments, ring.doorbell_qpn, count),
                                   packed(count));
  }

  [[gnu::always_inline]] static Packed one(detail::ReceiveQueue* queue, const Receive* request) noexcept {
    auto& ring = *static_cast<common::ReceiveRing*>(queue);
    const Receive copy = *request;  // which the stores below cannot alias
    if (!common::fits_one_segment(copy.into) || ring.posted == ring.limit) [[unlikely]]
      return general.one(queue, request);
    u8* const wqe = ring.wqe(ring.posted);
    ring.ids[ring.posted & ring.mask] = copy.id;
    common::put_data(wqe + Control::size, copy.into);
    return hand_over(ring, wqe, 1);
  }

  [[gnu::always_inline]] static Packed burst(detail::ReceiveQueue* queue, const Receive* requests,
                                             std::size_t count) noexcept {
    auto& ring = *static_cast<common::ReceiveRing*>(queue);
    if (count - 1 < ReceiveDoorbell::most &&
        common::put_receives<Cpu::vector, link_onwards>(ring, requests, count)) [[likely]]
      return hand_over(ring, ring.wqe(ring.posted + count - 1), count);
    return general.burst(queue, requests, count);
  }

  static constexpr detail::ReceivePath path{
      {Cpu::template run<one, detail::ReceiveQueue*, const Receive*>,
       Cpu::template run<burst, detail::ReceiveQueue*, const Receive*, std::size_t>},
      common::receive_entry<InBatches<OwnQueue>, Cpu, ScatterReceive>};
};

struct SharedQueue {
  using Ring = common::SharedRing;

  template <bool vector, class Kind>
  [[gnu::always_inline]] static u64 batch(Ring& ring, const Kind* requests, u64 count,
                                          Refusal& why) noexcept {
    const Ring shape = ring;  // a copy that the stores below cannot alias
    u32 last = shape.last_posted;
    u64 done = 0;
    for (; done < count; ++done) {
      why = shape.put(shape.posted + done, requests[done]);
      if (why != Refusal::none) [[unlikely]]
        break;
      const u32 slot = shape.slot_at(shape.posted + done);
      store_be<u32>(shape.wqe(slot) + size_word, 0);
      barrier<Order::body_before_link>();
      store_be<u32>(shape.wqe(std::exchange(last, slot)) + size_word, rung);
    }
    if (done == 0) return 0;
    ring.posted += done;
    ring.last_posted = last;
    ring.doorbell.ring<u64>(
        receive_doorbell(shape.slot_at(shape.posted) * shape.stride, 0, shape.doorbell_srqn, done));
    return done;
  }
};

/// Receives of one slice each, for one doorbell. Anything else goes the general way.
template <class Cpu>
struct PlainSharedReceives {
  static constexpr auto general = common::receive_entry<InBatches<SharedQueue>, Cpu, Receive>;

  /// The card can reach none of the new WQEs until the one before them is marked as rung.
  [[gnu::always_inline]] static Packed hand_over(common::SharedRing& ring, u64 first, u64 last,
                                                 u64 count) noexcept {
    const u64 offset = first * ring.stride;
    ring.posted += count;
    u8* const before_first = ring.wqe(std::exchange(ring.last_posted, static_cast<u32>(last)));
    barrier<Order::body_before_link>();
    store_be<u32>(before_first + size_word, rung);
    return ring.doorbell.ring<u64>(receive_doorbell(offset, 0, ring.doorbell_srqn, count), packed(count));
  }

  [[gnu::always_inline]] static Packed one(detail::ReceiveQueue* queue, const Receive* request) noexcept {
    auto& ring = *static_cast<common::SharedRing*>(queue);
    if (!ring.takes_plainly(*request)) [[unlikely]]
      return general.burst(queue, request, 1);
    const u64 slot = ring.slot_at(ring.posted);
    u8* const wqe = ring.wqe(slot);
    store_be<u32>(wqe + size_word, 0);
    ring.put_plain<false>(slot, wqe, *request);
    return hand_over(ring, slot, slot, 1);
  }

  [[gnu::always_inline]] static Packed burst(detail::ReceiveQueue* queue, const Receive* requests,
                                             std::size_t count) noexcept {
    auto& ring = *static_cast<common::SharedRing*>(queue);
    const u64 done = ring.put_plain_run<Cpu::vector>(requests, std::min<u64>(count, ReceiveDoorbell::most),
                                                     [](u8* wqe) { store_be<u32>(wqe + size_word, rung); });
    if (done > 0) {
      const u64 last = ring.slot_at(ring.posted + done - 1);
      store_be<u32>(ring.wqe(last) + size_word, 0);
      hand_over(ring, ring.slot_at(ring.posted), last, done);
    }
    if (done == count) [[likely]]
      return packed(count);
    return Packed{value_of(general.burst(queue, requests + done, count - done)) + done};
  }

  static constexpr detail::ReceivePath path{
      {Cpu::template run<one, detail::ReceiveQueue*, const Receive*>,
       Cpu::template run<burst, detail::ReceiveQueue*, const Receive*, std::size_t>},
      common::receive_entry<InBatches<SharedQueue>, Cpu, ScatterReceive>};
};

}  // namespace

const detail::SendPath* send_path(Transport transport, bool vector) {
  return common::send_path<Sends>(transport, vector);
}

void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept {
  Sends::put_packet(ring, packet, on_vl15);
}

common::CompletionPath completion_path(bool vector) {
  return common::Poller<CompletionFormat<Mode::tavor>>::path(vector);
}
const detail::ReceivePath* receive_path(bool vector) {
  return vector ? &PlainReceives<common::Vector>::path : &PlainReceives<common::Scalar>::path;
}
const detail::ReceivePath* shared_path(bool vector) {
  return vector ? &PlainSharedReceives<common::Vector>::path : &PlainSharedReceives<common::Scalar>::path;
}

void format(common::SendRing& ring) noexcept {
  Sends::start(ring);
  for (u64 slot = 0; slot <= ring.mask; ++slot) store<u64>(ring.wqe(slot), 0);
}

void format(common::ReceiveRing& ring) noexcept {
  ring.lists = ring.slots + Control::size;
  for (u64 slot = 0; ring.depth > 0 && slot <= ring.mask; ++slot) {
    store_be<u64>(ring.wqe(slot),
                  static_cast<u64>((ring.wqe(slot + 1) - ring.slots) | layout::receive_link_bit) << 32);
  }
}

}  // namespace barehca::mthca::tavor
