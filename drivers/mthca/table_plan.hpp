// Where each context table lies: in ICM, or in Tavor mode in the card's own memory. Pure arithmetic.
#pragma once

#include "drivers/common/tables/table_counts.hpp"
#include "drivers/common/tables/table_layout.hpp"
#include "drivers/mthca/card_limits.hpp"
#include "drivers/mthca/layout/bring_up.hpp"

namespace barehca::mthca {

struct TablePlan {
  common::TableCounts counts;
  common::Table qpc, eec, srqc, cqc, eqpc, eeec, eqc, rdb, multicast, mpt, mtt, uar_scratch, uarc;
  u64 bytes = 0;
};

/// Each doorbell record gets a cache line, so that threads on their own queues share none.
inline constexpr u64 record_spacing = 64;

/// The size of a UAR's context that gives every queue its doorbell records.
u64 uarc_bytes_for(const common::TableCounts& counts, const CardLimits& limits);

/// Throws if the tables do not fit the `room` bytes from `start`. Tavor mode has no UAR contexts.
TablePlan plan_tables(const common::TableCounts& counts, const CardLimits& limits, u64 uarc_bytes, u64 start,
                      u64 room);

Image<layout::InitHca> init_hca_for(const TablePlan& plan);

}  // namespace barehca::mthca
