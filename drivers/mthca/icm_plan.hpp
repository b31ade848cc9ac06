// How large each context table is and where it lies in ICM. Pure arithmetic.
#pragma once

#include <barehca/device_options.hpp>

#include "drivers/common/table_layout.hpp"
#include "drivers/mthca/card_limits.hpp"

namespace barehca::mthca {

/// Powers of two.
struct TableCounts {
  u64 qps, rdb_per_qp, cqs, srqs, eqs, mpts, mtt_segments, multicast_entries, uars, uarc_bytes;
};

struct IcmPlan {
  common::Table qpc, eec, srqc, cqc, eqpc, eeec, eqc, rdb, multicast, mpt, mtt, uar_scratch, uarc;
  u64 bytes = 0;

  [[nodiscard]] u32 responder_depth() const;
  [[nodiscard]] u64 queues() const { return qpc.entries + cqc.entries + srqc.entries; }
};

/// QP0 and QP1 of two ports, even on a card with one, start at the first even number that is free.
constexpr u64 special_qp_base(const CardLimits& limits) { return round_up(limits.qps.reserved, 2); }
constexpr u64 first_ordinary_qp(const CardLimits& limits) { return special_qp_base(limits) + 4; }

/// The UAR after the firmware's is set aside for a kernel.
constexpr u64 first_uar(const CardLimits& limits) { return limits.uars.reserved + 1; }

/// Each doorbell record gets a cache line, so that threads on their own queues share none.
inline constexpr u64 record_spacing = 64;

/// What the driver and the management agent take of the tables that programs use too.
struct OwnUse {
  static constexpr u64 pds = 2;
  static constexpr u64 cqs = 1;
  static constexpr u64 special_qps = 4;
  static constexpr u64 regions = 1 + cqs + special_qps + 2;  // the agent's, the rings, and a CQ being resized
};

/// Throws, naming the Profile's field, if the card cannot hold that much.
TableCounts counts_for(const Profile& profile, const CardLimits& limits);
IcmPlan plan_icm(const TableCounts& counts, const CardLimits& limits);

Image<layout::InitHca> init_hca_for(const IcmPlan& plan);

}  // namespace barehca::mthca
