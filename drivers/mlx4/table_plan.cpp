#include "drivers/mlx4/table_plan.hpp"

#include "drivers/common/tables/multicast.hpp"
#include "drivers/mlx4/layout/rings.hpp"

namespace barehca::mlx4 {
namespace {

constexpr u64 cmpt_part_entries = 1 << 24;
constexpr u64 cmpt_parts = 4;

// The firmware has contexts for this many EQs, however few the host is told of.
constexpr u64 physical_eqs = 1024;
constexpr u64 most_host_eqs = 128;

constexpr u32 init_hca_version = 2;

}  // namespace

TablePlan plan_tables(const Profile& profile, const CardLimits& limits) {
  TablePlan plan{common::counts_for(profile, limits)};
  const common::TableCounts& counts = plan.counts;
  plan.qpc = {counts.qps, limits.qps.entry_bytes};
  plan.rdmarc = {counts.qps, counts.reads_per_qp * limits.rdmarc_bytes};
  plan.altc = {counts.qps, limits.altc_bytes};
  plan.auxc = {counts.qps, limits.auxc_bytes};
  plan.srqc = {counts.srqs, limits.srqs.entry_bytes};
  plan.cqc = {counts.cqs, limits.cqs.entry_bytes};
  plan.eqc = {std::max<u64>(physical_eqs, std::bit_ceil(limits.system_eqs)), limits.eqs.entry_bytes};
  plan.mpt = {counts.mpts, limits.mpts.entry_bytes};
  plan.mtt = {counts.mtt_segments, common::Mtt::per_segment * common::Mtt::size};
  plan.multicast = {counts.multicast_entries, common::MulticastEntry::size};

  common::Table cmpt{cmpt_parts * cmpt_part_entries, limits.cmpt_bytes};
  plan.bytes = common::lay_out({&cmpt, &plan.qpc, &plan.rdmarc, &plan.altc, &plan.auxc, &plan.srqc, &plan.cqc,
                                &plan.eqc, &plan.mpt, &plan.mtt, &plan.multicast});
  common::check_context_space(plan.bytes, limits.icm_bytes);

  const auto part = [&](u64 number, const common::Table& of) {
    return common::Table{of.entries, cmpt.entry_bytes, cmpt.address_of(number * cmpt_part_entries)};
  };
  plan.qp_cmpt = part(0, plan.qpc);
  plan.srq_cmpt = part(1, plan.srqc);
  plan.cq_cmpt = part(2, plan.cqc);
  plan.eq_cmpt = part(3, plan.eqc);
  return plan;
}

Image<layout::InitHca> init_hca_for(const TablePlan& plan, const CardLimits& limits) {
  using layout::init_hca;
  constexpr u32 shift = layout::InitHca::shared_base_shift;
  Image<layout::InitHca> image;
  image.set(init_hca.version, init_hca_version).set(init_hca.check_ud_port, true);
  image.set(init_hca.cache_line_given, true)
      .set(init_hca.log_cache_line_16, log2_up(common::cache_line_bytes / 16));
  image.set(init_hca.wide_cqes, limits.cqe_bytes > layout::Cqe::size);
  image.set(init_hca.qpc_base, plan.qpc.base >> shift).set(init_hca.log_qps, plan.qpc.log_entries());
  image.set(init_hca.altc_base, plan.altc.base).set(init_hca.auxc_base, plan.auxc.base);
  image.set(init_hca.rdmarc_base, plan.rdmarc.base >> shift)
      .set(init_hca.log_reads_per_qp, log2_up(plan.counts.reads_per_qp));
  image.set(init_hca.srqc_base, plan.srqc.base >> shift).set(init_hca.log_srqs, plan.srqc.log_entries());
  image.set(init_hca.cqc_base, plan.cqc.base >> shift).set(init_hca.log_cqs, plan.cqc.log_entries());
  image.set(init_hca.eqc_base, plan.eqc.base >> shift).set(init_hca.system_eqs, limits.system_eqs);
  image.set(init_hca.log_eqs, limits.system_eqs != 0 ? layout::InitHca::eqs_by_system
                                                     : log2_up(std::min(limits.eqs.most, most_host_eqs)));
  image.set(init_hca.multicast_base, plan.multicast.base)
      .set(init_hca.unicast_steering, limits.unicast_steering);
  image.set(init_hca.log_multicast_entry_bytes, log2_up(plan.multicast.entry_bytes));
  image.set(init_hca.log_multicast_entries, plan.multicast.log_entries());
  image.set(init_hca.log_multicast_buckets, plan.multicast.log_entries() - 1);
  image.set(init_hca.mpt_base, plan.mpt.base).set(init_hca.log_mpts, plan.mpt.log_entries());
  image.set(init_hca.mtt_base, plan.mtt.base).set(init_hca.cmpt_base, plan.qp_cmpt.base);
  return image.set(init_hca.log_uars, log2_up(limits.uars.most));
}

}  // namespace barehca::mlx4
