// InfiniBand's numbers, addresses and access rights.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace barehca {

using Timeout = std::chrono::nanoseconds;

enum class Lid : std::uint16_t {};
enum class Qpn : std::uint32_t {};
enum class Guid : std::uint64_t {};
enum class Key : std::uint32_t {};         ///< Names a memory region, locally or to a peer.
using Gid = std::array<std::uint8_t, 16>;  ///< In wire order.

inline constexpr Qpn multicast_qpn{0xffffff};

/// The plain number behind a Lid, a Key or any other enumeration.
template <class Enum>
requires std::is_enum_v<Enum>
constexpr std::underlying_type_t<Enum> value_of(Enum value) noexcept {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

/// True for the library's enumerations whose values are sets of bits. Not for programs to specialise.
template <class Enum>
inline constexpr bool is_flag_set = false;

template <class Enum>
requires is_flag_set<Enum>
constexpr Enum operator|(Enum a, Enum b) noexcept { return static_cast<Enum>(value_of(a) | value_of(b)); }

template <class Enum>
requires is_flag_set<Enum>
constexpr Enum operator&(Enum a, Enum b) noexcept { return static_cast<Enum>(value_of(a) & value_of(b)); }

/// Whether `set` holds every bit of `wanted`.
template <class Enum>
requires is_flag_set<Enum>
constexpr bool has(Enum set, Enum wanted) noexcept { return (set & wanted) == wanted; }

/// Local reading is always allowed. remote_write and remote_atomic on a region imply local_write.
enum class Access : std::uint32_t {
  none = 0,
  local_write = 1,
  remote_write = 2,
  remote_read = 4,
  remote_atomic = 8,
};
template <>
inline constexpr bool is_flag_set<Access> = true;

enum class Transport : std::uint8_t { rc, uc, ud };

/// What goes into a global route header.
struct GlobalRoute {
  Gid destination{};
  std::uint8_t source_gid_index = 0;
  std::uint8_t hop_limit = 1;
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;  ///< 20 bits

  bool operator==(const GlobalRoute&) const = default;
};

/// The way from a local port to a peer or a multicast group.
struct Address {
  Lid lid{};
  std::uint8_t service_level = 0;
  std::uint8_t source_path_bits = 0;
  std::uint32_t max_rate_mbps = 0;  ///< 0 is the port's full rate.
  std::optional<GlobalRoute> global;

  bool operator==(const Address&) const = default;
};

}  // namespace barehca
