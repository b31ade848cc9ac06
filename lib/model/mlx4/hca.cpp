#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {

Hca::Hca(const Chip& chip, IcmMap& icm_map, u64 icm_size, const Image<InitHca>& request)
    : Chip{chip},
      icm{icm_map},
      options{request},
      tables{card, profile, request, icm_size},
      multicast{icm, tables.multicast, random.next()},
      regions{*this},
      events{*this},
      cqs{card, tables.cqs.contexts},
      srqs{card, tables.srqs.contexts},
      qps{*this} {
  check_options();
  claim_reserved_entries();
  icm.set_roles({});
}

void Hca::check_options() const {
  const u32 version = options.get(init_hca.version);
  const u32 log_uars = options.get(init_hca.log_uars);
  check_field(version == InitHca::known_version, init_hca.version, version);
  check_field(1U << log_uars > eq_doorbell_pages && log_uars <= log_uar_pages, init_hca.log_uars, log_uars);
  require_zero(options, init_hca.big_endian_host, init_hca.log_uar_page_size);
  if (!profile.limits.get(dev_cap.wide_cqes)) require_zero(options, init_hca.wide_cqes);
  if (!profile.limits.get(dev_cap.wide_eqes)) require_zero(options, init_hca.wide_eqes);
}

void Hca::claim_reserved_entries() {
  const auto claim = [&](const Table& table) {
    reserved_entries.emplace_back(icm, table.reserved_range(), "reserved table entries");
  };
  claim(tables.mpts);
  claim(tables.mtts);
  for (const ObjectTables* kind : {&tables.qps, &tables.srqs, &tables.cqs, &tables.eqs}) {
    claim(kind->contexts);
    for (const Table& table : kind->others) claim(table);
  }
  for (IcmEntry& entries : reserved_entries) entries.store({});
}

void Hca::close() {
  qps.report_leaks();
  srqs.report_leaks();
  cqs.report_leaks();
  events.report_leaks();
  regions.report_leaks();
  for (IcmEntry& entries : reserved_entries) entries.erase();
}

void Hca::check_pd(u32 pd) const {
  if (const u32 reserved = profile.limits.get(dev_cap.reserved_pds); pd < reserved) {
    refuse(card, hca_rules.object_reserved, "named PD {}, but the first {} are reserved", pd, reserved);
  }
  check_field(pd >> profile.limits.get(dev_cap.log_max_pds) == 0, mpt.pd, pd);
}

void Hca::check_uar(u32 uar) const {
  if (const u32 pages = 1U << options.get(init_hca.log_uars); uar < eq_doorbell_pages || uar >= pages) {
    refuse(card, rules.uar, "named UAR page {} of {}", uar, pages);
  }
}

u32 Hca::check_number(u32 number) const {
  if (number > qpc.local_qpn.max()) {
    refuse(card, firmware_rules.command_parameter, "named object {:#x}, beyond 24 bits", number);
  }
  return number;
}

bool Hca::supports_rate(u32 rate) const {
  const bool supported =
      rate <= qp_path.static_rate.max() && (profile.limits.get(dev_cap.static_rates) >> rate & 1) != 0;
  if (!supported) card.report(hca_rules.static_rate, "asked for rate code {}", rate);
  return supported;
}

}  // namespace barehca::model::mlx4
