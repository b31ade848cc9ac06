#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {

Hca::Hca(const Chip& chip, Mode& card_mode, const Image<InitHca>& request, const Tables& placed)
    : Chip{chip},
      mode{card_mode},
      memory{mode.context_memory()},
      options{request},
      tables{placed},
      multicast{memory, tables.multicast, random.next()},
      regions{*this},
      events{*this},
      cqs{card, tables.cqs},
      srqs{card, tables.srqs},
      qps{*this} {
  const auto require_zero = [&](const auto& field) {
    check_field(!options.get(field), field, options.get(field));
  };
  require_zero(init_hca.big_endian_host);
  require_zero(init_hca.checksum_offload);
  require_zero(init_hca.log_uar_page_size);
  if (!profile.has_key_optimisation) require_zero(init_hca.key_optimisation);

  for (const Table* table : {&tables.qps, &tables.extended_qps, &tables.srqs, &tables.cqs, &tables.eqs,
                             &tables.mpts, &tables.mtts}) {
    reserved_entries.emplace_back(memory, table->reserved_range(), "reserved table entries");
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

/// There is no upper limit: Linux uses all 24 bits, though a Sinai reports 2^23 PDs.
void Hca::check_pd(u32 pd) const {
  if (const u32 reserved = profile.limits.get(dev_lim.reserved_pds); pd < reserved) {
    refuse(card, hca_rules.object_reserved, "named PD {}, but the first {} are reserved", pd, reserved);
  }
}

void Hca::check_field(bool valid, const FieldInfo& field, u64 value) const {
  if (!valid) refuse(card, hca_rules.context_field, "set {} to {:#x}", field.name, value);
}

u32 Hca::check_number(u32 number) const {
  if (number > qpc.local_qpn.max()) {
    refuse(card, firmware_rules.command_parameter, "named object {:#x}, beyond 24 bits", number);
  }
  return number;
}

bool Hca::supports_rate(u32 rate) const {
  const bool supported = (profile.static_rates >> rate & 1) != 0;
  if (!supported) card.report(hca_rules.static_rate, "asked for rate code {}", rate);
  return supported;
}

}  // namespace barehca::model::mthca
