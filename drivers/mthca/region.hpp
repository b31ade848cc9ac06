// Memory regions, and the rings that the card reaches through them.
#pragma once

#include "drivers/common/buddy.hpp"
#include "drivers/common/number_pool.hpp"
#include "drivers/mthca/bring_up.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::mthca {

/// The keys and translation entries of one card.
struct Translation : Immovable {
  explicit Translation(BringUp& started);

  BringUp& card;
  common::NumberPool keys;
  common::Buddy segments;
  std::atomic<u64> entries_written = 0;
};

/// The translation entries of one region, written straight into ICM.
class PageTable : Immovable {
 public:
  PageTable(Translation& translation, const provider::RegionSpec& spec);
  ~PageTable() { translation_.entries_written -= pages_; }

  [[nodiscard]] u32 page_shift() const noexcept { return page_shift_; }
  [[nodiscard]] u64 address() const noexcept { return translation_.card.plan.mtt.address_of(run_.first); }

 private:
  struct Run : Immovable {
    Run(common::Buddy& from, u64 pages);
    ~Run() { buddy.give_back(first, order); }

    common::Buddy& buddy;
    u32 order;
    u64 first;
  };

  Translation& translation_;
  u32 page_shift_;
  u64 pages_;
  Run run_;
  common::IcmTable::Hold backing_;
};

class Region final : public provider::Region {
 public:
  Region(Translation& translation, u32 pd, const provider::RegionSpec& spec);

  /// Contexts, WQEs and the wire carry the table's form of a key rotated by a byte.
  [[nodiscard]] Key key() const noexcept override { return Key{std::rotl(key_index_, 8)}; }

 private:
  PageTable pages_;
  common::NumberPool::Lease lease_;
  u32 key_index_;
  common::IcmTable::Hold backing_;
  common::Entered valid_;
};

/// Zeroed memory for a ring, registered at address 0 so that the card's addresses are offsets in it.
class RingMemory {
 public:
  RingMemory(Translation& translation, u32 pd, u64 bytes, Access access);

  [[nodiscard]] u8* data() const noexcept { return buffer_->data(); }
  [[nodiscard]] Key key() const noexcept { return region_.key(); }

 private:
  std::unique_ptr<memory::Buffer> buffer_;
  Region region_;
};

/// For CQEs or EQEs, every one of them the card's.
std::unique_ptr<RingMemory> make_entry_ring(Translation& translation, u32 pd, u32 entries);

}  // namespace barehca::mthca
