#pragma once

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {

/// The UAR pages of BAR 2: joins the halves of doorbells, and passes each to its queue.
class DoorbellPages {
 public:
  explicit DoorbellPages(Card& card) : card_{card} {}

  /// `hca` is null while it is closed.
  void write(Hca* hca, u64 offset, u32 width, u64 value);

  /// For plain memory that stood in for a page, and so kept only the last doorbell of each kind.
  void collect(Hca* hca, u32 page, Bytes memory);

  /// Reports a first half whose second never came, and forgets it.
  void check_no_half_waits();
  void reset() { first_halves_.clear(); }

 private:
  struct Half {
    u64 offset;
    u32 value;
  };

  std::optional<u64> join_halves(u64 offset, u32 width, u64 value);
  void ring(Hca* hca, u32 page, u64 offset, u64 value);

  template <class Queue>
  bool may_ring(const Queue* queue, u32 page);

  Card& card_;
  std::map<u64, Half> first_halves_;  // by page
};

}  // namespace barehca::model::mthca
