#include "lib/model/mthca/records.hpp"

#include <limits>

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

IcmRange place_of(const Hca& hca, u32 uar, u32 index) {
  const Table& contexts = hca.tables.uar_contexts;
  if (uar < contexts.reserved) refuse(hca.card, hca_rules.object_reserved, "named UAR page {}", uar);
  if (uar >= contexts.entries || index >= contexts.entry_bytes / DoorbellRecord::size) {
    refuse(hca.card, rules.record_index, "named record {} of UAR {}; there are {} UARs of {} records", index,
           uar, contexts.entries, contexts.entry_bytes / DoorbellRecord::size);
  }
  return {contexts.entry(uar).start + u64{index} * DoorbellRecord::size, DoorbellRecord::size};
}

std::set<u32>& join_group(Hca& hca, u32 uar, u32 index, RecordType type) {
  auto& [low, high] = hca.record_places[uar];
  if (low.contains(index) || high.contains(index)) {
    refuse(hca.card, rules.record_index, "gave record {} of UAR {} to a second queue", index, uar);
  }
  const bool is_low = type == RecordType::cq_arm || type == RecordType::sq;
  if (is_low ? !high.empty() && index > *high.begin() : !low.empty() && index < *low.rbegin()) {
    refuse(hca.card, rules.record_groups,
           "put a record of type {} at index {}, but the other group reaches {}", static_cast<u32>(type),
           index, is_low ? *high.begin() : *low.rbegin());
  }
  std::set<u32>& group = is_low ? low : high;
  group.insert(index);
  return group;
}

}  // namespace

Record::Record(Hca& hca, u32 uar, u32 index, RecordType type, u32 number)
    : card_{hca.card},
      index_{index},
      type_{type},
      number_{number},
      place_{place_of(hca, uar, index)},
      hold_{hca.icm, place_, "a doorbell record"},
      bus_address_{hca.icm.bus_address(place_.start)},
      group_{join_group(hca, uar, index, type)} {}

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

}  // namespace barehca::model::mthca
