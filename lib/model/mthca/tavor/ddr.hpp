#pragma once

#include <unordered_map>

#include "lib/model/firmware/context_memory.hpp"
#include "lib/model/mthca/profile.hpp"

namespace barehca::model::mthca::tavor {

/// The card's own memory, named by bus addresses. Only pages that are used take up any of the host's.
class Ddr final : public ContextMemory {
 public:
  Ddr(Card& card, const Profile& profile);

  [[nodiscard]] IcmRange range() const { return range_; }

  /// All that lies below the firmware.
  [[nodiscard]] IcmRange usable_range() const { return usable_; }

  void enable() { enabled_ = true; }
  void disable();

  /// From now on only the card may access these, in place of any named before.
  void keep_to_card(std::vector<IcmRange> tables) { private_ = std::move(tables); }

  /// Empty for an address outside DDR; it ends with its page.
  Bytes piece(u64 address, u64 length);

  /// What an access to BAR 4 reaches. Empty after a report.
  Bytes through_bar(u64 offset, u32 width);

  void read(u64 address, Bytes into) override;
  void write(u64 address, ConstBytes from) override;
  [[nodiscard]] Card& card() const override { return card_; }

 private:
  // There is nothing to unmap.
  void hold(IcmRange /*range*/, std::string_view /*what*/) override {}
  void release(IcmRange /*range*/) override {}

  Card& card_;
  IcmRange range_;
  IcmRange usable_;
  bool enabled_ = false;
  std::vector<IcmRange> private_;
  std::unordered_map<u64, std::array<u8, page_bytes>> pages_;
};

}  // namespace barehca::model::mthca::tavor
