#pragma once

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {

template <class Doorbell>
Image<Doorbell> image_of(u64 value) {
  return std::bit_cast<Image<Doorbell>>(value);
}

/// Clears a doorbell in plain memory, and returns what it held.
u64 take_doorbell(Bytes page, u64 offset);

/// Reports a doorbell for no queue, or on another page than its queue's.
template <class Queue>
bool may_ring(Card& card, const Queue* queue, u32 page) {
  if (queue == nullptr) {
    card.report(hca_rules.doorbell_object, "rang for a queue that does not exist");
  } else if (queue->uar() != page) {
    card.report(hca_rules.doorbell_page, "rang on page {} for a queue of page {}", page, queue->uar());
  }
  return queue != nullptr && queue->uar() == page;
}

/// What a write of 4 or 8 bytes puts in a big-endian register of 64 bits.
inline u64 mask_written(u64 offset_in_register, u64 value) {
  return big_endian(value << offset_in_register * 8);
}

inline bool within(u64 offset, u64 start, u64 bytes) { return offset - start < bytes; }

/// The UAR pages of BAR 2: joins the halves of doorbells, and passes each to the mode.
class DoorbellPages {
 public:
  explicit DoorbellPages(Card& card) : card_{card} {}

  void write(ModeRegisters& registers, u64 offset, u32 width, u64 value);

  /// Reports a first half whose second never came, and forgets it.
  void check_no_half_waits();
  void reset() { first_halves_.clear(); }

 private:
  struct Half {
    u64 offset;
    u32 value;
  };

  std::optional<u64> join_halves(u64 offset, u32 width, u64 value);

  Card& card_;
  std::map<u64, Half> first_halves_;  // by page
};

}  // namespace barehca::model::mthca
