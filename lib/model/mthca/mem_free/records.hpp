// Doorbell records: counters in host memory that the card finds by index, through its UAR contexts in ICM.
#pragma once

#include <map>
#include <set>

#include "lib/model/firmware/object_table.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"

namespace barehca::model::mthca::mem_free {

/// The indices in use on one UAR.
struct RecordGroups {
  std::set<u32> low;
  std::set<u32> high;
};

struct UarContexts {
  IcmMap& icm;
  Table table;
  std::map<u32, RecordGroups> in_use;
};

class Record : Immovable {
 public:
  /// Refuses the command unless the place is free, mapped and in the right group.
  Record(UarContexts& records, u32 uar, u32 index, RecordType type, u32 number);
  ~Record() { group_.erase(index_); }

  /// Nothing if it cannot be read or has the wrong tag, which has been reported.
  [[nodiscard]] std::optional<Image<DoorbellRecord>> read() const;

  /// The count of WQEs posted to a work queue.
  [[nodiscard]] std::optional<u16> posted() const;

  /// These two ignore the tag, which libraries write only after the command that creates the queue.
  [[nodiscard]] Image<DoorbellRecord> peek() const;
  void require_zero_counter() const;

 private:
  Card& card_;
  u32 index_;
  RecordType type_;
  u32 number_;
  IcmRange place_;
  IcmHold hold_;
  u64 bus_address_;
  std::set<u32>& group_;
};

}  // namespace barehca::model::mthca::mem_free
