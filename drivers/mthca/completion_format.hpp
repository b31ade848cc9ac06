// InfiniHost's CQEs. The card hands one over by clearing its owner bit, and software hands it back.
#pragma once

#include "drivers/common/rings/poll.hpp"
#include "drivers/mthca/chips.hpp"
#include "drivers/mthca/layout/tavor.hpp"

namespace barehca::mthca {

template <Mode mode>
struct CompletionFormat {
  using Cqe = layout::Cqe;
  static constexpr const Cqe& cqe = layout::cqe;
  static constexpr u64 entry_bytes = Cqe::size;
  static_assert(layout::owner_byte == common::mark_offset && cqe.card_owns.mask() == common::mark_bit);

  /// A CQE's last word as it lies in memory.
  class Kind {
   public:
    explicit Kind(const u8* entry) noexcept : bits_{load_once<u32>(entry + cqe.opcode.offset)} {}

    [[nodiscard]] u32 in_any_lap() const noexcept { return bits_ & meaningful; }
    [[nodiscard]] bool card_owns() const noexcept { return (bits_ & stored(cqe.card_owns)) != 0; }
    [[nodiscard]] u32 opcode() const noexcept { return static_cast<u8>(bits_); }
    [[nodiscard]] bool failed() const noexcept { return opcode() >= Cqe::receive_error; }
    [[nodiscard]] bool is_good_send() const noexcept {
      return (bits_ & stored(cqe.is_send)) != 0 && !failed();
    }

    [[nodiscard]] bool is_payload_send() const noexcept {
      constexpr u32 other_opcodes = stored(cqe.opcode) & ~common::payload_opcodes;
      return ((bits_ - stored(cqe.is_send)) & (stored(cqe.is_send) | other_opcodes)) == 0;
    }

    /// The send bit of an error entry means nothing.
    [[nodiscard]] bool is_send() const noexcept { return is_good_send() || opcode() == Cqe::send_error; }

    bool operator==(const Kind& other) const noexcept { return ((bits_ ^ other.bits_) & meaningful) == 0; }

   private:
    static constexpr u32 stored(const FieldInfo& field) { return big_endian(static_cast<u32>(field.mask())); }
    static constexpr u32 meaningful =
        big_endian(static_cast<u32>(cqe.opcode.mask() | cqe.is_send.mask() | cqe.card_owns.mask()));

    u32 bits_;
  };

  /// By the opcode of the message's last packet.
  static constexpr common::Outcomes receive_outcomes = [] {
    constexpr u32 send_last_immediate = 0x03;
    constexpr u32 send_only_immediate = 0x05;
    constexpr u32 write_last_immediate = 0x09;
    constexpr u32 write_only_immediate = 0x0b;
    common::Outcomes table{};
    table.fill(common::outcome(Status::success, Operation::receive));
    table[send_last_immediate] = table[send_only_immediate] =
        common::outcome(Status::success, Operation::receive, CompletionFlags::with_immediate);
    table[write_last_immediate] = table[write_only_immediate] =
        common::outcome(Status::success, Operation::write_arrived, CompletionFlags::with_immediate);
    return table;
  }();

  static bool is_ready(Kind kind, const common::CompletionRing& /*ring*/, u32 /*counter*/) noexcept {
    return !kind.card_owns();
  }
  static bool is_kind(u32 ready_kind, const u8* entry, u32 /*seen*/) noexcept {
    return Kind{entry}.in_any_lap() == ready_kind;
  }
  static u8 ready_mark(const common::CompletionRing& /*ring*/, u32 /*counter*/) noexcept { return 0; }

  static constexpr u64 tail_bits = round_down(cqe.wqe_offset.mask(), layout::Control::smallest_stride) << 32 |
                                   cqe.opcode.mask() | cqe.is_send.mask() | cqe.card_owns.mask();
  static u64 tail_step(const common::WorkRing& ring) noexcept { return ring.stride << 32; }

  static Qpn qpn(const u8* entry) noexcept { return cqe.qpn.read(entry); }
  static u32 bytes(const u8* entry) noexcept { return cqe.bytes.read(entry); }
  static u32 immediate(const u8* entry) noexcept { return cqe.immediate.read(entry); }
  static u32 wqe(const u8* entry) noexcept { return cqe.wqe_offset.read(entry); }
  static u8 syndrome(const u8* entry) noexcept { return layout::error_cqe.syndrome.read(entry); }
  static u8 vendor_syndrome(const u8* entry) noexcept {
    return layout::error_cqe.vendor_syndrome.read(entry);
  }

  /// Old firmware may name the last slot as one byte before the first; the mask makes that right.
  static u64 slot_in(const common::WorkRing& ring, u32 wqe) noexcept {
    return (wqe - static_cast<u32>(ring.offset)) >> ring.stride_shift & static_cast<u32>(ring.mask);
  }
  static u32 slot_in_shared(const common::SharedRing& ring, u32 wqe) noexcept {
    return wqe >> ring.stride_shift & ring.mask;
  }

  [[gnu::always_inline]] static void put_source(Completion& out, const u8* entry,
                                                CompletionFlags flags) noexcept {
    common::put_source(cqe, out, entry, flags);
  }

  [[gnu::always_inline]] static void hand_back(u8* entry) noexcept {
    barrier<Order::contents_before_handback>();
    store_once<u8>(entry + layout::owner_byte, layout::owned_by_card);
  }

  [[gnu::always_inline]] static void publish(common::CompletionRing& ring, u32 consumed) noexcept {
    if constexpr (mode == Mode::mem_free) {
      u8* const record = ring.record;
      ring.consumed = consumed;
      barrier<Order::handback_before_counter>();
      store_once<u32>(record, big_endian(consumed));
    } else if (const u32 more = consumed - std::exchange(ring.consumed, consumed); more > 0) {
      ring.doorbell.ring<u64>(
          layout::tavor::command_for(layout::tavor::CqCommand::consume, ring.cqn, more - 1));
    }
  }

  static void move(u8* to, const u8* from) noexcept { std::memcpy(to, from, Cqe::size); }

  /// Tavor reports one error for all the WQEs of the doorbells that it had taken, and counts those.
  static bool stands_for_more(const common::WorkRing& ring, u8* entry) noexcept {
    using layout::control;
    using layout::error_cqe;
    if constexpr (mode == Mode::mem_free) return false;
    const u8* const link = ring.wqe(slot_in(ring, wqe(entry)));
    const u32 doorbells = error_cqe.tavor_doorbells.read(entry);
    const bool rung = control.next_rung.read(link);
    if (ring.finished() == ring.posted || control.next_segments.read(link) == 0 || (rung && doorbells == 0))
      return false;
    error_cqe.tavor_doorbells.write(entry, rung ? doorbells - 1 : doorbells);
    error_cqe.syndrome.write(entry, common::flush_syndrome);
    cqe.wqe_offset.write(entry, control.next_offset_64.read(link) * layout::Control::smallest_stride);
    return true;
  }
};

}  // namespace barehca::mthca
