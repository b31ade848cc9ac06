#include "drivers/mthca/icm_plan.hpp"

#include "drivers/common/multicast.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

using common::entries_for;

constexpr u64 default_qps = 1 << 16;
constexpr u64 default_cqs = 1 << 14;  // each may need an entry in the event queue, which is always pinned
constexpr u64 default_srqs = 1 << 10;
constexpr u64 default_mpts = 1 << 18;
constexpr u64 default_mtts = 1 << 23;
constexpr u64 default_multicast_groups = 1 << 10;  // this table too is always pinned
constexpr u64 default_responder_depth = 16;

constexpr u64 most_eqs = 32;        // the arm register's low word
constexpr u64 most_mpts = 1 << 23;  // for Sinai's fast keys
constexpr u64 most_mtts = 1 << 28;
constexpr u64 most_uarc_bytes = 256 * 1024;  // what Linux uses
constexpr u64 rdb_address_limit = u64{1} << 32;

// Every queue takes one record from each half of a UAR's context.
u64 uarc_bytes_for(u64 queues, const CardLimits& limits) {
  const u64 per_uar = divide_up(queues, limits.uars.most - first_uar(limits));
  const u64 bytes = 2 * std::max(std::bit_ceil(per_uar * record_spacing), memory::page_size);
  if (bytes > most_uarc_bytes) {
    fail(std::errc::invalid_argument,
         "the Profile has room for {} queues of all kinds, but the card has doorbells for {}; ask for fewer",
         queues, (limits.uars.most - first_uar(limits)) * most_uarc_bytes / 2 / record_spacing);
  }
  return bytes;
}

}  // namespace

u32 IcmPlan::responder_depth() const { return static_cast<u32>(rdb.entry_bytes / layout::rdb_entry_bytes); }

TableCounts counts_for(const Profile& profile, const CardLimits& limits) {
  TableCounts counts{};
  counts.qps = entries_for(
      {"queue_pairs", profile.queue_pairs, default_qps, first_ordinary_qp(limits), limits.qps.most});
  counts.rdb_per_qp = entries_for(
      {"responder_depth", profile.responder_depth, default_responder_depth, 0, limits.responder_depth});
  counts.cqs = entries_for({"completion_queues", profile.completion_queues, default_cqs,
                            limits.cqs.reserved + OwnUse::cqs, limits.cqs.most});
  counts.srqs = entries_for({"shared_receive_queues", profile.shared_receive_queues, default_srqs,
                             limits.srqs.reserved, limits.srqs.most});
  counts.eqs = std::min(limits.eqs.most, most_eqs);

  // Each queue's ring is a region, and takes a segment of translation entries.
  const u64 queues = counts.qps + counts.cqs + counts.srqs;
  counts.mpts =
      entries_for({"regions", profile.regions, default_mpts, limits.mpts.reserved + OwnUse::regions + queues,
                   std::min(limits.mpts.most, most_mpts)});
  const u64 own_mtts =
      (std::bit_ceil(limits.reserved_mtt_segments) + OwnUse::regions + queues) * layout::Mtt::per_segment;
  counts.mtt_segments =
      entries_for({"translation_entries", profile.translation_entries, default_mtts, own_mtts, most_mtts}) /
      layout::Mtt::per_segment;

  // Groups may all collide, so only the table's overflow half counts.
  counts.multicast_entries = 2 * entries_for({"multicast_groups", profile.multicast_groups,
                                              default_multicast_groups, 0, limits.multicast_entries / 2});
  counts.uars = limits.uars.most;
  counts.uarc_bytes = uarc_bytes_for(queues, limits);
  return counts;
}

IcmPlan plan_icm(const TableCounts& counts, const CardLimits& limits) {
  IcmPlan plan;
  plan.qpc = {counts.qps, limits.qps.entry_bytes};
  plan.srqc = {counts.srqs, limits.srqs.entry_bytes};
  plan.cqc = {counts.cqs, limits.cqs.entry_bytes};
  plan.eqpc = {counts.qps, limits.eqpc_bytes};
  plan.eqc = {counts.eqs, limits.eqs.entry_bytes};
  plan.rdb = {counts.qps, counts.rdb_per_qp * layout::rdb_entry_bytes};
  plan.multicast = {counts.multicast_entries, common::MulticastEntry::size};
  plan.mpt = {counts.mpts, limits.mpts.entry_bytes};
  plan.mtt = {counts.mtt_segments, layout::Mtt::per_segment * layout::Mtt::size};
  plan.uar_scratch = {counts.uars, limits.uars.entry_bytes};
  plan.uarc = {counts.uars, counts.uarc_bytes};

  // The two tables of end-to-end contexts are never used, but need a base of their own.
  plan.bytes =
      common::lay_out({&plan.qpc, &plan.eec, &plan.srqc, &plan.cqc, &plan.eqpc, &plan.eeec, &plan.eqc,
                       &plan.rdb, &plan.multicast, &plan.mpt, &plan.mtt, &plan.uar_scratch, &plan.uarc});
  if (plan.bytes > limits.icm_bytes) {
    fail(std::errc::invalid_argument,
         "the Profile needs {} MiB of context space, but the card has {} MiB; ask for less", plan.bytes >> 20,
         limits.icm_bytes >> 20);
  }
  if (plan.rdb.base + plan.rdb.bytes() > rdb_address_limit) {
    fail(std::errc::invalid_argument,
         "the Profile puts the read buffers past the 4 GiB that the card can address; lower "
         "Profile::queue_pairs or "
         "Profile::responder_depth");
  }
  return plan;
}

Image<layout::InitHca> init_hca_for(const IcmPlan& plan) {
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
  image.set(init_hca.uar_scratch_base, plan.uar_scratch.base).set(init_hca.log_uars, plan.uarc.log_entries());
  image.set(init_hca.uarc_base, plan.uarc.base);
  image.set(init_hca.log_uarc_pages, log2_up(plan.uarc.entry_bytes / memory::page_size));
  return image;
}

}  // namespace barehca::mthca
