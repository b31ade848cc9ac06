// The functions that take from a completion ring, made from a family's Format:
//
//   entry_bytes                        the distance between entries
//   Kind(entry)                        one load that tells owner, direction and opcode
//   is_ready(kind, ring, counter)      whether the card has written the entry at `counter`
//   qpn, bytes, immediate, wqe, syndrome, vendor_syndrome, put_source   its fields
//   slot_in(ring, wqe), slot_in_shared(ring, wqe)
//   receive_outcomes                   by opcode
//   hand_back(entry), publish(ring, consumed), move(to, from)
//   stands_for_more(ring, entry)       rewrites an error entry for the next request that it flushes
#pragma once

#include "drivers/common/rings/completion_ring.hpp"
#include "drivers/common/rings/syndromes.hpp"

namespace barehca::common {

inline constexpr u32 cqe_opcode_mask = 0x1f;

/// The opcodes of sends and writes have no other bits. Those of reads, atomics and errors do.
inline constexpr u32 payload_opcodes = 0x0f;

/// The four bytes after a Completion's id, so that they are stored at once.
using Outcomes = std::array<u32, cqe_opcode_mask + 1>;

constexpr u32 outcome(Status status, Operation operation, CompletionFlags flags = CompletionFlags::none) {
  static_assert(offsetof(Completion, vendor_syndrome) == offsetof(Completion, status) + 3);
  return value_of(status) | value_of(operation) << 8 | value_of(flags) << 16;
}

inline constexpr Outcomes send_outcomes = [] {
  Outcomes table{};
  table.fill(outcome(Status::card_error, Operation::send));
  for (const Operation operation :
       {Operation::send, Operation::write, Operation::read, Operation::compare_swap, Operation::fetch_add}) {
    table[value_of(opcode_for(operation))] = table[value_of(opcode_for(operation, true))] =
        outcome(Status::success, operation);
  }
  return table;
}();

/// Where a datagram came from, in the fields that every family's CQE has under the same names.
template <class Cqe>
[[gnu::always_inline]] inline void put_source(const Cqe& fields, Completion& out, const u8* entry) noexcept {
  const auto image = Image<Cqe>::from(entry);
  out.source_qpn = image.get(fields.source_qpn);
  out.source_lid = image.get(fields.source_lid);
  out.service_level = image.get(fields.service_level);
  out.path_bits = image.get(fields.path_bits);
  if (image.get(fields.has_grh)) out.flags = out.flags | CompletionFlags::with_grh;
}

template <class Format>
class Poller {
 public:
  static CompletionPath path(bool vector) {
    return {vector ? Vector::run<poll<Vector>, detail::CompletionRing*, Completion*, std::size_t>
                   : Scalar::run<poll<Scalar>, detail::CompletionRing*, Completion*, std::size_t>,
            waiting, purge};
  }

  [[gnu::always_inline]] static u8* entry_at(const CompletionRing& ring, u32 counter) noexcept {
    return ring.entries + u64{counter & ring.mask} * Format::entry_bytes;
  }

 private:
  using Kind = typename Format::Kind;

  [[gnu::always_inline]] static QpRings* find_qp(const CompletionRing& ring, const u8* entry) noexcept {
    const Qpn qpn = Format::qpn(entry);
    QpRings* const qp = ring.qps[value_of(qpn) & ring.qp_mask];
    if (qp == nullptr || qp->qpn != qpn) [[unlikely]]
      return nullptr;
    return qp;
  }

  /// Frees the WQE that the entry names, and gives its id. False if the card cannot have finished that one.
  [[gnu::always_inline]] static bool finish(WorkRing& ring, const u8* entry, Completion& out) noexcept {
    const u64 slot = Format::slot_in(ring, Format::wqe(entry));
    if (!ring.finish_through(slot)) [[unlikely]]
      return false;
    out.id = ring.ids[slot];
    return true;
  }

  [[gnu::always_inline]] static bool finish_receive(QpRings& qp, const u8* entry, Completion& out) noexcept {
    if (qp.srq == nullptr) return finish(qp.receive, entry, out);
    const u32 slot = Format::slot_in_shared(*qp.srq, Format::wqe(entry));
    if (!qp.srq->is_outstanding(slot)) [[unlikely]]
      return false;
    out.id = qp.srq->ids[slot];
    ++qp.receive.limit;  // only to count it
    qp.srq->release(slot);
    return true;
  }

  [[gnu::always_inline]] static void put_receive_details(Completion& out, const u8* entry) noexcept {
    out.bytes = Format::bytes(entry);
    out.immediate = Format::immediate(entry);
  }

  /// It fills in `out` even if it fails, which frees registers early.
  [[gnu::always_inline]] static bool decode_payload_send(QpRings& qp, const u8* entry, Kind kind,
                                                         Completion& out) noexcept {
    out.qpn = Format::qpn(entry);
    store(&out.status, send_outcomes[kind.opcode() & payload_opcodes]);
    out.bytes = 0;
    const u64 slot = Format::slot_in(qp.send, Format::wqe(entry));
    out.id = qp.send.ids[slot];
    return qp.send.finish_through(slot);
  }

  /// Cards define the byte count of no other send than a read.
  [[gnu::always_inline]] static bool decode_send(QpRings& qp, const u8* entry, Kind kind,
                                                 Completion& out) noexcept {
    if (!finish(qp.send, entry, out)) [[unlikely]]
      return false;
    const u32 opcode = kind.opcode() & cqe_opcode_mask;
    store(&out.status, send_outcomes[opcode]);
    out.qpn = qp.qpn;
    out.bytes = 0;
    if (opcode >= value_of(WqeOpcode::read))
      out.bytes = opcode == value_of(WqeOpcode::read) ? Format::bytes(entry) : atomic_bytes;
    return true;
  }

  [[gnu::always_inline]] static bool decode_receive(QpRings& qp, const u8* entry, Kind kind,
                                                    Completion& out) noexcept {
    if (!finish_receive(qp, entry, out)) [[unlikely]]
      return false;
    store(&out.status, Format::receive_outcomes[kind.opcode() & cqe_opcode_mask]);
    out.qpn = qp.qpn;
    put_receive_details(out, entry);
    if (qp.datagrams) Format::put_source(out, entry);
    return true;
  }

  /// An error entry, or one that names no outstanding request. True if the entry is used up.
  [[gnu::cold, gnu::noinline]] static bool decode_failure(const CompletionRing& ring, u8* entry,
                                                          Completion& out) noexcept {
    const Kind kind{entry};
    const bool send = kind.is_send();
    out = {.status = Status::card_error,
           .operation = send ? Operation::send : Operation::receive,
           .qpn = Format::qpn(entry)};
    QpRings* const qp = find_qp(ring, entry);
    if (qp == nullptr) return true;
    WorkRing& work = send ? static_cast<WorkRing&>(qp->send) : qp->receive;
    ++work.failures;
    if (!kind.failed() || !(send ? finish(work, entry, out) : finish_receive(*qp, entry, out))) return true;
    out.status = status_of(Format::syndrome(entry));
    out.vendor_syndrome = Format::vendor_syndrome(entry);
    return (!send && qp->srq != nullptr) || !Format::stands_for_more(work, entry);
  }

  /// Takes up to `most` entries of one QP and `kind`, with no look-up and no branch on their kind. What
  /// follows each id is `alike`, but for what `details` adds. Returns how many.
  template <class Details>
  [[gnu::always_inline]] static u64 take_alike(WorkRing& ring, u8* first, Kind kind, Bytes16 alike,
                                               Completion* out, u64 most, Details details) noexcept {
    const WorkRing shape = ring;  // a copy that the stores below cannot alias
    const auto qpn = load<u32>(first);
    u8* entry = first;
    u64 slot = 0;
    const u64 taken = repeat_while(
        most, [&](u64 i) __attribute__((always_inline)) {
          if (__builtin_expect(Kind{entry} != kind, 0)) return false;
          barrier<Order::owner_before_contents>();
          if (__builtin_expect(load<u32>(entry) != qpn, 0)) return false;
          slot = Format::slot_in(shape, Format::wqe(entry));
          out[i].id = shape.ids[slot];
          store(&out[i].status, alike);
          details(out[i], entry);
          Format::hand_back(entry);
          entry += Format::entry_bytes;
          return true;
        });
    if (taken > 0 && !ring.finish_through(slot)) [[unlikely]]
      out[taken - 1].status = Status::card_error;
    return taken;
  }

  /// Takes the entries after a decoded one that are like it.
  [[gnu::always_inline]] static u64 take_run(QpRings& qp, u8* decoded, Kind kind, Completion* out,
                                             u64 most) noexcept {
    u8* const next = decoded + Format::entry_bytes;
    if (Kind{next} != kind) return 0;
    barrier<Order::owner_before_contents>();
    if (Format::qpn(next) != qp.qpn) return 0;
    const auto alike = load<Bytes16>(&out->status);
    if (kind.is_good_send()) {
      if (out->operation != Operation::read)
        return take_alike(qp.send, next, kind, alike, out + 1, most, [](Completion&, const u8*) {});
      return take_alike(qp.send, next, kind, alike, out + 1, most,
                        [](Completion& to, const u8* entry) { to.bytes = Format::bytes(entry); });
    }
    if (qp.srq != nullptr || qp.datagrams) return 0;
    return take_alike(qp.receive, next, kind, alike, out + 1, most,
                      [](Completion& to, const u8* entry) { put_receive_details(to, entry); });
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
      QpRings* const qp = find_qp(*ring, entry);
      const bool decoded =
          qp != nullptr &&
          (kind.is_good_send() ? decode_send(*qp, entry, kind, out[done])
                               : !kind.failed() && decode_receive(*qp, entry, kind, out[done]));
      if (!decoded && !decode_failure(*ring, entry, out[done])) [[unlikely]]
        continue;
      Format::hand_back(entry);
      const u64 after = std::min<u64>(most - done - 1, ~counter & ring->mask);
      ++counter;
      if (decoded && after > 0) {
        const u64 taken = take_run(*qp, entry, kind, out + done, after);
        done += taken;
        counter += static_cast<u32>(taken);
      }
    }
    Format::publish(*ring, counter);
    return done;
  }

  /// The usual burst: one QP's sends or writes. `entry` is the first.
  template <class Cpu>
  [[gnu::always_inline]] static std::size_t poll_payload_sends(CompletionRing* ring, Completion* out,
                                                               std::size_t most, u8* entry) noexcept {
    const Kind kind{entry};
    QpRings* const qp = find_qp(*ring, entry);
    u64 done = 0;
    if (qp != nullptr && qp->send.is_outstanding(Format::slot_in(qp->send, Format::wqe(entry)))) [[likely]] {
      using Words16 [[gnu::vector_size(16)]] = u32;
      const Words16 alike{send_outcomes[kind.opcode() & payload_opcodes], value_of(qp->qpn)};
      const u64 before_end = u64{~ring->consumed & ring->mask} + 1;
      done = take_alike(qp->send, entry, kind, std::bit_cast<Bytes16>(alike), out, std::min(most, before_end),
                        [](Completion&, const u8*) {});
      const u32 counter = ring->consumed + static_cast<u32>(done);
      if (done == most || !Format::is_ready(Kind{entry_at(*ring, counter)}, *ring, counter)) [[likely]] {
        Format::publish(*ring, counter);
        return done;
      }
    }
    return Cpu::template run<poll_many>(ring, out, most, done);
  }

  /// `decode` is for the entry's kind.
  template <class Cpu, auto decode>
  [[gnu::always_inline]] static std::size_t poll_one(CompletionRing* ring, Completion* out, Kind kind,
                                                     u8* entry) noexcept {
    QpRings* const qp = find_qp(*ring, entry);
    if (qp == nullptr || !decode(*qp, entry, kind, *out)) [[unlikely]]
      return Cpu::template run<poll_many>(ring, out, std::size_t{1}, u64{0});
    Format::hand_back(entry);
    Format::publish(*ring, ring->consumed + 1);
    return 1;
  }

  /// Each case but the commonest is a jump away, so that an empty poll saves no registers.
  template <class Cpu>
  [[gnu::always_inline]] static std::size_t poll(detail::CompletionRing* opaque, Completion* out,
                                                 std::size_t most) noexcept {
    auto* const ring = static_cast<CompletionRing*>(opaque);
    const u32 counter = ring->consumed;
    u8* const entry = entry_at(*ring, counter);
    const Kind kind{entry};
    if (!Format::is_ready(kind, *ring, counter)) return 0;
    barrier<Order::owner_before_contents>();
    if (kind.is_payload_send()) [[likely]] {
      if (most == 1) return poll_one<Cpu, decode_payload_send>(ring, out, kind, entry);
      return Cpu::template run<poll_payload_sends<Cpu>>(ring, out, most, entry);
    }
    if (most != 1 || kind.failed()) return Cpu::template run<poll_many>(ring, out, most, u64{0});
    if (kind.is_good_send()) return Cpu::template run<poll_one<Cpu, decode_send>>(ring, out, kind, entry);
    return Cpu::template run<poll_one<Cpu, decode_receive>>(ring, out, kind, entry);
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
    Format::publish(ring, ring.consumed + dropped);
  }
};

}  // namespace barehca::common
