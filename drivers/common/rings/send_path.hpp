// The functions that post to a send ring, made from a family's Format:
//
//   most_per_doorbell, takes_any_slice, splits_inline   constants
//   prepare(ring, first, count)          before that many WQEs are sealed
//   put_slice, put_inline                its data segments
//   is_one_piece(at, bytes)              whether put_inline has its simplest case
//   head_at(ring, counter)               the Head of a WQE that was sealed
//   seal(ring, wqe, counter, opens_batch, head)   gives a written WQE to the card
//   Run(ring, counter, opens_batch, head)         the same for WQEs that are alike: `wqe` is the slot, seal()
//                                                 moves on from it, and end(ring, counter) comes last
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

  static constexpr bool has_plain_lists = std::is_same_v<Kind, Request> && transport != Transport::ud;

  static constexpr Head plain_head() { return {Plain<Kind>::opcode, Plain<Kind>::segments}; }

  /// Into the free slot at `counter`. Unless it is refused, `head` describes it.
  [[gnu::always_inline]] static Refusal put(SendRing& ring, u64 counter, bool opens_batch,
                                            const Request& request, Head& head) noexcept {
    u64 bytes = 0;
    if (const Refusal why = vet<transport>(ring, request, bytes); why != Refusal::none) [[unlikely]]
      return why;
    u8* const wqe = ring.wqe(counter);
    ring.ids[counter & ring.mask] = request.id;
    const u64 segments = put_general<Format, transport>(ring, wqe, request, bytes);
    head = {opcode_for(request.operation, has(request.flags, Flags::with_immediate)), segments,
            has(request.flags, Flags::fence)};
    Format::seal(ring, wqe, counter, opens_batch, head);
    return Refusal::none;
  }

  /// Writes requests for as long as they are plain, and returns how many. They do not cross the ring's end.
  [[gnu::always_inline]] static u64 put_run(SendRing& ring, u64 counter, bool opens_batch,
                                            const Kind* requests, u64 count) noexcept {
    typename Format::Run run{ring, counter, opens_batch, plain_head()};
    u64* const ids = ring.ids + (counter & ring.mask);
    const u64 done = repeat_while(
        count, [&](u64 i) __attribute__((always_inline)) {
          if (!is_plain<Format>(ring, requests[i])) [[unlikely]]
            return false;
          put_plain<Format, Cpu::vector>(ring, run.wqe, requests[i]);
          ids[i] = requests[i].id;
          run.seal();
          return true;
        });
    run.end(ring, counter + done);
    return done;
  }

  template <bool vector>
  [[gnu::always_inline]] static Head put_list(SendRing& ring, u64 counter, bool opens_batch,
                                              const Request& request) noexcept {
    u8* const wqe = ring.wqe(counter);
    ring.ids[counter & ring.mask] = request.id;
    const Head head = put_plain_list<Format, vector>(ring, wqe, request);
    Format::seal(ring, wqe, counter, opens_batch, head);
    return head;
  }

  /// Goes on with a batch for as long as its requests are plain lists, and returns how many are then done.
  [[gnu::always_inline]] static u64 put_lists(SendRing* ring, const Request* requests, u64 count,
                                              u64 done) noexcept {
    for (; done < count && is_plain_list<transport>(*ring, requests[done]); ++done)
      put_list<Cpu::vector>(*ring, ring->posted + done, done == 0, requests[done]);
    return done;
  }

  [[gnu::always_inline]] static Packed one_general(Queue* queue, const Kind* request) noexcept {
    auto& ring = *static_cast<SendRing*>(queue);
    const u64 counter = ring.posted;
    if (counter == ring.limit) [[unlikely]]
      return refuse(ring, 0, Refusal::queue_full);
    Format::prepare(ring, counter, 1);
    Head head{};
    if (const Refusal why = put(ring, counter, true, general(*request), head); why != Refusal::none)
        [[unlikely]]
      return refuse(ring, 0, why);
    return Format::ring(ring, counter, 1, head, packed(1));
  }

  /// Posts a request that has room and cannot be refused. `fill(wqe)` writes it, and returns its head.
  [[gnu::always_inline]] static Packed post_checked(SendRing& ring, const Kind& request, auto fill) noexcept {
    const u64 counter = ring.posted;
    const u64 slot = counter & ring.mask;
    u8* const wqe = ring.wqe(counter);
    const auto& head = fill(wqe);
    ring.ids[slot] = request.id;
    Format::template prepare<Plain<Kind>::segments>(ring, counter, 1);
    Format::seal(ring, wqe, counter, true, head);
    return Format::ring(ring, counter, 1, head, packed(1));
  }

  template <bool one_piece>
  [[gnu::always_inline]] static Packed one_inline(Queue* queue, const Kind* request) noexcept {
    auto& ring = *static_cast<SendRing*>(queue);
    if (!is_plain_inline(ring, *request) || ring.posted == ring.limit) [[unlikely]]
      return Cpu::template run<one_general>(queue, request);
    if constexpr (one_piece && Format::splits_inline) {
      if (!Format::is_one_piece(data_offset<Kind>, request->from.length))
        return Cpu::template run<one_inline<false>>(queue, request);
    }
    return post_checked(
        ring, *request, [&](u8 * wqe) __attribute__((always_inline)) {
          return Head{Plain<Kind>::opcode, put_plain_inline<Format>(ring, wqe, *request)};
        });
  }

  /// Each rarer case is a jump away, so that the commoner ones save no registers for it.
  [[gnu::always_inline]] static Packed one(Queue* queue, const Kind* request) noexcept {
    if constexpr (HasPlainForm<Kind>) {
      auto& ring = *static_cast<SendRing*>(queue);
      if (value_of(request->flags) <= simple_flags && ring.posted != ring.limit &&
          is_plain<Format>(ring, *request)) [[likely]] {
        return post_checked(
            ring, *request, [&](u8 * wqe) __attribute__((always_inline))->const Prepared& {
              put_plain<Format, false>(ring, wqe, *request);
              return ring.prepared[Plain<Kind>::index];
            });
      }
      if constexpr (std::is_same_v<Kind, Read>) {
        return Cpu::template run<one_general>(queue, request);
      } else {
        return Cpu::template run<one_inline<true>>(queue, request);
      }
    } else if constexpr (has_plain_lists) {
      auto& ring = *static_cast<SendRing*>(queue);
      if (!is_plain_list<transport>(ring, *request) || ring.posted == ring.limit)
        return Cpu::template run<one_general>(queue, request);
      Format::prepare(ring, ring.posted, 1);
      const Head head = put_list<false>(ring, ring.posted, true, *request);
      return Format::ring(ring, ring.posted, 1, head, packed(1));
    } else {
      return one_general(queue, request);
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
      } else if constexpr (has_plain_lists) {
        done = Cpu::template run<put_lists>(&ring, requests, count, done);
        if (done == count) break;
      }
      Head head{};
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
