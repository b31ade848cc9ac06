// ConnectX's CQEs. An entry is new when its lap bit is that of its position.
#pragma once

#include "drivers/common/rings/poll.hpp"
#include "drivers/mlx4/layout/rings.hpp"

namespace barehca::mlx4 {

template <u64 bytes_apart>
struct CompletionFormat {
  using Cqe = layout::Cqe;
  static constexpr const Cqe& cqe = layout::cqe;
  static constexpr u64 entry_bytes = bytes_apart;
  static_assert(layout::owner_byte == common::mark_offset && cqe.lap.mask() == common::mark_bit);

  /// A CQE's last byte, with its top bit, the lap, extended as a sign.
  class Kind {
   public:
    explicit Kind(const u8* entry) noexcept
        : bits_{static_cast<u32>(load_once<std::int8_t>(entry + layout::owner_byte))} {}

    [[nodiscard]] u32 in_any_lap() const noexcept { return bits_ & (common::mark_bit - 1); }
    [[nodiscard]] bool has_lap(u32 in_sign) const noexcept {
      return static_cast<std::int32_t>(bits_ ^ in_sign) >= 0;
    }
    [[nodiscard]] u32 opcode() const noexcept { return bits_ & cqe.opcode.mask(); }
    [[nodiscard]] bool failed() const noexcept { return opcode() == Cqe::error; }
    [[nodiscard]] bool is_send() const noexcept { return (bits_ & cqe.is_send.mask()) != 0; }
    [[nodiscard]] bool is_good_send() const noexcept { return is_send() && !failed(); }
    [[nodiscard]] bool is_payload_send() const noexcept {
      constexpr u32 other_opcodes = cqe.opcode.mask() & ~common::payload_opcodes;
      return (bits_ & (cqe.is_send.mask() | other_opcodes)) == cqe.is_send.mask();
    }

    bool operator==(const Kind&) const = default;

   private:
    u32 bits_;
  };

  static constexpr common::Outcomes receive_outcomes = [] {
    common::Outcomes table{};
    table.fill(common::outcome(Status::success, Operation::receive));
    table[Cqe::send_with_immediate] =
        common::outcome(Status::success, Operation::receive, CompletionFlags::with_immediate);
    table[Cqe::write_with_immediate] =
        common::outcome(Status::success, Operation::write_arrived, CompletionFlags::with_immediate);
    return table;
  }();

  static bool is_ready(Kind kind, const common::CompletionRing& ring, u32 counter) noexcept {
    return kind.has_lap(counter * ring.lap_factor);
  }

  static bool is_kind(u32 ready_kind, const u8* /*entry*/, u32 seen) noexcept { return seen == ready_kind; }
  static u8 ready_mark(const common::CompletionRing& ring, u32 counter) noexcept {
    return counter * ring.lap_factor >> 24 & common::mark_bit;
  }

  static constexpr u64 tail_bits =
      cqe.wqe_counter.mask() << 32 | cqe.lap.mask() | cqe.is_send.mask() | cqe.opcode.mask();
  static u64 tail_step(const common::WorkRing& /*ring*/) noexcept { return cqe.wqe_counter.place(1) << 32; }

  static Qpn qpn(const u8* entry) noexcept { return cqe.qpn.read(entry); }
  static u32 bytes(const u8* entry) noexcept { return cqe.bytes.read(entry); }
  static u32 immediate(const u8* entry) noexcept { return cqe.immediate.read(entry); }

  /// In the low half. A load of just that would take one instruction more.
  static u32 wqe(const u8* entry) noexcept {
    return load_be<u32>(entry + cqe.wqe_counter.offset - sizeof(u16));
  }

  static u8 syndrome(const u8* entry) noexcept { return cqe.syndrome.read(entry); }
  static u8 vendor_syndrome(const u8* entry) noexcept { return cqe.vendor_syndrome.read(entry); }
  static u64 slot_in(const common::WorkRing& ring, u64 wqe) noexcept { return wqe & ring.mask; }
  static u32 slot_in_shared(const common::SharedRing& ring, u32 wqe) noexcept { return wqe & ring.mask; }

  /// The management agent finds a P_Key index in the top half of `immediate`.
  [[gnu::always_inline]] static void put_source(Completion& out, const u8* entry,
                                                CompletionFlags flags) noexcept {
    if (!has(flags, CompletionFlags::with_immediate)) out.immediate = cqe.pkey_index.read(entry) << 16;
    common::put_source(cqe, out, entry, flags);
  }

  static void hand_back(u8* /*entry*/) noexcept {}

  [[gnu::always_inline]] static void publish(common::CompletionRing& ring, u32 consumed) noexcept {
    constexpr u32 counter_bits = big_endian(static_cast<u32>(layout::cq_record.consumed.mask()));
    ring.consumed = consumed;
    barrier<Order::contents_before_handback>();
    store_once<u32>(ring.record, big_endian(ring.consumed) & counter_bits);  // a load can swap as it goes
  }

  /// The slot keeps its lap.
  static void move(u8* to, const u8* from) noexcept {
    const bool lap = cqe.lap.read(to);
    std::memcpy(to, from, Cqe::size);
    cqe.lap.write(to, lap);
  }

  static bool stands_for_more(const common::WorkRing& /*ring*/, u8* /*entry*/) noexcept { return false; }
};

}  // namespace barehca::mlx4
