// The 16-byte WQE segments that InfiniHost and ConnectX lay out alike.
#pragma once

#include <barehca/requests.hpp>

#include "drivers/common/rings/instruction_set.hpp"
#include "lib/base/field.hpp"

namespace barehca::detail {

/// What a UD WQE starts its destination with, in the family's own form.
struct AddressVector {
  alignas(16) std::array<u8, 32> bytes;
};

}  // namespace barehca::detail

namespace barehca::common {

inline constexpr u32 segment_bytes = 16;
inline constexpr u32 control_bytes = 16;  ///< The first segment of a send WQE.
inline constexpr u32 inline_header_bytes = 4;

/// The top bit of a length would mark the segment as inline data.
inline constexpr u32 max_slice_bytes = 0x7fffffff;

/// Ends a receive's scatter list early.
inline constexpr Key end_of_list_key{0x100};

struct DataSegment {
  static constexpr u32 size = 16;
  Field<DataSegment, bool> is_inline{"is_inline", 0x00, 31, 31};
  Field<DataSegment> length{"length", 0x00, 30, 0};
  Field<DataSegment, Key> key{"key", 0x04, 31, 0};
  Field<DataSegment, u64> address{"address", 0x08, 63, 0};
};
inline constexpr DataSegment data_segment;

struct RemoteSegment {
  static constexpr u32 size = 16;
  Field<RemoteSegment, u64> address{"address", 0x00, 63, 0};
  Field<RemoteSegment, Key> key{"key", 0x08, 31, 0};
};
inline constexpr RemoteSegment remote_segment;

/// An address vector, and then these.
struct DatagramSegment {
  static constexpr u32 size = 48;
  Field<DatagramSegment, Qpn> qpn{"qpn", 0x20, 23, 0};
  Field<DatagramSegment> qkey{"qkey", 0x24, 31, 0};
};
inline constexpr DatagramSegment datagram_segment;

struct AtomicSegment {
  static constexpr u32 size = 16;
  Field<AtomicSegment, u64> operand{"operand", 0x00, 63, 0};
  Field<AtomicSegment, u64> compare{"compare", 0x08, 63, 0};
};
inline constexpr AtomicSegment atomic_segment;

[[gnu::always_inline]] inline void put_data(u8* to, const Slice& slice) noexcept {
  store_be<u32>(to + data_segment.key.offset, value_of(slice.key));
  store_be<u64>(to + data_segment.address.offset, slice.address);
  store_be<u32>(to + data_segment.length.offset, slice.length);
}

[[gnu::always_inline]] inline void put_end_of_list(u8* to) noexcept { put_data(to, {0, 0, end_of_list_key}); }

[[gnu::always_inline]] inline void put_remote(u8* to, const Remote& remote) noexcept {
  store_be<u64>(to + remote_segment.address.offset, remote.address);
  store<u64>(to + remote_segment.key.offset, big_endian(value_of(remote.key)));  // and the reserved word
}

[[gnu::always_inline]] inline void put_atomic(u8* to, u64 operand, u64 compare) noexcept {
  store_be<u64>(to + atomic_segment.operand.offset, operand);
  store_be<u64>(to + atomic_segment.compare.offset, compare);
}

/// As one word, with the Q_Key on top.
[[gnu::always_inline]] inline u64 qpn_and_qkey(const Destination& destination) noexcept {
  static_assert(offsetof(Destination, qkey) == offsetof(Destination, qpn) + sizeof(Qpn));
  return load<u64>(reinterpret_cast<const u8*>(&destination) + offsetof(Destination, qpn));
}

[[gnu::always_inline]] inline void put_inline_header(u8* to, u32 bytes) noexcept {
  store_be<u32>(to, static_cast<u32>(data_segment.is_inline.place(true)) | bytes);
}

// The vector forms serve bursts only: on a request that the caller has just filled in, a wide load
// stalls behind the narrow stores.
using Bytes16 [[gnu::vector_size(16)]] = u8;
using Bytes32 [[gnu::vector_size(32)]] = u8;
using Words32 [[gnu::vector_size(32)]] = u64;

static_assert(sizeof(Slice) == 16 && offsetof(Slice, length) == 8 && offsetof(Slice, key) == 12);
static_assert(sizeof(Remote) == 16 && offsetof(Remote, key) == 8);

template <bool vector>
[[gnu::always_inline]] inline void put_data(u8* to, const Slice& slice) noexcept {
  if constexpr (vector) {
    Bytes16 bytes;
    std::memcpy(&bytes, &slice, sizeof bytes);
    bytes = __builtin_shufflevector(bytes, bytes, 11, 10, 9, 8, 15, 14, 13, 12, 7, 6, 5, 4, 3, 2, 1, 0);
    std::memcpy(to, &bytes, sizeof bytes);
  } else {
    put_data(to, slice);
  }
}

template <bool vector = false>
[[gnu::always_inline]] inline void put_destination(u8* to, const Destination& destination) noexcept {
  static_assert(datagram_segment.qkey.offset == datagram_segment.qpn.offset + sizeof(Qpn));
  store_be<u64>(to + datagram_segment.qpn.offset, std::rotl(qpn_and_qkey(destination), 32));
  if constexpr (vector) {
    Words32 words;  // or the copy would be made in halves
    std::memcpy(&words, destination.vector, sizeof words);
    std::memcpy(to, &words, sizeof words);
  } else {
    std::memcpy(to, destination.vector, sizeof *destination.vector);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] inline void shuffle_in_lanes(Words32& words, const Bytes32& order) noexcept {
  using Chars32 [[gnu::vector_size(32)]] = char;
  words = reinterpret_cast<Words32>(
      __builtin_ia32_pshufb256(reinterpret_cast<Chars32>(words), reinterpret_cast<Chars32>(order)));
}
#endif

/// A remote segment and then a data segment, for a Write or a Read.
template <bool vector, class Kind>
[[gnu::always_inline]] inline void put_remote_and_data(u8* to, const Kind& request) noexcept {
  static_assert(offsetof(Write, from) == offsetof(Read, into) && offsetof(Write, to) == offsetof(Read, from));
  static_assert(offsetof(Write, to) == offsetof(Write, from) + sizeof(Slice));
  const u8* const slice = reinterpret_cast<const u8*>(&request) + offsetof(Write, from);
#ifdef __x86_64__
  if constexpr (vector) {
    // No portable shuffle compiles to the one instruction that also clears the reserved word.
    constexpr u8 zero = 0x80;
    constexpr Bytes32 order{7,  6,  5, 4, 3,  2,  1,  0,  11, 10, 9, 8, zero, zero, zero, zero,
                            11, 10, 9, 8, 15, 14, 13, 12, 7,  6,  5, 4, 3,    2,    1,    0};
    Words32 words;
    std::memcpy(&words, slice, sizeof words);
    words = __builtin_shufflevector(words, words, 2, 3, 0, 1);
    shuffle_in_lanes(words, order);
    std::memcpy(to, &words, sizeof words);
    return;
  }
#endif
  put_remote(to, *reinterpret_cast<const Remote*>(slice + sizeof(Slice)));
  put_data<vector>(to + segment_bytes, *reinterpret_cast<const Slice*>(slice));
}

template <class Piece>
[[gnu::always_inline]] inline void copy_both_ends(u8* to, const u8* from, u64 bytes) noexcept {
  std::memcpy(to, from, sizeof(Piece));
  std::memcpy(to + bytes - sizeof(Piece), from + bytes - sizeof(Piece), sizeof(Piece));
}

/// For inline data, where a call to memcpy would cost more than the copy. Reads no byte past the end.
[[gnu::always_inline]] inline void copy_short(u8* to, const u8* from, u64 bytes) noexcept {
  if (bytes >= sizeof(Bytes16) && bytes <= 2 * sizeof(Bytes16)) {
    copy_both_ends<Bytes16>(to, from, bytes);
  } else if (bytes >= sizeof(Bytes16)) {
    const u64 last = bytes - sizeof(Bytes16);
    u64 at = 0;
    do {
      std::memcpy(to + at, from + at, sizeof(Bytes16));
      make_opaque(at);  // or the compiler turns the loop back into that call
      at += sizeof(Bytes16);
    } while (at < last);
    std::memcpy(to + last, from + last, sizeof(Bytes16));
  } else if (bytes >= sizeof(u64)) {
    copy_both_ends<u64>(to, from, bytes);
  } else if (bytes >= sizeof(u32)) {
    copy_both_ends<u32>(to, from, bytes);
  } else if (bytes >= sizeof(u16)) {
    copy_both_ends<u16>(to, from, bytes);
  } else if (bytes == 1) {
    *to = *from;
  }
}

}  // namespace barehca::common
