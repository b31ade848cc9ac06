#include "drivers/mthca/table_plan.hpp"

#include "drivers/common/tables/multicast.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

constexpr u64 most_uarc_bytes = 256 * 1024;  // what Linux uses
constexpr u64 rdb_address_limit = u64{1} << 32;

}  // namespace

// Every queue takes one record from each half of a UAR's context.
u64 uarc_bytes_for(const common::TableCounts& counts, const CardLimits& limits) {
  const u64 uars = limits.uars.most - limits.first_uar();
  const u64 bytes =
      2 * std::max(std::bit_ceil(divide_up(counts.queues(), uars) * record_spacing), memory::page_size);
  if (bytes > most_uarc_bytes) {
    fail(std::errc::invalid_argument,
         "the Profile has room for {} queues of all kinds, but the card has doorbells for {}; ask for fewer",
         counts.queues(), uars * most_uarc_bytes / 2 / record_spacing);
  }
  return bytes;
}

TablePlan plan_tables(const common::TableCounts& counts, const CardLimits& limits, u64 uarc_bytes, u64 start,
                      u64 room) {
  TablePlan plan{counts};
  plan.qpc = {counts.qps, limits.qps.entry_bytes};
  plan.srqc = {counts.srqs, limits.srqs.entry_bytes};
  plan.cqc = {counts.cqs, limits.cqs.entry_bytes};
  plan.eqpc = {counts.qps, limits.eqpc_bytes};
  plan.eqc = {std::min(limits.eqs.most, most_eqs), limits.eqs.entry_bytes};
  plan.rdb = {counts.qps, counts.reads_per_qp * layout::rdb_entry_bytes};
  plan.multicast = {counts.multicast_entries, common::MulticastEntry::size};
  plan.mpt = {counts.mpts, limits.mpts.entry_bytes};
  plan.mtt = {counts.mtt_segments, common::Mtt::per_segment * common::Mtt::size};
  plan.uar_scratch = {limits.uars.most, limits.uars.entry_bytes};
  plan.uarc = {limits.uars.most, uarc_bytes};

  // The two tables of end-to-end contexts are never used, but need a base of their own.
  plan.bytes =
      common::lay_out({&plan.qpc, &plan.eec, &plan.srqc, &plan.cqc, &plan.eqpc, &plan.eeec, &plan.eqc,
                       &plan.rdb, &plan.multicast, &plan.mpt, &plan.mtt, &plan.uar_scratch, &plan.uarc},
                      start) -
      start;
  common::check_context_space(plan.bytes, room);
  if (plan.rdb.base - start + plan.rdb.bytes() > rdb_address_limit) {
    fail(std::errc::invalid_argument,
         "the Profile puts the read buffers past the 4 GiB that the card can address; lower "
         "Profile::queue_pairs or "
         "Profile::responder_depth");
  }
  return plan;
}

Image<layout::InitHca> init_hca_for(const TablePlan& plan) {
  using layout::init_hca;
  constexpr u32 shift = layout::InitHca::shared_base_shift;
  Image<layout::InitHca> image;
  image.set(init_hca.check_ud_port, true);
  image.set(init_hca.qpc_base, plan.qpc.base >> shift).set(init_hca.log_qps, plan.qpc.log_entries());
  image.set(init_hca.srqc_base, plan.srqc.base >> shift).set(init_hca.log_srqs, plan.srqc.log_entries());
  image.set(init_hca.cqc_base, plan.cqc.base >> shift).set(init_hca.log_cqs, plan.cqc.log_entries());
  image.set(init_hca.eqc_base, plan.eqc.base >> shift).set(init_hca.log_eqs, plan.eqc.log_entries());
  image.set(init_hca.eec_base, plan.eec.base >> shift).set(init_hca.eeec_base, plan.eeec.base);
  image.set(init_hca.eqpc_base, plan.eqpc.base).set(init_hca.rdb_base, plan.rdb.base);
  image.set(init_hca.multicast_base, plan.multicast.base);
  image.set(init_hca.log_multicast_entry_bytes, log2_up(plan.multicast.entry_bytes));
  image.set(init_hca.multicast_buckets, static_cast<u32>(plan.multicast.entries / 2));
  image.set(init_hca.log_multicast_entries, plan.multicast.log_entries());
  image.set(init_hca.mpt_base, plan.mpt.base).set(init_hca.log_mpts, plan.mpt.log_entries());
  image.set(init_hca.mtt_base, plan.mtt.base);
  image.set(init_hca.uar_scratch_base, plan.uar_scratch.base);
  if (plan.uarc.entry_bytes > 0) {
    image.set(init_hca.uarc_base, plan.uarc.base).set(init_hca.log_uars, plan.uarc.log_entries());
    image.set(init_hca.log_uarc_pages, log2_up(plan.uarc.entry_bytes / memory::page_size));
  }
  return image;
}

}  // namespace barehca::mthca
