#include "drivers/mthca/rings/send_ring.hpp"

#include "drivers/common/instruction_set.hpp"
#include "drivers/mthca/rings/send_wqe.hpp"

namespace barehca::mthca {
namespace {

using common::refuse;
using detail::SendQueue;
using layout::send_doorbell;

constexpr u64 most_per_doorbell = send_doorbell.count.max();
constexpr Lid permissive_lid{0xffff};
constexpr u32 icrc_bytes = 4;

/// Hands `count` linked WQEs to the card. `link` is that of the first.
[[gnu::always_inline]] inline Posted ring_doorbell(SendRing& ring, u64 first, u64 count, u64 link,
                                                   Posted result) noexcept {
  // Opcode and size have the same places in a link and in the doorbell.
  constexpr u64 kept = send_doorbell.opcode.mask() | send_doorbell.segments.mask();
  const bool fenced = (link & control.next_fenced.mask()) != 0;
  const u64 value = (link & kept) | send_doorbell.fenced.place(fenced) | ring.doorbell_qpn |
                    send_doorbell.counter.place(static_cast<u16>(first)) |
                    send_doorbell.count.place(static_cast<u32>(count));
  ring.publish(first + count);
  return ring.doorbell.ring<u64>(value, result);
}

template <Transport transport, class Kind>
[[gnu::always_inline]] inline Posted post_one_general(SendQueue* queue, const Kind* request) noexcept {
  auto& ring = *static_cast<SendRing*>(queue);
  if (ring.is_full()) return refuse(ring, 0, Refusal::queue_full);
  const u64 counter = ring.posted;
  u64 link = 0;
  const Refusal why = put_general<transport>(ring, counter, common::general(*request), link);
  if (why != Refusal::none) return refuse(ring, 0, why);
  return ring_doorbell(ring, counter, 1, link, {1, Refusal::none});
}

template <class Cpu, Transport transport, class Kind>
[[gnu::always_inline]] inline Posted post_one(SendQueue* queue, const Kind* request) noexcept {
  auto& ring = *static_cast<SendRing*>(queue);
  if constexpr (HasPlainForm<Kind>) {
    if (is_plain(ring, *request) && !ring.is_full()) [[likely]] {
      const u64 counter = ring.posted;
      put_plain<false>(ring.wqe(counter), *request);
      link_wqe(ring, counter, request->id, Plain<Kind>::link);
      return ring_doorbell(ring, counter, 1, Plain<Kind>::link, {1, Refusal::none});
    }
    return Cpu::template run<post_one_general<transport, Kind>>(queue, request);
  } else {
    return post_one_general<transport>(queue, request);
  }
}

/// Writes requests for as long as they are plain, and returns how many. They do not cross the ring's end.
template <bool vector, class Kind>
[[gnu::always_inline]] inline u64 put_plain_run(SendRing& ring, u64 counter, const Kind* requests,
                                                u64 count) noexcept {
  const u64 slot = counter & ring.mask;
  const u64 stride = u64{1} << ring.stride_shift;
  u8* previous = ring.wqe(counter - 1);
  u8* wqe = ring.slots + slot * stride;
  u64* const ids = ring.ids + slot;
  u64 link = (slot * stride + ring.offset) << 32 | Plain<Kind>::link;
  const auto put = [&](u64 i) __attribute__((always_inline)) {
    if (!is_plain(ring, requests[i])) [[unlikely]]
      return false;
    put_plain<vector>(wqe, requests[i]);
    ids[i] = requests[i].id;
    put_link(previous, link);
    previous = wqe;
    wqe += stride;
    link += stride << 32;
    return true;
  };
  return common::repeat_while(count, put);
}

/// Posts at most one doorbell's worth.
template <class Cpu, Transport transport, class Kind>
[[gnu::always_inline]] inline Posted post_batch(SendQueue* queue, const Kind* requests, u64 count) noexcept {
  auto& ring = *static_cast<SendRing*>(queue);
  const u64 first = ring.posted;
  const u64 fitting = std::min(count, ring.room());
  Refusal why = fitting == count ? Refusal::none : Refusal::queue_full;
  u64 done = 0;
  while (done < fitting) {
    if constexpr (HasPlainForm<Kind>) {
      const u64 run = std::min(fitting - done, ring.mask + 1 - ((first + done) & ring.mask));
      const u64 plain = put_plain_run<Cpu::vector>(ring, first + done, requests + done, run);
      done += plain;
      if (plain == run) continue;
    }
    u64 link = 0;
    const Refusal refusal = put_general<transport>(ring, first + done, common::general(requests[done]), link);
    if (refusal != Refusal::none) {
      why = refusal;
      break;
    }
    ++done;
  }
  const Posted result = why == Refusal::none ? Posted{static_cast<u32>(done), why} : refuse(ring, done, why);
  return done == 0 ? result : ring_doorbell(ring, first, done, load_be<u64>(ring.wqe(first - 1)), result);
}

template <class Cpu, Transport transport, class Kind>
[[gnu::noinline]] Posted post_batches(SendQueue* queue, const Kind* requests, std::size_t count) noexcept {
  Posted total{0, Refusal::none};
  while (total && total.count < count) {
    const Posted batch = Cpu::template run<post_batch<Cpu, transport, Kind>>(
        queue, requests + total.count, std::min<u64>(count - total.count, most_per_doorbell));
    total = {total.count + batch.count, batch.why};
  }
  return total;
}

/// The usual burst is plain and fits before the ring's end. Any other starts again in post_batches():
/// the card reads no WQE past the record, so what was written here does no harm.
template <class Cpu, Transport transport, class Kind>
[[gnu::always_inline]] inline Posted post_burst(SendQueue* queue, const Kind* requests,
                                                std::size_t count) noexcept {
  if constexpr (HasPlainForm<Kind>) {
    auto& ring = *static_cast<SendRing*>(queue);
    const u64 first = ring.posted;
    const bool fits =
        count - 1 < most_per_doorbell && count <= ring.room() && (first & ring.mask) + count - 1 <= ring.mask;
    if (fits && put_plain_run<Cpu::vector>(ring, first, requests, count) == count) [[likely]] {
      return ring_doorbell(ring, first, count, Plain<Kind>::link, {static_cast<u32>(count), Refusal::none});
    }
  }
  return post_batches<Cpu, transport>(queue, requests, count);
}

template <class Cpu, Transport transport, class Kind>
constexpr detail::Entry<SendQueue, Kind> entry() {
  if constexpr (!common::carries<Kind>(transport)) {
    return common::refusing<SendQueue, SendRing, Kind, Refusal::invalid>;
  } else {
    // A type of request that UC carries is the same on RC, so they share the code.
    constexpr Transport as =
        transport == Transport::uc && !std::is_same_v<Kind, Request> ? Transport::rc : transport;
    return {Cpu::template run<post_one<Cpu, as, Kind>, SendQueue*, const Kind*>,
            Cpu::template run<post_burst<Cpu, as, Kind>, SendQueue*, const Kind*, std::size_t>};
  }
}

template <class Cpu, Transport transport>
constexpr detail::SendPath open_path = common::make_send_path([]<class Kind>() {
  return entry<Cpu, transport, Kind>();
});

template <class Cpu>
const detail::SendPath* path_for(Transport transport) {
  if (transport == Transport::rc) return &open_path<Cpu, Transport::rc>;
  return transport == Transport::uc ? &open_path<Cpu, Transport::uc> : &open_path<Cpu, Transport::ud>;
}

}  // namespace

const detail::SendPath* send_path(Transport transport, bool vector) {
  return vector ? path_for<common::Vector>(transport) : path_for<common::Scalar>(transport);
}

const detail::SendPath* closed_send_path() {
  static constexpr detail::SendPath path = common::make_send_path(
      []<class Kind>() { return common::refusing<SendQueue, SendRing, Kind, Refusal::wrong_state>; });
  return &path;
}

void SendRing::format() noexcept {
  for (u64 slot = 0; slot <= mask; ++slot)
    store_be<u64>(wqe(slot), (wqe(slot + 1) - slots + u64{offset}) << 32);
}

Posted SendRing::post_packet(const provider::RawPacket& packet, bool on_vl15) noexcept {
  using layout::raw_control;
  if (is_full()) return refuse(*this, 0, Refusal::queue_full);
  Image<layout::RawControl> head;
  head.set(raw_control.signalled, true)
      .set(raw_control.vl15, on_vl15)
      .set(raw_control.lid, packet.destination);
  head.set(raw_control.keep_source_lid, packet.destination == permissive_lid);
  head.set(raw_control.service_level, packet.service_level);

  u8* const slot = wqe(posted);
  store(slot + raw_control.signalled.offset, load<u64>(&head.bytes[raw_control.signalled.offset]));
  common::put_data(slot + segment_bytes, packet.headers);
  common::put_data(slot + 2 * segment_bytes, packet.payload);
  // The card puts the checksum where it finds this much inline data.
  common::put_inline_header(slot + 3 * segment_bytes, icrc_bytes);
  store<u32>(slot + 3 * segment_bytes + common::inline_header_bytes, 0);

  constexpr u64 link = link_for(WqeOpcode::send, 4);
  link_wqe(*this, posted, packet.id, link);
  return ring_doorbell(*this, posted, 1, link, {1, Refusal::none});
}

}  // namespace barehca::mthca
