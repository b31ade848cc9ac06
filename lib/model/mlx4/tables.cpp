#include "lib/model/mlx4/tables.hpp"

#include <algorithm>

#include "lib/model/mlx4/layout/registers.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u32 log_min_mgm_entry_bytes = 6;

/// The cMPT table has room for every possible number of each of these, in this order.
constexpr u64 cmpts_per_kind = 1 << 24;
constexpr std::array<std::string_view, 4> cmpt_names{"a QP's cMPT entry", "an SRQ's cMPT entry",
                                                     "a CQ's cMPT entry", "an EQ's cMPT entry"};

MulticastTable::Shape multicast_shape(Card& card, const Image<QueryDevCap>& limits,
                                      const Image<InitHca>& request) {
  const u32 log_entry_bytes = request.get(init_hca.log_mgm_entry_size);
  const u32 buckets = 1U << request.get(init_hca.log_mgm_buckets);
  const u64 count =
      table_entries(card, "MGM", request.get(init_hca.log_mgms), limits.get(dev_cap.log_max_groups));
  if (log_entry_bytes < log_min_mgm_entry_bytes || log_entry_bytes > page_shift || buckets > count) {
    refuse(card, hca_rules.table_layout, "asked for {} multicast entries of 2^{} bytes, with {} buckets",
           count, log_entry_bytes, buckets);
  }
  return {request.get(init_hca.mgm_base), 1U << log_entry_bytes, static_cast<u32>(count), buckets, true};
}

/// A table with one entry for each of `contexts`.
Table beside(const Table& contexts, std::string_view name, u64 base, u64 entry_bytes) {
  return {name, base, entry_bytes, contexts.entries, contexts.reserved};
}

}  // namespace

Tables::Tables(Card& card, const Profile& profile, const Image<InitHca>& request, u64 icm_size)
    : multicast{multicast_shape(card, profile.limits, request)} {
  const auto limit = [&](const auto& field) { return profile.limits.get(field); };
  const auto reserved = [&](const auto& field) { return u64{1} << limit(field); };
  const auto base = [&](const auto& field) { return field.place(request.get(field)); };
  const auto entries = [&](std::string_view name, const auto& log_entries, const auto& log_limit) {
    return table_entries(card, name, request.get(log_entries), limit(log_limit));
  };
  // An EQ whose doorbell lies in a reserved UAR page is of no use.
  const u64 reserved_eqs =
      std::max(reserved(dev_cap.log_reserved_eqs), u64{eqs_per_page} * limit(dev_cap.reserved_uars));

  qps.contexts = {"QP", base(init_hca.qpc_base), limit(dev_cap.qpc_entry_size),
                  entries("QP", init_hca.log_qps, dev_cap.log_max_qps), reserved(dev_cap.log_reserved_qps)};
  srqs.contexts = {"SRQ", base(init_hca.srqc_base), limit(dev_cap.srqc_entry_size),
                   entries("SRQ", init_hca.log_srqs, dev_cap.log_max_srqs),
                   reserved(dev_cap.log_reserved_srqs)};
  cqs.contexts = {"CQ", base(init_hca.cqc_base), limit(dev_cap.cqc_entry_size),
                  entries("CQ", init_hca.log_cqs, dev_cap.log_max_cqs), reserved(dev_cap.log_reserved_cqs)};
  eqs.contexts = {"EQ", base(init_hca.eqc_base), limit(dev_cap.eqc_entry_size),
                  entries("EQ", init_hca.log_eqs, dev_cap.log_max_eqs), reserved_eqs};
  mpts = {"MPT", base(init_hca.mpt_base), limit(dev_cap.mpt_entry_size),
          entries("MPT", init_hca.log_mpts, dev_cap.log_max_mpts), reserved(dev_cap.log_reserved_mpts)};
  mtts = {"MTT", base(init_hca.mtt_base), MttEntry::size, 0, reserved(dev_cap.log_reserved_mtts)};

  Table auxiliary = beside(qps.contexts, "AUXC", base(init_hca.auxc_base), limit(dev_cap.auxc_entry_size));
  Table alternate = beside(qps.contexts, "ALTC", base(init_hca.altc_base), limit(dev_cap.altc_entry_size));
  Table responder = beside(qps.contexts, "RDMARC", base(init_hca.rdmarc_base),
                           limit(dev_cap.rdmarc_entry_size) << request.get(init_hca.log_rdmarcs_per_qp));
  Table groups{"multicast", multicast.base, multicast.entry_bytes, multicast.entries};
  Table cmpts{"cMPT", base(init_hca.cmpt_base), limit(dev_cap.cmpt_entry_size),
              cmpt_names.size() * cmpts_per_kind};
  place_tables(card,
               {&qps.contexts, &srqs.contexts, &cqs.contexts, &eqs.contexts, &mpts, &mtts, &auxiliary,
                &alternate, &responder, &groups, &cmpts},
               icm_size);

  qps.others = {auxiliary, alternate, responder};
  for (u32 kind = 0; ObjectTables * tables : {&qps, &srqs, &cqs, &eqs}) {
    const u64 part = cmpts.base + kind * cmpts_per_kind * cmpts.entry_bytes;
    tables->others.push_back(beside(tables->contexts, cmpt_names[kind++], part, cmpts.entry_bytes));
  }
}

ObjectEntries::ObjectEntries(IcmMap& icm, const ObjectTables& tables, u32 number) {
  entries_.emplace_back(icm, tables.contexts.entry(number), tables.contexts.name);
  for (const Table& table : tables.others) entries_.emplace_back(icm, table.entry(number), table.name);
}

void ObjectEntries::store(ConstBytes context) {
  for (IcmEntry& entry : entries_) entry.store(std::exchange(context, {}));
}

void ObjectEntries::verify() const {
  for (const IcmEntry& entry : entries_) entry.verify();
}

void ObjectEntries::erase() {
  for (IcmEntry& entry : entries_) entry.erase();
}

}  // namespace barehca::model::mlx4
