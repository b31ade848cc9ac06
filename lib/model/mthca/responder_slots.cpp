#include "lib/model/mthca/responder_slots.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

IcmRange range_in_table(const Hca& hca, u64 address, u32 slots) {
  const Table& table = hca.tables.rdbs;
  const IcmRange range{address, slots * table.entry_bytes};
  if (address % table.entry_bytes != 0 || !table.range().contains(address, range.bytes)) {
    refuse(hca.card, rules.qp_rdb, "put {} slots at {:#x}; the table lies from {:#x} to {:#x}", slots,
           address, table.base, table.range().end());
  }
  return range;
}

}  // namespace

ResponderSlots::ResponderSlots(Hca& hca, u64 address, u32 slots, const ResponderSlots* replaced)
    : claims_{hca.rdb_claims},
      range_{range_in_table(hca, address, slots)},
      hold_{hca.memory, range_, "RDB slots"} {
  // Claims do not overlap, so only the last one that starts before this one's end can.
  if (auto before = claims_.lower_bound(range_.end()); before != claims_.begin()) {
    --before;
    if (before->second > address && (replaced == nullptr || before != replaced->claim_)) {
      refuse(hca.card, rules.qp_rdb, "put {} slots at {:#x}, over another QP's at {:#x}", slots, address,
             before->first);
    }
  }
  claim_ = claims_.emplace(address, range_.end());
}

}  // namespace barehca::model::mthca
