#include "lib/model/mthca/mem_free/records.hpp"

#include <limits>

#include "lib/model/mthca/rules.hpp"

namespace barehca::model::mthca::mem_free {
namespace {

IcmRange place_of(const UarContexts& records, u32 uar, u32 index) {
  const Table& contexts = records.table;
  if (uar < contexts.reserved)
    refuse(records.icm.card(), hca_rules.object_reserved, "named UAR page {}", uar);
  if (uar >= contexts.entries || index >= contexts.entry_bytes / DoorbellRecord::size) {
    refuse(records.icm.card(), rules.record_index,
           "named record {} of UAR {}; there are {} UARs of {} records", index, uar, contexts.entries,
           contexts.entry_bytes / DoorbellRecord::size);
  }
  return {contexts.entry(uar).start + u64{index} * DoorbellRecord::size, DoorbellRecord::size};
}

std::set<u32>& join_group(UarContexts& records, u32 uar, u32 index, RecordType type) {
  auto& [low, high] = records.in_use[uar];
  if (low.contains(index) || high.contains(index)) {
    refuse(records.icm.card(), rules.record_index, "gave record {} of UAR {} to a second queue", index, uar);
  }
  const bool is_low = type == RecordType::cq_arm || type == RecordType::sq;
  if (is_low ? !high.empty() && index > *high.begin() : !low.empty() && index < *low.rbegin()) {
    refuse(records.icm.card(), rules.record_groups,
           "put a record of type {} at index {}, but the other group reaches {}", static_cast<u32>(type),
           index, is_low ? *high.begin() : *low.rbegin());
  }
  std::set<u32>& group = is_low ? low : high;
  group.insert(index);
  return group;
}

}  // namespace

Record::Record(UarContexts& records, u32 uar, u32 index, RecordType type, u32 number)
    : card_{records.icm.card()},
      index_{index},
      type_{type},
      number_{number},
      place_{place_of(records, uar, index)},
      hold_{records.icm, place_, "a doorbell record"},
      bus_address_{records.icm.bus_address(place_.start)},
      group_{join_group(records, uar, index, type)} {}

std::optional<Image<DoorbellRecord>> Record::read() const {
  Image<DoorbellRecord> record;
  if (!card_.dma_read(bus_address_, record.bytes)) return {};
  if (record.get(doorbell_record.number) == number_ && record.get(doorbell_record.type) == type_)
    return record;
  card_.report(rules.record_tag, "left record {} as [{}], though it is of type {} for queue {:#x}", index_,
               record.describe(), static_cast<u32>(type_), number_);
  return {};
}

std::optional<u16> Record::posted() const {
  const auto record = read();
  if (!record) return {};
  const u32 counter = record->get(doorbell_record.counter);
  if (counter > std::numeric_limits<u16>::max()) {
    card_.report(rules.record_counter, "wrote {:#x} to record {}", counter, index_);
  }
  return static_cast<u16>(counter);
}

Image<DoorbellRecord> Record::peek() const {
  Image<DoorbellRecord> record;
  card_.dma_read(bus_address_, record.bytes);
  return record;
}

void Record::require_zero_counter() const {
  if (const u32 counter = peek().get(doorbell_record.counter); counter != 0) {
    refuse(card_, rules.record_counter, "left {:#x} in record {} of a new queue", counter, index_);
  }
}

}  // namespace barehca::model::mthca::mem_free
