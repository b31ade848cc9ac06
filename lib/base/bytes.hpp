// Big-endian access to memory of any alignment, and rounding.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace barehca {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

using Bytes = std::span<u8>;
using ConstBytes = std::span<const u8>;

static_assert(std::endian::native == std::endian::little, "barehca supports little-endian hosts only");

/// Converts between host and big-endian order, in either direction.
template <std::unsigned_integral T>
constexpr T big_endian(T value) {
  if constexpr (sizeof(T) == 1) return value;
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
}

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <std::unsigned_integral T>
T load_be(const void* from) {
  return big_endian(load<T>(from));
}

/// The width is always named by the caller, never taken from the value.
template <std::unsigned_integral T>
void store_be(void* to, std::type_identity_t<T> value) {
  store(to, big_endian(value));
}

constexpr u64 round_down(u64 value, u64 unit) { return value / unit * unit; }
constexpr u64 divide_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return divide_up(value, unit) * unit; }

/// The exponent of the smallest power of two that holds `value`; 0 for 0.
constexpr u32 log2_up(u64 value) { return value <= 1 ? 0 : static_cast<u32>(std::bit_width(value - 1)); }

}  // namespace barehca
