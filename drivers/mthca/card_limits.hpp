#pragma once

#include "drivers/common/firmware/card_limits.hpp"
#include "drivers/mthca/chips.hpp"

namespace barehca::mthca {

/// As many as the arm register's low word has bits for.
inline constexpr u64 most_eqs = 32;

struct CardLimits : common::CardLimits {
  Mode mode;
  u64 eqpc_bytes;
  u64 icm_bytes;
  u32 port_widths;
  u32 vl_code;

  /// The UAR after the firmware's is set aside for a kernel.
  [[nodiscard]] u64 first_uar() const { return uars.reserved + 1; }
};

/// Throws, naming the field, on an answer that no working card gives.
CardLimits decode_limits(const Image<common::DevLim>& answer, const Chip& chip, u64 uar_bar_bytes);
CardLimits query_limits(common::Firmware& firmware, const Chip& chip);

}  // namespace barehca::mthca
