#include "lib/model/mthca/tables.hpp"

#include "lib/model/mthca/layout/contexts.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u64 rdb_entry_bytes = 32;
constexpr u32 log_max_optimised_mpts = 23;
constexpr u32 log_min_mgm_entry_bytes = 6;

MulticastTable::Shape multicast_shape(Card& card, const Image<QueryDevLim>& limits,
                                      const Image<InitHca>& request) {
  const u32 log_entry_bytes = request.get(init_hca.log_mgm_entry_size);
  const u32 buckets = request.get(init_hca.mgm_buckets);
  const u64 count =
      table_entries(card, "MGM", request.get(init_hca.log_mgms), limits.get(dev_lim.log_max_groups));
  if (log_entry_bytes < log_min_mgm_entry_bytes || log_entry_bytes > page_shift ||
      !std::has_single_bit(buckets) || buckets > count || request.get(init_hca.mgm_hash_function) != 0) {
    refuse(card, hca_rules.table_layout, "asked for {} multicast entries of 2^{} bytes, with {} buckets",
           count, log_entry_bytes, buckets);
  }
  return {request.get(init_hca.mgm_base), 1U << log_entry_bytes, static_cast<u32>(count), buckets};
}

}  // namespace

Tables::Tables(Card& card, const Profile& profile, const Image<InitHca>& request)
    : multicast{multicast_shape(card, profile.limits, request)} {
  const auto limit = [&](const auto& field) { return profile.limits.get(field); };
  const auto reserved = [&](const auto& field) { return u64{1} << limit(field); };
  const auto base = [&](const auto& field) { return field.place(request.get(field)); };
  const auto sized = [&](std::string_view name, u64 at, u64 entry_bytes, const auto& log_entries,
                         u32 log_limit, u64 reserved_entries) {
    return Table{name, at, entry_bytes, table_entries(card, name, request.get(log_entries), log_limit),
                 reserved_entries};
  };
  const u32 log_max_mpts =
      request.get(init_hca.key_optimisation) ? log_max_optimised_mpts : limit(dev_lim.log_max_mpts);

  qps = sized("QP", base(init_hca.qpc_base_128), limit(dev_lim.qpc_entry_size), init_hca.log_qps,
              limit(dev_lim.log_max_qps), reserved(dev_lim.log_reserved_qps));
  extended_qps = {"extended QP", base(init_hca.eqpc_base), limit(dev_lim.eqpc_entry_size), qps.entries,
                  qps.reserved};
  srqs = sized("SRQ", base(init_hca.srqc_base_32), limit(dev_lim.srqc_entry_size), init_hca.log_srqs,
               limit(dev_lim.log_max_srqs), reserved(dev_lim.log_reserved_srqs));
  cqs = sized("CQ", base(init_hca.cqc_base_64), limit(dev_lim.cqc_entry_size), init_hca.log_cqs,
              limit(dev_lim.log_max_cqs), reserved(dev_lim.log_reserved_cqs));
  eqs = sized("EQ", base(init_hca.eqc_base_64), limit(dev_lim.eqc_entry_size), init_hca.log_eqs,
              limit(dev_lim.log_max_eqs), reserved(dev_lim.reserved_eqs));
  mpts = sized("MPT", base(init_hca.mpt_base), Mpt::size, init_hca.log_mpts, log_max_mpts,
               reserved(dev_lim.log_reserved_mpts));
  mtts = {"MTT", base(init_hca.mtt_base), MttEntry::size, 0, reserved(dev_lim.log_reserved_mtts)};
  rdbs = {"RDB", base(init_hca.rdb_base), rdb_entry_bytes};
  groups = {"multicast", multicast.base, multicast.entry_bytes, multicast.entries};
  scratch = {"UAR scratch", base(init_hca.uar_scratch_base), limit(dev_lim.uar_scratch_entry_size),
             profile.uar_pages()};
}

std::vector<Table*> Tables::all() {
  return {&qps, &extended_qps, &srqs, &cqs, &eqs, &mpts, &mtts, &rdbs, &groups, &scratch};
}

}  // namespace barehca::model::mthca
