// Where the card's context tables lie. Pure arithmetic.
#pragma once

#include <initializer_list>

#include "lib/base/bytes.hpp"

namespace barehca::common {

struct Table {
  u64 entries = 0;  ///< A power of two, or zero.
  u64 entry_bytes = 0;
  u64 base = 0;

  /// A power of two, and at least a page.
  [[nodiscard]] u64 bytes() const;
  [[nodiscard]] u32 log_entries() const { return log2_up(entries); }
  [[nodiscard]] u64 address_of(u64 index) const { return base + index * entry_bytes; }
};

/// Gives each table a base that is aligned to its size: largest first, which leaves no gaps, and
/// otherwise in the order given. Returns the end of the last.
u64 lay_out(std::initializer_list<Table*> tables, u64 start = 0);

/// How many entries a table gets for one field of the Profile.
struct TableRequest {
  const char* field;
  u64 wanted;           ///< 0 takes the default.
  u64 default_entries;  ///< Lowered to what the card allows.
  u64 reserved;         ///< For the firmware and the driver.
  u64 card_limit;
};

/// A power of two. Throws, naming the field, if the card cannot hold that many.
u64 entries_for(const TableRequest& request);

}  // namespace barehca::common
