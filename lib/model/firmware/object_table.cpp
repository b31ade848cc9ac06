#include "lib/model/firmware/object_table.hpp"

#include <algorithm>

namespace barehca::model {

u64 table_entries(Card& card, std::string_view name, u32 log_entries, u32 log_limit) {
  if (log_entries > log_limit) {
    refuse(card, hca_rules.table_layout, "asked for 2^{} of {}; the limit is 2^{}", log_entries, name,
           log_limit);
  }
  return u64{1} << log_entries;
}

void place_tables(Card& card, std::vector<Table*> tables, u64 icm_size) {
  place_tables(card, std::move(tables), {0, icm_size}, page_bytes);
}

void place_tables(Card& card, std::vector<Table*> tables, IcmRange space, u64 least_bytes) {
  std::ranges::sort(tables, {}, &Table::base);
  for (std::size_t at = 0; at < tables.size(); ++at) {
    Table& table = *tables[at];
    const u64 bytes = std::max(table.range().bytes, least_bytes);
    if (table.base % bytes != 0 || !space.contains(table.base, bytes)) {
      refuse(card, hca_rules.table_layout,
             "put the {} table of {:#x} bytes at {:#x}, in memory from {:#x} to {:#x}", table.name, bytes,
             table.base, space.start, space.end());
    }
    const bool last = at + 1 == tables.size();
    const u64 limit = last ? space.end() : std::min(space.end(), tables[at + 1]->base);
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
