#pragma once

#include "drivers/common/firmware/queries.hpp"

namespace barehca::mthca {

enum class Mode : u8 {
  mem_free,  ///< Contexts in host memory, and doorbell records.
  tavor,     ///< Contexts in the card's own memory, and a doorbell for everything.
};

/// How one InfiniHost differs from the next, beyond what its firmware reports.
struct Chip {
  Mode mode;
  common::FirmwareVersion last_firmware;

  /// Faster key look-up, in return for a promise about how keys are numbered.
  bool fast_keys = false;

  /// For firmware too old to report them: a bit for each code.
  u32 static_rates = 0x3;
};

inline constexpr Chip sinai{Mode::mem_free, {1, 2, 0}, true, 0xf};
inline constexpr Chip arbel{Mode::mem_free, {5, 3, 0}};
inline constexpr Chip arbel_as_tavor{Mode::tavor, {4, 8, 200}};
inline constexpr Chip original_tavor{Mode::tavor, {3, 5, 0}};

}  // namespace barehca::mthca
