#include "drivers/mthca/rings/completion_ring.hpp"

#include "drivers/common/instruction_set.hpp"
#include "drivers/common/segments.hpp"
#include "drivers/common/syndromes.hpp"

namespace barehca::mthca {
namespace {

using layout::cqe;
using layout::Cqe;
using layout::WqeOpcode;

/// The four bytes after a Completion's id, so that they are stored at once.
struct Outcome {
  Status status;
  Operation operation;
  CompletionFlags flags;
  u8 vendor_syndrome;
};
static_assert(offsetof(Completion, qpn) == offsetof(Completion, status) + sizeof(Outcome));

constexpr u32 opcode_mask = 0x1f;

constexpr auto send_outcomes = [] {
  std::array<Outcome, opcode_mask + 1> table{};
  table.fill({Status::card_error, Operation::send});
  const auto set = [&](WqeOpcode opcode, Operation operation) {
    table[value_of(opcode)] = {Status::success, operation};
  };
  set(WqeOpcode::send, Operation::send);
  set(WqeOpcode::send_immediate, Operation::send);
  set(WqeOpcode::write, Operation::write);
  set(WqeOpcode::write_immediate, Operation::write);
  set(WqeOpcode::read, Operation::read);
  set(WqeOpcode::compare_swap, Operation::compare_swap);
  set(WqeOpcode::fetch_add, Operation::fetch_add);
  return table;
}();

// By the opcode of the message's last packet.
constexpr auto receive_outcomes = [] {
  constexpr u32 send_last_immediate = 0x03;
  constexpr u32 send_only_immediate = 0x05;
  constexpr u32 write_last_immediate = 0x09;
  constexpr u32 write_only_immediate = 0x0b;
  std::array<Outcome, opcode_mask + 1> table{};
  table.fill({Status::success, Operation::receive});
  table[send_last_immediate] =
      table[send_only_immediate] = {Status::success, Operation::receive, CompletionFlags::with_immediate};
  table[write_last_immediate] = table[write_only_immediate] = {Status::success, Operation::write_arrived,
                                                               CompletionFlags::with_immediate};
  return table;
}();

/// A CQE's last word as it lies in memory: one load tells owner, direction and opcode.
class Kind {
 public:
  explicit Kind(const u8* entry) noexcept : bits_{load_once<u32>(entry + cqe.opcode.offset) & meaningful} {}

  [[nodiscard]] bool card_owns() const noexcept { return (bits_ & stored(cqe.card_owns)) != 0; }
  [[nodiscard]] u32 opcode() const noexcept { return static_cast<u8>(bits_); }
  [[nodiscard]] bool failed() const noexcept { return opcode() >= Cqe::receive_error; }
  [[nodiscard]] bool send_bit() const noexcept { return (bits_ & stored(cqe.is_send)) != 0; }
  [[nodiscard]] bool is_send() const noexcept { return failed() ? opcode() == Cqe::send_error : send_bit(); }

  bool operator==(const Kind&) const = default;

 private:
  static constexpr u32 stored(const FieldInfo& field) { return big_endian(static_cast<u32>(field.mask())); }
  static constexpr u32 meaningful =
      big_endian(static_cast<u32>(cqe.opcode.mask() | cqe.is_send.mask() | cqe.card_owns.mask()));

  u32 bits_;
};

[[gnu::always_inline]] inline void hand_back(u8* entry) noexcept {
  barrier<Order::contents_before_handback>();
  store_once<u8>(entry + layout::owner_byte, layout::owned_by_card);
}

[[gnu::always_inline]] inline void publish(CompletionRing& ring, u32 consumed) noexcept {
  ring.consumed = consumed;
  barrier<Order::handback_before_counter>();
  store_once<u32>(ring.record, big_endian(consumed));
}

[[gnu::always_inline]] inline QpRings* find_qp(const CompletionRing& ring, const u8* entry) noexcept {
  const Qpn qpn = cqe.qpn.read(entry);
  QpRings* const qp = ring.qps[value_of(qpn) & ring.qp_mask];
  return qp != nullptr && qp->qpn == qpn ? qp : nullptr;
}

[[gnu::always_inline]] inline void put_outcome(Completion& out, Outcome outcome, Qpn qpn) noexcept {
  store(&out.status, outcome);
  out.qpn = qpn;
}

/// Frees the WQE that the entry names, and gives its id. False if the card cannot have finished that one.
[[gnu::always_inline]] inline bool finish(WorkRing& ring, const u8* entry, Completion& out) noexcept {
  const u64 slot = ring.slot_at(cqe.wqe_offset.read(entry));
  if (!ring.is_outstanding(slot)) [[unlikely]]
    return false;
  out.id = ring.ids[slot];
  ring.finish_through(slot);
  return true;
}

[[gnu::always_inline]] inline bool finish_receive(QpRings& qp, const u8* entry, Completion& out) noexcept {
  if (qp.srq == nullptr) return finish(qp.receive, entry, out);
  const u32 slot = qp.srq->slot_at(cqe.wqe_offset.read(entry));
  if (!qp.srq->is_outstanding(slot)) [[unlikely]]
    return false;
  out.id = qp.srq->ids[slot];
  qp.srq->release(slot);
  ++qp.receive.finished;
  return true;
}

/// The card defines the byte count of no other send than a read.
[[gnu::always_inline]] inline void put_send_details(Completion& out, const u8* entry,
                                                    Operation operation) noexcept {
  constexpr u32 atomic_bytes = 8;
  if (operation <= Operation::write) {
    out.bytes = 0;
  } else {
    out.bytes = operation == Operation::read ? cqe.bytes.read(entry) : atomic_bytes;
  }
}

[[gnu::always_inline]] inline void put_receive_details(Completion& out, const u8* entry) noexcept {
  out.bytes = cqe.bytes.read(entry);
  out.immediate = cqe.immediate.read(entry);
}

[[gnu::always_inline]] inline void put_datagram_source(Completion& out, const u8* entry) noexcept {
  const auto image = Image<Cqe>::from(entry);
  out.source_qpn = image.get(cqe.source_qpn);
  out.source_lid = image.get(cqe.source_lid);
  out.service_level = image.get(cqe.service_level);
  out.path_bits = image.get(cqe.path_bits);
  if (image.get(cqe.has_grh)) out.flags = out.flags | CompletionFlags::with_grh;
}

/// An error entry, or one that names no outstanding request.
[[gnu::cold, gnu::noinline]] void decode_failure(const CompletionRing& ring, const u8* entry,
                                                 Completion& out) noexcept {
  const Kind kind{entry};
  out = {.status = Status::card_error,
         .operation = kind.is_send() ? Operation::send : Operation::receive,
         .qpn = cqe.qpn.read(entry)};
  QpRings* const qp = find_qp(ring, entry);
  if (qp == nullptr) return;
  ++(kind.is_send() ? qp->send.failures : qp->receive.failures);
  if (kind.failed() && (kind.is_send() ? finish(qp->send, entry, out) : finish_receive(*qp, entry, out))) {
    out.status = common::status_of(layout::error_cqe.syndrome.read(entry));
    out.vendor_syndrome = layout::error_cqe.vendor_syndrome.read(entry);
  }
}

/// Returns the entry's QP, or null if it is a failure and nothing was done.
[[gnu::always_inline]] inline QpRings* decode_success(const CompletionRing& ring, const u8* entry, Kind kind,
                                                      Completion& out) noexcept {
  QpRings* const qp = find_qp(ring, entry);
  if (qp == nullptr || kind.failed()) [[unlikely]]
    return nullptr;
  if (kind.send_bit()) {
    if (!finish(qp->send, entry, out)) return nullptr;
    const Outcome outcome = send_outcomes[kind.opcode() & opcode_mask];
    put_outcome(out, outcome, qp->qpn);
    put_send_details(out, entry, outcome.operation);
  } else {
    if (!finish_receive(*qp, entry, out)) return nullptr;
    put_outcome(out, receive_outcomes[kind.opcode() & opcode_mask], qp->qpn);
    put_receive_details(out, entry);
    if (qp->datagrams) put_datagram_source(out, entry);
  }
  return qp;
}

/// Takes up to `most` entries after `first` that differ from it only in their WQE and `details`, with no
/// look-up and no branch on their kind. Returns how many.
template <class Details>
[[gnu::always_inline]] inline u64 take_alike(WorkRing& ring, u8* first, Kind kind, Completion* out, u64 most,
                                             Details details) noexcept {
  const WorkRing shape = ring;  // a copy that the stores below cannot alias
  const auto qpn = load<u32>(first + cqe.qpn.offset);
  const auto alike = load<common::Bytes16>(&out->status);
  u64 slot = 0;
  const auto take = [&](u64 i) __attribute__((always_inline)) {
    u8* const entry = first + (i + 1) * Cqe::size;
    if (Kind{entry} != kind) return false;
    barrier<Order::owner_before_contents>();
    if (load<u32>(entry + cqe.qpn.offset) != qpn) return false;
    slot = shape.slot_at(cqe.wqe_offset.read(entry));
    out[i + 1].id = shape.ids[slot];
    store(&out[i + 1].status, alike);
    details(out[i + 1], entry);
    hand_back(entry);
    return true;
  };
  const u64 taken = common::repeat_while(most, take);
  if (taken == 0) return 0;
  if (ring.is_outstanding(slot)) [[likely]] {
    ring.finish_through(slot);
  } else {
    out[taken].status = Status::card_error;
  }
  return taken;
}

[[gnu::always_inline]] inline u64 take_run(QpRings& qp, u8* first, Kind kind, Completion* out,
                                           u64 most) noexcept {
  if (kind.send_bit()) {
    if (out->operation != Operation::read)
      return take_alike(qp.send, first, kind, out, most, [](Completion&, const u8*) {});
    return take_alike(qp.send, first, kind, out, most,
                      [](Completion& to, const u8* entry) { to.bytes = cqe.bytes.read(entry); });
  }
  if (qp.srq != nullptr || qp.datagrams) return 0;
  return take_alike(qp.receive, first, kind, out, most,
                    [](Completion& to, const u8* entry) { put_receive_details(to, entry); });
}

[[gnu::always_inline]] inline std::size_t poll_many(CompletionRing* ring, Completion* out,
                                                    std::size_t most) noexcept {
  const u32 start = ring->consumed;
  most = std::min<std::size_t>(most, ring->mask);  // the card writes no more until the record moves
  u64 done = 0;
  while (done < most) {
    const u32 position = (start + done) & ring->mask;
    u8* const entry = ring->entry(position);
    const Kind kind{entry};
    if (kind.card_owns()) break;
    barrier<Order::owner_before_contents>();
    QpRings* const qp = decode_success(*ring, entry, kind, out[done]);
    if (qp == nullptr) decode_failure(*ring, entry, out[done]);
    hand_back(entry);
    const u64 after = std::min<u64>(most - done - 1, ring->mask - position);
    if (qp != nullptr && after > 0 && load<u32>(entry + Cqe::size) == load<u32>(entry)) {
      done += take_run(*qp, entry, kind, out + done, after);
    }
    ++done;
  }
  publish(*ring, static_cast<u32>(start + done));
  return done;
}

template <class Cpu>
[[gnu::always_inline]] inline std::size_t poll_one(CompletionRing* ring, Completion* out, u8* entry,
                                                   Kind kind) noexcept {
  barrier<Order::owner_before_contents>();
  if (decode_success(*ring, entry, kind, *out) == nullptr)
    return Cpu::template run<poll_many>(ring, out, std::size_t{1});
  hand_back(entry);
  publish(*ring, ring->consumed + 1);
  return 1;
}

template <class Cpu>
[[gnu::always_inline]] inline std::size_t poll(detail::CompletionRing* opaque, Completion* out,
                                               std::size_t most) noexcept {
  auto* const ring = static_cast<CompletionRing*>(opaque);
  u8* const entry = ring->entry(ring->consumed);
  const Kind kind{entry};
  if (kind.card_owns()) return 0;
  if (most == 1) return Cpu::template run<poll_one<Cpu>>(ring, out, entry, kind);
  return Cpu::template run<poll_many>(ring, out, most);
}

template <class Cpu>
constexpr auto poll_entry = Cpu::template run<poll<Cpu>, detail::CompletionRing*, Completion*, std::size_t>;

}  // namespace

decltype(detail::CompletionRing::poll) poll_path(bool vector) {
  return vector ? poll_entry<common::Vector> : poll_entry<common::Scalar>;
}

u32 CompletionRing::waiting() const noexcept {
  u32 count = 0;
  while (count < mask && !Kind{entry(consumed + count)}.card_owns()) ++count;
  barrier<Order::owner_before_contents>();
  return count;
}

// Newest first, sliding the others towards the card's end, which may still be moving.
void CompletionRing::purge(const QpRings& qp) noexcept {
  u32 dropped = 0;
  for (u32 left = waiting(); left > 0; --left) {
    const u32 counter = consumed + left - 1;
    const u8* const candidate = entry(counter);
    if (cqe.qpn.read(candidate) != qp.qpn) {
      if (dropped > 0) std::memcpy(entry(counter + dropped), candidate, Cqe::size);
      continue;
    }
    ++dropped;
    if (qp.srq == nullptr || Kind{candidate}.is_send()) continue;
    const u32 slot = qp.srq->slot_at(cqe.wqe_offset.read(candidate));
    if (qp.srq->is_outstanding(slot)) qp.srq->release(slot);
  }
  for (u32 i = 0; i < dropped; ++i) hand_back(entry(consumed + i));
  publish(*this, consumed + dropped);
}

void CompletionRing::move_to(u8* new_entries, u32 new_mask) noexcept {
  for (u32 i = 0, count = std::min(waiting(), new_mask); i < count; ++i) {
    std::memcpy(new_entries + u64{(consumed + i) & new_mask} * Cqe::size, entry(consumed + i), Cqe::size);
  }
  entries = new_entries;
  mask = new_mask;
}

}  // namespace barehca::mthca
