// Turning one entry of a completion ring into a Completion. poll.hpp says what a Format has.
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
/// `flags` are the completion's others.
template <class Cqe>
[[gnu::always_inline]] inline void put_source(const Cqe& fields, Completion& out, const u8* __restrict entry,
                                              CompletionFlags flags) noexcept {
  out.source_qpn = fields.source_qpn.read(entry);
  out.source_lid = fields.source_lid.read(entry);
  out.service_level = fields.service_level.read(entry);
  out.path_bits = fields.path_bits.read(entry);
  out.flags =
      flags | static_cast<CompletionFlags>(fields.has_grh.read(entry) * value_of(CompletionFlags::with_grh));
}

template <class Format>
struct Decoder {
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
    out.id = ring.ids[slot];  // first, which frees a register
    return ring.finish_through(slot);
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
    if (qp.datagrams) Format::put_source(out, entry, out.flags);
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
    if (!kind.failed() || !(send ? finish(work, entry, out) : finish_receive(*qp, entry, out))) {
      out.id = 0;
      return true;
    }
    out.status = status_of(Format::syndrome(entry));
    out.vendor_syndrome = Format::vendor_syndrome(entry);
    return (!send && qp->srq != nullptr) || !Format::stands_for_more(work, entry);
  }
};

}  // namespace barehca::common
