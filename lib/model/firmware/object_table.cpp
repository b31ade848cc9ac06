#include "lib/model/firmware/object_table.hpp"

#include <algorithm>

namespace barehca::model {
namespace {

/// The least that a table takes up.
u64 footprint(const Table& table) { return std::max(table.range().bytes, page_bytes); }

}  // namespace

u64 table_entries(Card& card, std::string_view name, u32 log_entries, u32 log_limit) {
  if (log_entries > log_limit) {
    refuse(card, hca_rules.table_layout, "asked for 2^{} of {}; the limit is 2^{}", log_entries, name,
           log_limit);
  }
  return u64{1} << log_entries;
}

void place_tables(Card& card, std::vector<Table*> tables, u64 icm_size) {
  std::ranges::sort(tables, {}, &Table::base);
  for (std::size_t at = 0; at < tables.size(); ++at) {
    Table& table = *tables[at];
    const u64 bytes = footprint(table);
    if (table.base % bytes != 0 || !IcmRange{0, icm_size}.contains(table.base, bytes)) {
      refuse(card, hca_rules.table_layout, "put the {} table of {:#x} bytes at {:#x}, in ICM of {:#x} bytes",
             table.name, bytes, table.base, icm_size);
    }
    const bool last = at + 1 == tables.size();
    const u64 limit = last ? icm_size : std::min(icm_size, tables[at + 1]->base);
    if (table.base + bytes > limit) {
      refuse(card, hca_rules.table_layout, "put the {} table at {:#x}, within the {} table",
             tables[at + 1]->name, limit, table.name);
    }
    if (table.entries == 0) table.entries = (limit - table.base) / table.entry_bytes;
    if (table.entries < table.reserved) {
      refuse(card, hca_rules.table_layout, "gave the {} table {} entries, but {} are reserved", table.name,
             table.entries, table.reserved);
    }
  }
}

}  // namespace barehca::model
