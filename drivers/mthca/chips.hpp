#pragma once

#include <fmt/core.h>

#include <array>

#include "lib/base/bytes.hpp"

namespace barehca::mthca {

/// Major, minor, subminor.
using FirmwareVersion = std::array<u32, 3>;

inline std::string to_string(const FirmwareVersion& version) {
  return fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

/// How one InfiniHost differs from the next, beyond what its firmware reports.
struct Chip {
  FirmwareVersion last_firmware;

  /// Faster key look-up, in return for a promise about how keys are numbered.
  bool fast_keys;

  /// For firmware too old to report them: a bit for each code.
  u32 static_rates;
};

inline constexpr Chip sinai{{1, 2, 0}, true, 0xf};
inline constexpr Chip arbel{{5, 3, 0}, false, 0x3};

}  // namespace barehca::mthca
