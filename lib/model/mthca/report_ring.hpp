#pragma once

#include "lib/model/mthca/regions.hpp"

namespace barehca::model::mthca {

/// The slots of a CQ or an EQ. Both are 32 bytes, and their last word says who owns them.
class ReportRing {
 public:
  static constexpr u32 slot_bytes = 32;
  using Slot = std::array<u8, slot_bytes>;

  /// Refuses the command unless the card may write every slot, and owns it.
  ReportRing(Hca& hca, const Ring& ring, u32 log_size, u32 log_max_size);

  [[nodiscard]] u32 size() const { return size_; }

  /// Writes the word with the owner bit last. False if the slot is not the card's to write.
  [[nodiscard]] bool write(u32 counter, const Slot& content) const;

  /// Breaks no rule if software has the slot.
  [[nodiscard]] bool card_owns(u32 counter) const;

 private:
  /// The slot's bus address, if the card can reach it and owns it.
  [[nodiscard]] std::optional<u64> claim(u32 slot) const;

  Card* card_;
  Ring ring_;
  u32 size_;
};

}  // namespace barehca::model::mthca
