// The functions that take from a completion ring, made from a family's Format:
//
//   entry_bytes                        the distance between entries
//   Kind(entry)                        one load that tells owner, direction and opcode
//   is_ready(kind, ring, counter)      whether the card has written the entry at `counter`
//   is_kind(ready_kind, entry, seen)   whether it is ready and of that Kind::in_any_lap(); see poll.h
//   ready_mark(ring, counter)          the mark's top bit once the card has written that entry
//   tail_bits                          those of an entry's last 8 bytes that tell its kind and its WQE
//   tail_step(ring)                    what they grow by from one WQE to the next
//   cqe                                its layout
//   qpn, bytes, immediate, wqe, syndrome, vendor_syndrome, put_source   its fields
//   slot_in(ring, wqe), slot_in_shared(ring, wqe)
//   receive_outcomes                   by opcode
//   hand_back(entry), publish(ring, consumed), move(to, from)
//   stands_for_more(ring, entry)       rewrites an error entry for the next request that it flushes
#pragma once

#include "drivers/common/rings/datagram_completion.hpp"
#include "drivers/common/rings/decode.hpp"

namespace barehca::common {

template <class Format>
class Poller {
 public:
  static CompletionPath path(bool vector) { return vector ? path_on<Vector>() : path_on<Scalar>(); }

  [[gnu::always_inline]] static u8* entry_at(const CompletionRing& ring, u32 counter) noexcept {
    return ring.entries + u64{counter & ring.mask} * Format::entry_bytes;
  }

 private:
  using Kind = typename Format::Kind;
  using Decode = Decoder<Format>;

  template <class Cpu>
  static CompletionPath path_on() {
    return {Cpu::template run<poll<Cpu>, detail::CompletionRing*, void*, std::size_t>,
            Cpu::template run<poll_one<Cpu>, detail::CompletionRing*, void*, const u8*, u32>, waiting, purge};
  }

  /// Has the inline part of a poll watch the entry at `counter`.
  [[gnu::always_inline]] static void watch(CompletionRing& ring, u32 counter) noexcept {
    ring.mark = entry_at(ring, counter) + mark_offset;
    ring.ready = Format::ready_mark(ring, counter);
  }

  [[gnu::always_inline]] static void move_on(CompletionRing& ring, u32 counter) noexcept {
    watch(ring, counter);
    Format::publish(ring, counter);
  }

  [[gnu::always_inline]] static u64 tail_of(const u8* entry) noexcept {
    return big_endian(load_once<u64>(entry + mark_offset + 1 - sizeof(u64))) & Format::tail_bits;
  }

  /// Takes up to `most` entries for one ring's oldest requests, one after the other, with no look-up and no
  /// branch on their kind. `fill(completion, id, entry)` decodes each. Returns how many.
  template <class Fill>
  [[gnu::always_inline]] static u64 take_each(WorkRing& ring, u8* entry, u32 qpn_word, u64 tail,
                                              Completion* out, u64 most, const Fill& fill) noexcept {
    const u64 slot = ring.finished() & ring.mask;
    const u64* const ids = ring.ids + slot;
    const u64 step = Format::tail_step(ring);
    most = std::min({most, ring.posted - ring.finished(), ring.lap_bit - slot});
    const u64 taken = repeat_while(
        most, [&](u64 i) __attribute__((always_inline)) {
          if (__builtin_expect(tail_of(entry) != tail, 0)) return false;
          barrier<Order::owner_before_contents>();
          if (__builtin_expect(load<u32>(entry) != qpn_word, 0)) return false;
          fill(out[i], ids[i], entry);
          Format::hand_back(entry);
          entry += Format::entry_bytes;
          tail += step;
          make_opaque(tail);  // or each step's value would take a register
          return true;
        });
    ring.limit += taken;
    return taken;
  }

  /// What follows each id is `alike`, but for what `details` adds.
  template <class Details>
  [[gnu::always_inline]] static u64 take_in_order(WorkRing& ring, u8* entry, u32 qpn_word, u64 tail,
                                                  Bytes16 alike, Completion* out, u64 most,
                                                  Details details) noexcept {
    const auto fill = [&](Completion & to, u64 id, const u8* from) __attribute__((always_inline)) {
      to.id = id;
      store(&to.status, alike);
      details(to, from);
    };
    return take_each(ring, entry, qpn_word, tail, out, most, fill);
  }

  /// The same for an SRQ's receives, which finish in any order.
  [[gnu::always_inline]] static u64 take_shared(QpRings& qp, u8* entry, Kind kind, Bytes16 alike,
                                                Completion* out, u64 most) noexcept {
    SharedRing srq = *qp.srq;  // a copy that the stores below cannot alias
    const auto qpn_word = load<u32>(entry);
    u64 taken = 0;
    for (; taken < most && Kind{entry} == kind; ++taken, entry += Format::entry_bytes) {
      barrier<Order::owner_before_contents>();
      const u32 slot = Format::slot_in_shared(srq, Format::wqe(entry));
      if (load<u32>(entry) != qpn_word || !srq.is_outstanding(slot)) break;
      out[taken].id = srq.ids[slot];
      store(&out[taken].status, alike);
      Decode::put_receive_details(out[taken], entry);
      srq.release(slot);
      Format::hand_back(entry);
    }
    qp.srq->last_free = srq.last_free;
    qp.srq->limit = srq.limit;
    qp.receive.limit += taken;  // only to count them
    return taken;
  }

  /// Takes the entries that follow a decoded one and are like it. `tail` was that one's.
  [[gnu::always_inline]] static u64 take_run(QpRings& qp, u8* next, Kind kind, u64 tail, Completion* decoded,
                                             u64 most) noexcept {
    if (Kind{next} != kind) return 0;
    barrier<Order::owner_before_contents>();
    if (Format::qpn(next) != qp.qpn) return 0;
    const auto take = [&](WorkRing & ring, Bytes16 alike, auto details) __attribute__((always_inline)) {
      return take_in_order(ring, next, load<u32>(next), tail + Format::tail_step(ring), alike, decoded + 1,
                           most, details);
    };
    const auto alike = load<Bytes16>(&decoded->status);
    if (kind.is_good_send()) {
      if (decoded->operation != Operation::read) return take(qp.send, alike, [](Completion&, const u8*) {});
      return take(qp.send, alike, [](Completion& to, const u8* entry) { to.bytes = Format::bytes(entry); });
    }
    if (qp.srq != nullptr) return qp.datagrams ? 0 : take_shared(qp, next, kind, alike, decoded + 1, most);
    if (!qp.datagrams)
      return take(qp.receive, alike,
                  [](Completion& to, const u8* entry) { Decode::put_receive_details(to, entry); });
    const CompletionFlags flags = decoded->flags & CompletionFlags::with_immediate;
    return take(
        qp.receive, alike, [flags](Completion & to, const u8* entry) __attribute__((always_inline)) {
          Decode::put_receive_details(to, entry);
          Format::put_source(to, entry, flags);
        });
  }

  /// Any entries, after the `done` that were taken already.
  [[gnu::always_inline]] static std::size_t poll_many(CompletionRing* ring, Completion* out, std::size_t most,
                                                      u64 done) noexcept {
    u32 counter = ring->consumed + static_cast<u32>(done);
    most = std::min<std::size_t>(most, ring->mask);  // the card writes no more until it is told
    for (; done < most; ++done) {
      u8* const entry = entry_at(*ring, counter);
      const Kind kind{entry};
      if (!Format::is_ready(kind, *ring, counter)) break;
      barrier<Order::owner_before_contents>();
      QpRings* const qp = Decode::find_qp(*ring, entry);
      const bool decoded =
          qp != nullptr &&
          (kind.is_good_send() ? Decode::decode_send(*qp, entry, kind, out[done])
                               : !kind.failed() && Decode::decode_receive(*qp, entry, kind, out[done]));
      if (!decoded && !Decode::decode_failure(*ring, entry, out[done])) [[unlikely]]
        continue;
      const u64 tail = tail_of(entry);
      Format::hand_back(entry);
      const u64 after = std::min<u64>(most - done - 1, ~counter & ring->mask);
      ++counter;
      if (decoded && after > 0) {
        const u64 taken = take_run(*qp, entry + Format::entry_bytes, kind, tail, out + done, after);
        done += taken;
        counter += static_cast<u32>(taken);
      }
    }
    move_on(*ring, counter);
    return done;
  }

  /// Runs of datagrams with no immediate data, for as long as there are such.
  template <class Cpu>
  [[gnu::always_inline]] static std::size_t poll_datagrams(CompletionRing* ring, Completion* out,
                                                           std::size_t most) noexcept {
    constexpr u32 plain = outcome(Status::success, Operation::receive);
    most = std::min<std::size_t>(most, ring->mask);  // the card writes no more until it is told
    for (u64 done = 0;;) {
      const u32 counter = ring->consumed + static_cast<u32>(done);
      u8* const entry = entry_at(*ring, counter);
      const Kind kind{entry};
      if (done == most || !Format::is_ready(kind, *ring, counter)) {
        move_on(*ring, counter);
        return done;
      }
      barrier<Order::owner_before_contents>();
      QpRings* const qp = Decode::find_qp(*ring, entry);
      u64 taken = 0;
      if (qp != nullptr && qp->datagrams && qp->srq == nullptr && !kind.failed() && !kind.is_good_send() &&
          Format::receive_outcomes[kind.opcode() & cqe_opcode_mask] == plain &&
          Format::slot_in(qp->receive, Format::wqe(entry)) == (qp->receive.finished() & qp->receive.mask)) {
        const u64 before_end = u64{~counter & ring->mask} + 1;
        taken = take_each(qp->receive, entry, load<u32>(entry), tail_of(entry), out + done,
                          std::min(most - done, before_end), DatagramCompletion<Format::cqe>{plain, qp->qpn});
      }
      if (taken == 0) return Cpu::template run<poll_many>(ring, out, most, done);
      done += taken;
    }
  }

  /// The usual burst is one QP's sends or writes. `before` were taken up to the ring's end.
  template <class Cpu, bool wrapped>
  [[gnu::always_inline]] static std::size_t poll_sends(CompletionRing* ring, Completion* out,
                                                       std::size_t most, u64 before) noexcept {
    const u32 first = ring->consumed + static_cast<u32>(before);
    u8* const entry = wrapped ? ring->entries : entry_at(*ring, first);
    const Kind kind{entry};
    u64 done = before;
    if (Format::is_ready(kind, *ring, first) && kind.is_payload_send() && most > 0) [[likely]] {
      barrier<Order::owner_before_contents>();
      QpRings* const qp = Decode::find_qp(*ring, entry);
      if (qp != nullptr && qp->send.finish_before(Format::slot_in(qp->send, Format::wqe(entry)))) [[likely]] {
        using Words16 [[gnu::vector_size(16)]] = u32;
        const Words16 alike{send_outcomes[kind.opcode() & payload_opcodes], value_of(qp->qpn)};
        const u64 before_end = u64{~ring->consumed & ring->mask} + 1;
        // The card writes no more than `mask` entries until it is told.
        const u64 room = wrapped ? std::min<u64>(most, ring->mask) - before : std::min(most, before_end);
        done +=
            take_in_order(qp->send, entry, load<u32>(entry), tail_of(entry), std::bit_cast<Bytes16>(alike),
                          out + before, room, [](Completion&, const u8*) {});
        const u32 counter = ring->consumed + static_cast<u32>(done);
        if (done == most || !Format::is_ready(Kind{entry_at(*ring, counter)}, *ring, counter)) [[likely]] {
          move_on(*ring, counter);
          return done;
        }
        if constexpr (!wrapped) {
          if ((counter & ring->mask) == 0 && done > 0 && done < ring->mask)
            return Cpu::template run<poll_sends<Cpu, true>>(ring, out, most, done);
        }
      }
    } else if constexpr (!wrapped && Cpu::vector && shuffles_datagrams) {
      if (!kind.is_good_send()) return Cpu::template run<poll_datagrams<Cpu>>(ring, out, most);
    }
    return Cpu::template run<poll_many>(ring, out, most, done);
  }

  template <class Cpu>
  [[gnu::always_inline]] static std::size_t poll(detail::CompletionRing* opaque, void* into,
                                                 std::size_t most) noexcept {
    return poll_sends<Cpu, false>(static_cast<CompletionRing*>(opaque), static_cast<Completion*>(into), most,
                                  0);
  }

  /// One entry that is like no recent one.
  template <class Cpu>
  [[gnu::always_inline]] static std::size_t poll_another(CompletionRing* ring, Completion* out) noexcept {
    u8* const entry = entry_at(*ring, ring->consumed);
    const Kind kind{entry};
    if (Format::is_ready(kind, *ring, ring->consumed) && !kind.failed()) [[likely]] {
      barrier<Order::owner_before_contents>();
      QpRings* const qp = Decode::find_qp(*ring, entry);
      if (qp != nullptr && (kind.is_good_send() ? Decode::decode_send(*qp, entry, kind, *out)
                                                : Decode::decode_receive(*qp, entry, kind, *out)))
          [[likely]] {
        ring->last_mark = entry_at(*ring, ring->mask) + mark_offset;
        const Recent recent{kind.in_any_lap(), load<u32>(entry), qp, load<Bytes16>(&out->status)};
        if (kind.is_payload_send()) ring->recent_send = recent;
        if (!kind.is_send() && !qp->datagrams) ring->recent_receive = recent;
        Format::hand_back(entry);
        move_on(*ring, ring->consumed + 1);
        return 1;
      }
    }
    return Cpu::template run<poll_many>(ring, out, std::size_t{1}, u64{0});
  }

  /// Takes an entry that is like the recent send, or else the recent receive, and is not the ring's last.
  /// Each rarer case is a jump away, so that the commoner ones save no registers for it.
  template <class Cpu, bool send = true>
  [[gnu::always_inline]] static std::size_t poll_one(detail::CompletionRing* opaque, void* into,
                                                     const u8* mark, u32 seen) noexcept {
    auto* const ring = static_cast<CompletionRing*>(opaque);
    auto* const out = static_cast<Completion*>(into);
    u8* const entry = const_cast<u8*>(mark) - mark_offset;
    const Recent& recent = send ? ring->recent_send : ring->recent_receive;
    if (!Format::is_kind(recent.kind, entry, seen)) [[unlikely]] {
      if constexpr (send) return Cpu::template run<poll_one<Cpu, false>>(opaque, into, mark, seen);
      return Cpu::template run<poll_another<Cpu>>(ring, out);
    }
    barrier<Order::owner_before_contents>();
    if (load<u32>(entry) != recent.qpn_word || mark == ring->last_mark ||
        !(send ? Decode::finish(recent.qp->send, entry, *out)
               : Decode::finish_receive(*recent.qp, entry, *out))) [[unlikely]]
      return Cpu::template run<poll_another<Cpu>>(ring, out);
    store(&out->status, recent.after_id);
    if constexpr (!send) Decode::put_receive_details(*out, entry);
    Format::hand_back(entry);
    ring->mark += Format::entry_bytes;
    Format::publish(*ring, ring->consumed + 1);
    return 1;
  }

  static u32 waiting(const CompletionRing& ring) noexcept {
    u32 count = 0;
    while (count < ring.mask &&
           Format::is_ready(Kind{entry_at(ring, ring.consumed + count)}, ring, ring.consumed + count))
      ++count;
    barrier<Order::owner_before_contents>();
    return count;
  }

  /// Newest first, sliding the others towards the card's end, which may still be moving.
  static void purge(CompletionRing& ring, const QpRings& qp) noexcept {
    u32 dropped = 0;
    for (u32 left = waiting(ring); left > 0; --left) {
      const u32 counter = ring.consumed + left - 1;
      const u8* const entry = entry_at(ring, counter);
      if (Format::qpn(entry) != qp.qpn) {
        if (dropped > 0) Format::move(entry_at(ring, counter + dropped), entry);
        continue;
      }
      ++dropped;
      if (qp.srq == nullptr || Kind{entry}.is_send()) continue;
      const u32 slot = Format::slot_in_shared(*qp.srq, Format::wqe(entry));
      if (qp.srq->is_outstanding(slot)) qp.srq->release(slot);
    }
    for (u32 i = 0; i < dropped; ++i) Format::hand_back(entry_at(ring, ring.consumed + i));
    ring.recent_send = ring.recent_receive = {};
    move_on(ring, ring.consumed + dropped);
  }
};

}  // namespace barehca::common
