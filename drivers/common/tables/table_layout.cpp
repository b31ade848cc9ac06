#include "drivers/common/tables/table_layout.hpp"

#include <algorithm>
#include <vector>

#include "lib/base/fail.hpp"
#include "lib/memory/dma_space.hpp"

namespace barehca::common {

u64 Table::bytes() const { return std::max(std::bit_ceil(entries * entry_bytes), memory::page_size); }

u64 lay_out(std::initializer_list<Table*> tables, u64 start) {
  std::vector<Table*> sorted{tables};
  std::ranges::stable_sort(sorted, std::greater{}, &Table::bytes);
  for (Table* table : sorted) {
    table->base = round_up(start, table->bytes());
    start = table->base + table->bytes();
  }
  return start;
}

u64 entries_for(const TableRequest& request) {
  const u64 most = request.card_limit > request.reserved ? request.card_limit - request.reserved : 0;
  if (most == 0 || request.wanted > most) {
    fail(std::errc::invalid_argument, "Profile::{} is {}, but this card holds at most {}; ask for fewer",
         request.field, request.wanted, most);
  }
  if (request.wanted != 0) return std::bit_ceil(request.wanted + request.reserved);
  return std::min(std::max(request.default_entries, std::bit_ceil(request.reserved + 1)), request.card_limit);
}

}  // namespace barehca::common
