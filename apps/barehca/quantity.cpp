#include "apps/barehca/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::cli {
namespace {

constexpr std::string_view prefixes = "kmg";

/// Removes the commas or underscores of "1,000,000", and leaves those of "1,5".
std::string without_grouping(std::string text) {
  constexpr std::size_t group = 3;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
    if ((text[at] == ',' || text[at] == '_') && end - (at + 1) == group) text.erase(at, 1);
  }
  return text;
}

/// A number and an optional prefix. Doubles hold every whole number up to the command's limits exactly.
std::optional<double> parse_scaled(const std::string& text, double base) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || !std::isfinite(value)) return {};

  const std::string prefix = normalized({rest, end});
  if (prefix.empty()) return value;
  const std::size_t index = prefixes.find(prefix);
  if (prefix.size() != 1 || index == std::string_view::npos) return {};
  return value * std::pow(base, static_cast<double>(index + 1));
}

u64 whole_in_range(std::string_view text, double value, u64 limit, const std::string& limit_text) {
  if (value < 1 || value > static_cast<double>(limit)) {
    fail(std::errc::invalid_argument, "'{}' is not between 1 and {}", printable(text), limit_text);
  }
  constexpr double rounding_error = 1e-5;  // 1.1 times 1000 is not exactly 1100
  if (std::abs(value - std::round(value)) > rounding_error) {
    fail(std::errc::invalid_argument, "'{}' is not a whole number", printable(text));
  }
  return static_cast<u64>(std::round(value));
}

}  // namespace

std::string normalized(std::string_view text) { return lower_case(trimmed(text)); }

u64 parse_bytes(std::string_view text, u64 limit) {
  std::string number = without_grouping(normalized(text));
  for (const std::string_view unit : {"b", "i"}) {
    if (number.ends_with(unit)) number.pop_back();
  }
  const auto value = parse_scaled(number, kibibyte);
  if (!value) fail(std::errc::invalid_argument, "'{}' is not a size such as 64, 4K or 8M", printable(text));
  return whole_in_range(text, *value, limit, format_bytes(limit));
}

u64 parse_count(std::string_view text, u64 limit) {
  constexpr double thousand = 1000;
  const auto value = parse_scaled(without_grouping(normalized(text)), thousand);
  if (!value) fail(std::errc::invalid_argument, "'{}' is not a number", printable(text));
  return whole_in_range(text, *value, limit, std::to_string(limit));
}

std::chrono::seconds parse_seconds(std::string_view text) {
  constexpr std::chrono::seconds day = std::chrono::days{1};
  std::string number = normalized(text);
  if (number.ends_with('s')) number.pop_back();
  try {
    return std::chrono::seconds{parse_count(number, day.count())};
  } catch (const Error&) {
    fail(std::errc::invalid_argument, "'{}' is not a whole number of seconds from 1 to {}", printable(text),
         day.count());
  }
}

u8 parse_port(std::string_view text) {
  constexpr u64 max_port = 254;
  return static_cast<u8>(parse_count(text, max_port));
}

std::string format_bytes(u64 bytes) {
  for (const auto& [unit, name] : {std::pair{gibibyte, "GiB"}, {mebibyte, "MiB"}, {kibibyte, "KiB"}}) {
    if (bytes < unit) continue;
    if (bytes % unit == 0) return fmt::format("{} {}", bytes / unit, name);
    return fmt::format("{:.2f} {}", static_cast<double>(bytes) / static_cast<double>(unit), name);
  }
  return fmt::format("{} B", bytes);
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices) {
  const auto found = std::find(choices.begin(), choices.end(), normalized(text));
  if (found == choices.end()) {
    fail(std::errc::invalid_argument, "'{}' is none of {}", printable(text), fmt::join(choices, ", "));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace barehca::cli
