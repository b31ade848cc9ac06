// Where each context table lies in ICM. Pure arithmetic.
#pragma once

#include "drivers/common/tables/table_counts.hpp"
#include "drivers/common/tables/table_layout.hpp"
#include "drivers/mlx4/card_limits.hpp"
#include "drivers/mlx4/layout/bring_up.hpp"

namespace barehca::mlx4 {

struct TablePlan {
  common::TableCounts counts;
  common::Table qpc, rdmarc, altc, auxc, srqc, cqc, eqc, mpt, mtt, multicast;

  /// Every queue has an entry in the cMPT, a sparse table with a part for each kind.
  common::Table qp_cmpt, srq_cmpt, cq_cmpt, eq_cmpt;
  u64 bytes = 0;
};

/// Throws, naming the Profile's field, if the card cannot hold that much.
TablePlan plan_tables(const Profile& profile, const CardLimits& limits);

Image<layout::InitHca> init_hca_for(const TablePlan& plan, const CardLimits& limits);

}  // namespace barehca::mlx4
