// How many entries each context table gets, from the Profile and the card's limits.
#pragma once

#include <barehca/device_options.hpp>

#include "drivers/common/firmware/card_limits.hpp"

namespace barehca::common {

/// Powers of two.
struct TableCounts {
  u64 qps, reads_per_qp, cqs, srqs, mpts, mtt_segments, multicast_entries;

  [[nodiscard]] u64 queues() const { return qps + cqs + srqs; }
};

/// What the driver and the management agent take of the tables that programs use too.
struct OwnUse {
  static constexpr u64 pds = 2;
  static constexpr u64 cqs = 1;
  static constexpr u64 special_qps = 4;
  static constexpr u64 regions = 1 + cqs + special_qps + 2;  // the agent's, the rings, and a CQ being resized
};

/// Throws, naming the Profile's field, if the card cannot hold that much.
TableCounts counts_for(const Profile& profile, const CardLimits& limits,
                       u64 default_translation_entries = 1 << 23);

/// Throws unless tables of `needed` bytes fit.
void check_context_space(u64 needed, u64 available);

}  // namespace barehca::common
