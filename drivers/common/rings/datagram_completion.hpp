// A datagram's Completion, made from its CQE by one shuffle.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "drivers/common/rings/segments.hpp"

namespace barehca::common {

#ifdef __x86_64__
inline constexpr bool shuffles_datagrams = true;

/// Gives what Decoder::decode_receive() does, for a datagram with no immediate data.
template <const auto& cqe>
class DatagramCompletion {
 public:
  DatagramCompletion(u32 outcome, Qpn qpn) noexcept : alike_{outcome | u64{value_of(qpn)} << 32} {}

  [[gnu::target("avx2")]] void operator()(Completion& out, u64 id, const u8* entry) const noexcept {
    using Longs16 [[gnu::vector_size(16)]] = long long;
    using Dwords32 [[gnu::vector_size(32)]] = u32;
    auto moved = reinterpret_cast<Words32>(_mm256_broadcastsi128_si256(load<Longs16>(entry + window)));
    shuffle_in_lanes(moved, __builtin_bit_cast(Bytes32, plan.sources));
    const auto lowered = reinterpret_cast<Dwords32>(moved) >> __builtin_bit_cast(Dwords32, plan.shifts);
    const Words32 whole = Words32{0, alike_} | (moved & __builtin_bit_cast(Words32, plan.kept)) |
                          (reinterpret_cast<Words32>(lowered) & __builtin_bit_cast(Words32, plan.lowered));
    std::memcpy(&out, &whole, sizeof out);
    out.id = id;
    if constexpr (!is_in_window(cqe.bytes)) out.bytes = cqe.bytes.read(entry);
  }

 private:
  static_assert(sizeof(Completion) == sizeof(Words32) && offsetof(Completion, status) == sizeof(u64));

  /// Where the 16 bytes of the CQE begin that are loaded.
  static constexpr u32 window = std::min(cqe.immediate.offset, cqe.source_qpn.offset);

  static constexpr bool is_in_window(const FieldInfo& field) {
    return field.offset - window < sizeof(Bytes16);
  }

  /// For each byte of a Completion: its source, and which bits stay, as they are or after their word's shift.
  struct Plan {
    std::array<u8, sizeof(Completion)> sources{}, kept{}, lowered{};
    std::array<u32, sizeof(Completion) / sizeof(u32)> shifts{};

    /// The field's lowest bit becomes bit `to_bit` of the byte at `to`.
    constexpr void move(const FieldInfo& field, std::size_t to, u32 to_bit = 0) {
      if (!is_in_window(field)) throw std::out_of_range{"field outside the window"};
      const u32 shift = field.low % 8 - to_bit;
      if (shift != 0) shifts[to / sizeof(u32)] = shift;
      for (u32 byte = field.low / 8; byte <= field.high / 8U; ++byte, ++to) {
        sources[to] = static_cast<u8>(field.offset - window + 3 - byte);
        (shift == 0 ? kept : lowered)[to] = static_cast<u8>(field.mask() >> 8 * byte) >> shift;
      }
    }
  };

  static constexpr Plan plan = [] {
    Plan moves;
    moves.move(cqe.has_grh, offsetof(Completion, flags),
               std::countr_zero(value_of(CompletionFlags::with_grh)));
    if (is_in_window(cqe.bytes)) moves.move(cqe.bytes, offsetof(Completion, bytes));
    if constexpr (requires { cqe.pkey_index; }) {
      moves.move(cqe.pkey_index, offsetof(Completion, immediate) + sizeof(u16));
    } else {
      moves.move(cqe.immediate, offsetof(Completion, immediate));
    }
    moves.move(cqe.source_qpn, offsetof(Completion, source_qpn));
    moves.move(cqe.source_lid, offsetof(Completion, source_lid));
    moves.move(cqe.service_level, offsetof(Completion, service_level));
    moves.move(cqe.path_bits, offsetof(Completion, path_bits));
    return moves;
  }();

  u64 alike_;
};
#else
inline constexpr bool shuffles_datagrams = false;

template <const auto& cqe>
class DatagramCompletion;
#endif

}  // namespace barehca::common
