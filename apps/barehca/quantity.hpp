// Numbers and names as people type and read them. The parsers ignore letter case and surrounding space.
#pragma once

#include <array>
#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::cli {

inline constexpr u64 kibibyte = 1024;
inline constexpr u64 mebibyte = 1024 * kibibyte;
inline constexpr u64 gibibyte = 1024 * mebibyte;

/// In lower case, without surrounding white space.
std::string normalized(std::string_view text);

/// From 1 to `limit`: "4096", "4k", "4 KiB", "1.5MB". K, M and G are powers of 1024.
u64 parse_bytes(std::string_view text, u64 limit);

/// From 1 to `limit`: "5000", "5,000", "5k". K, M and G are powers of 1000.
u64 parse_count(std::string_view text, u64 limit);

/// From a second to a day.
std::chrono::seconds parse_seconds(std::string_view text);

/// The number of a card's port.
u8 parse_port(std::string_view text);

/// "512 B", "64 KiB", "1.50 MiB"
std::string format_bytes(u64 bytes);

/// The names of an enumeration whose values count from 0.
template <class Enum, std::size_t count>
struct Names {
  std::array<std::string_view, count> names;

  [[nodiscard]] constexpr std::string_view of(Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }
};

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices);

template <class Enum, std::size_t count>
Enum parse_name(std::string_view text, const Names<Enum, count>& names) {
  return static_cast<Enum>(parse_choice(text, names.names));
}

}  // namespace barehca::cli
