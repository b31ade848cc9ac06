#pragma once

#include "drivers/common/firmware/card_limits.hpp"
#include "drivers/common/firmware/firmware.hpp"

namespace barehca::mlx4 {

/// `ports` counts only those that can run InfiniBand, up to the first that cannot.
struct CardLimits : common::CardLimits {
  u64 rdmarc_bytes, auxc_bytes, altc_bytes, cmpt_bytes;
  u64 icm_bytes;
  u32 system_eqs;
  u32 log_message_bytes;
  u32 cqe_bytes;
  bool unicast_steering;
  std::string unsupported_port;
};

/// Throws, naming the field, on an answer that no working card gives.
CardLimits query_limits(common::Firmware& firmware);

/// Firmware that shares its EQs among functions tells which are ours only once it is running.
void update_eq_limits(common::Firmware& firmware, CardLimits& limits);

}  // namespace barehca::mlx4
