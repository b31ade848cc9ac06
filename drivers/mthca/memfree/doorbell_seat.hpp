// A queue's place among the doorbells: a UAR page to ring, and its records in that UAR's context.
#pragma once

#include "drivers/common/rings/doorbell.hpp"
#include "drivers/common/tables/number_pool.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "drivers/mthca/memfree/bring_up.hpp"

namespace barehca::mthca::memfree {

/// The card wants every send and arm record of a UAR below all of its other records. No queue needs more
/// than one of each group, so a seat is a cache line in the context's low half and one in its high half.
struct DoorbellSeats : Immovable {
  explicit DoorbellSeats(BringUp& started);

  BringUp& card;
  u32 per_uar;
  common::NumberPool pool;
  std::mutex separator_mutex;
};

class DoorbellSeat : Immovable {
 public:
  struct Record {
    u32 index;  ///< As contexts name it.
    u8* memory;
  };

  explicit DoorbellSeat(DoorbellSeats& seats);
  ~DoorbellSeat();

  [[nodiscard]] u32 uar() const noexcept { return uar_; }
  [[nodiscard]] common::Doorbell doorbell(u32 uar_offset) const;

  /// Tags the seat's record of that type's group, with its counter at zero.
  Record claim(layout::RecordType type, u32 queue);

 private:
  DoorbellSeats& seats_;
  common::NumberPool::Lease lease_;
  u32 uar_;
  common::IcmTable::Hold backing_;
  Record low_{};
  Record high_{};
};

}  // namespace barehca::mthca::memfree
