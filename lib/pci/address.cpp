#include "lib/pci/address.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace barehca::pci {
namespace {

constexpr u8 max_device = 31;
constexpr u8 max_function = 7;

template <class T>
std::optional<T> parse_part(std::string_view text) {
  return parse_number<T>(trimmed(text), 16);
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  auto parts = split(text, ':');
  if (parts.size() == 2) parts.insert(parts.begin(), "0");
  if (parts.size() != 3) return std::nullopt;
  const auto slot = split(parts[2], '.');
  if (slot.size() != 2) return std::nullopt;

  const auto domain = parse_part<u32>(parts[0]);
  const auto bus = parse_part<u8>(parts[1]);
  const auto device = parse_part<u8>(slot[0]);
  const auto function = parse_part<u8>(slot[1]);
  if (!domain || !bus || !device || !function) return std::nullopt;
  if (*device > max_device || *function > max_function) return std::nullopt;
  return Address{*domain, *bus, *device, *function};
}

std::string Address::text() const {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

}  // namespace barehca::pci
