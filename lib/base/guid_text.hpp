#pragma once

#include <fmt/core.h>

#include <barehca/types.hpp>
#include <string>

namespace barehca {

/// "0002:c902:0000:0100"
inline std::string format_guid(Guid guid) {
  const auto part = [&](int shift) { return static_cast<std::uint16_t>(value_of(guid) >> shift); };
  return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", part(48), part(32), part(16), part(0));
}

}  // namespace barehca
