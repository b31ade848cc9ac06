#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::pci {

struct Address {
  u32 domain = 0;
  u8 bus = 0;
  u8 device = 0;
  u8 function = 0;

  /// Reads [DOMAIN:]BUS:DEVICE.FUNCTION in hexadecimal of either case. Leading zeros may be left out.
  static std::optional<Address> parse(std::string_view text);

  /// As sysfs spells it: "0000:03:00.0".
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Address&) const = default;
};

}  // namespace barehca::pci
