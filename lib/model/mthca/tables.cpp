#include "lib/model/mthca/tables.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u64 rdb_entry_bytes = 32;
constexpr u32 log_mebibyte = 20;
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

Tables::Tables(Card& card, const Profile& profile, const Image<InitHca>& request, u64 icm_size)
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
  const u32 log_max_uars = limit(dev_lim.log_uar_mebibytes) + log_mebibyte - page_shift;
  const u32 log_uarc_pages = request.get(init_hca.log_uarc_pages);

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
  mpts = sized("MPT", base(init_hca.mpt_base), limit(dev_lim.mpt_entry_size), init_hca.log_mpts, log_max_mpts,
               reserved(dev_lim.log_reserved_mpts));
  uar_contexts = sized("UAR context", base(init_hca.uarc_base),
                       page_bytes * table_entries(card, "UAR context page", log_uarc_pages, log_mebibyte),
                       init_hca.log_uars, log_max_uars, limit(dev_lim.reserved_uars));
  mtts = {"MTT", base(init_hca.mtt_base), MttEntry::size, 0, reserved(dev_lim.log_reserved_mtts)};
  rdbs = {"RDB", base(init_hca.rdb_base), rdb_entry_bytes};

  // The card touches none of these by index, but they take room.
  Table groups{"multicast", multicast.base, multicast.entry_bytes, multicast.entries};
  Table scratch{"UAR scratch", base(init_hca.uar_scratch_base), limit(dev_lim.uar_scratch_entry_size),
                uar_contexts.entries};
  Table eecs = sized("EE context", base(init_hca.eec_base_128), limit(dev_lim.eec_entry_size),
                     init_hca.log_eecs, limit(dev_lim.log_max_eecs), 0);
  Table extended_eecs{"extended EE context", base(init_hca.eeec_base), limit(dev_lim.eeec_entry_size),
                      eecs.entries};
  place_tables(card,
               {&qps, &extended_qps, &srqs, &cqs, &eqs, &mpts, &uar_contexts, &mtts, &rdbs, &groups, &scratch,
                &eecs, &extended_eecs},
               icm_size);
}

}  // namespace barehca::model::mthca
