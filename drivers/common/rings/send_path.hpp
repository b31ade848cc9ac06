// The functions that post to a send ring, made from a family's Format:
//
//   most_per_doorbell, takes_any_slice   constants
//   prepare(ring, first, count)          before that many WQEs are written
//   put_slice, put_inline                its data segments
//   head(opcode, segments, fenced)       what the card must be told of a WQE, as one word
//   head_at(ring, counter)               the same, of a WQE that was sealed
//   Cursor(ring, counter, opens_batch)   `wqe` is the slot; seal(head) gives it to the card; advance()
//                                        moves on; expect(head) adds that to every later seal()
//   ring(ring, first, count, head, result)
#pragma once

#include <algorithm>
#include <utility>

#include "drivers/common/rings/send_ring.hpp"

namespace barehca::common {

template <class Format, class Cpu, Transport transport, class Kind>
class Poster {
 public:
  static constexpr detail::Entry<detail::SendQueue, Kind> entry() {
    return {Cpu::template run<one, Queue*, const Kind*>,
            Cpu::template run<burst, Queue*, const Kind*, std::size_t>};
  }

 private:
  using Queue = detail::SendQueue;

  static constexpr u64 plain_head() {
    return Format::head(Plain<Kind>::opcode, Plain<Kind>::segments, false);
  }

  /// Into the free slot at `counter`. Unless it is refused, `head` describes it.
  [[gnu::always_inline]] static Refusal put(SendRing& ring, u64 counter, bool opens_batch,
                                            const Request& request, u64& head) noexcept {
    u64 bytes = 0;
    if (const Refusal why = vet<transport>(ring, request, bytes); why != Refusal::none) [[unlikely]]
      return why;
    typename Format::Cursor cursor{ring, counter, opens_batch};
    ring.ids[counter & ring.mask] = request.id;
    const u64 segments = put_general<Format, transport>(ring, cursor.wqe, request, bytes);
    head = Format::head(opcode_for(request.operation, has(request.flags, Flags::with_immediate)), segments,
                        has(request.flags, Flags::fence));
    cursor.seal(head);
    return Refusal::none;
  }

  /// Writes requests for as long as they are plain, and returns how many. They do not cross the ring's end.
  [[gnu::always_inline]] static u64 put_run(SendRing& ring, u64 counter, bool opens_batch,
                                            const Kind* requests, u64 count) noexcept {
    typename Format::Cursor cursor{ring, counter, opens_batch};
    cursor.expect(plain_head());
    u64* const ids = ring.ids + (counter & ring.mask);
    return repeat_while(
        count, [&](u64 i) __attribute__((always_inline)) {
          if (!is_plain<Format>(ring, requests[i])) [[unlikely]]
            return false;
          put_plain<Format, Cpu::vector>(ring, cursor.wqe, requests[i]);
          ids[i] = requests[i].id;
          cursor.seal(0);
          cursor.advance();
          return true;
        });
  }

  /// With `inline_only`, the request is known to have no other flag but simple ones.
  template <bool inline_only>
  [[gnu::always_inline]] static Packed one_general(Queue* queue, const Kind* typed) noexcept {
    auto& ring = *static_cast<SendRing*>(queue);
    const u64 counter = ring.posted;
    if (counter == ring.limit) [[unlikely]]
      return refuse(ring, 0, Refusal::queue_full);
    Format::prepare(ring, counter, 1);
    u64 head = 0;
    Refusal why{};
    if constexpr (inline_only) {
      Request request = general(*typed);
      request.flags = (request.flags & Flags{simple_flags}) | Flags::inline_data;
      why = put(ring, counter, true, request, head);
    } else {
      why = put(ring, counter, true, general(*typed), head);
    }
    if (why != Refusal::none) [[unlikely]]
      return refuse(ring, 0, why);
    return Format::ring(ring, counter, 1, head, packed(1));
  }

  [[gnu::always_inline]] static Packed one(Queue* queue, const Kind* request) noexcept {
    if constexpr (HasPlainForm<Kind>) {
      auto& ring = *static_cast<SendRing*>(queue);
      const u64 counter = ring.posted;
      if (is_plain<Format>(ring, *request) && counter != ring.limit) [[likely]] {
        Format::prepare(ring, counter, 1);
        typename Format::Cursor cursor{ring, counter, true};
        ring.ids[counter & ring.mask] = request->id;
        put_plain<Format, false>(ring, cursor.wqe, *request);
        cursor.seal(plain_head());
        return Format::ring(ring, counter, 1, plain_head(), packed(1));
      }
      if constexpr (!std::is_same_v<Kind, Read>) {
        if (value_of(request->flags) - value_of(Flags::inline_data) <= simple_flags) {
          return Cpu::template run<one_general<true>>(queue, request);
        }
      }
      return Cpu::template run<one_general<false>>(queue, request);
    } else {
      return one_general<false>(queue, request);
    }
  }

  /// Fills a batch of `count` free slots, of which `done` are written already. Stops at a refusal.
  [[gnu::always_inline]] static Refusal put_batch(SendRing& ring, const Kind* requests, u64 count,
                                                  u64& done) noexcept {
    const u64 first = ring.posted;
    while (done < count) {
      if constexpr (HasPlainForm<Kind>) {
        if (is_plain<Format>(ring, requests[done])) {
          const u64 before_end = ring.mask + 1 - ((first + done) & ring.mask);
          done += put_run(ring, first + done, done == 0, requests + done, std::min(count - done, before_end));
          continue;
        }
      }
      u64 head = 0;
      const Refusal why = put(ring, first + done, done == 0, general(requests[done]), head);
      if (why != Refusal::none) return why;
      ++done;
    }
    return Refusal::none;
  }

  /// Any burst. If `done` is not zero, all of it was prepared for, and that many are written.
  [[gnu::always_inline]] static Packed any_burst(Queue* queue, const Kind* requests, std::size_t count,
                                                 u64 done) noexcept {
    auto& ring = *static_cast<SendRing*>(queue);
    for (u64 total = 0; total < count; total += std::exchange(done, 0)) {
      const u64 first = ring.posted;
      const u64 batch = std::min({count - total, ring.room(), Format::most_per_doorbell});
      if (batch == 0) return refuse(ring, total, Refusal::queue_full);
      if (done == 0) Format::prepare(ring, first, batch);
      const Refusal why = put_batch(ring, requests + total, batch, done);
      if (done > 0) Format::ring(ring, first, done, Format::head_at(ring, first), {});
      if (why != Refusal::none) return refuse(ring, total + done, why);
    }
    return packed(count);
  }

  /// The usual burst is plain, takes one doorbell, and fits before the ring's end.
  [[gnu::always_inline]] static Packed burst(Queue* queue, const Kind* requests, std::size_t count) noexcept {
    u64 done = 0;
    if constexpr (HasPlainForm<Kind>) {
      auto& ring = *static_cast<SendRing*>(queue);
      if (count - 1 < Format::most_per_doorbell && count <= ring.room() &&
          (ring.posted & ring.mask) + count - 1 <= ring.mask) [[likely]] {
        Format::prepare(ring, ring.posted, count);
        done = put_run(ring, ring.posted, true, requests, count);
        if (done == count) [[likely]]
          return Format::ring(ring, ring.posted, count, plain_head(), packed(count));
      }
    }
    return Cpu::template run<any_burst>(queue, requests, count, done);
  }
};

template <class Format, class Cpu, Transport transport>
inline constexpr detail::SendPath open_send_path = make_send_path([]<class Kind>() {
  if constexpr (!carries<Kind>(transport)) {
    return refusing<detail::SendQueue, SendRing, Kind, Refusal::invalid>;
  } else {
    // A type of request that UC carries is the same on RC, so they share the code.
    constexpr bool as_rc = transport == Transport::uc && !std::is_same_v<Kind, Request>;
    return Poster < Format, Cpu, as_rc ? Transport::rc : transport, Kind > ::entry();
  }
});

template <class Format>
const detail::SendPath* send_path(Transport transport, bool vector) {
  const auto on = [&]<class Cpu>(Cpu) {
    if (transport == Transport::rc) return &open_send_path<Format, Cpu, Transport::rc>;
    return transport == Transport::uc ? &open_send_path<Format, Cpu, Transport::uc>
                                      : &open_send_path<Format, Cpu, Transport::ud>;
  };
  return vector ? on(Vector{}) : on(Scalar{});
}

}  // namespace barehca::common
