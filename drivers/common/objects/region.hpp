// Memory regions, and the translation entries behind them.
#pragma once

#include "drivers/common/tables/buddy.hpp"
#include "drivers/common/tables/icm_table.hpp"
#include "drivers/common/tables/number_pool.hpp"
#include "drivers/common/tables/table_counts.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::common {

class PageTable;

/// The keys and translation entries of one card.
class Translation : Immovable {
 public:
  virtual ~Translation() = default;

  [[nodiscard]] Firmware& firmware() const noexcept { return firmware_; }
  [[nodiscard]] u64 entries_written() const noexcept { return entries_written_; }

 protected:
  /// The two tables are null if they lie in the card's own memory.
  Translation(Firmware& firmware, const CardLimits& limits, const TableCounts& counts, IcmTable* mtts,
              IcmTable* mpts, u32 key_bits = 32);

  /// The form of a key that the table holds, from a number whose low bits are its index.
  [[nodiscard]] virtual u32 table_key(u32 number) const noexcept { return number; }

  /// The form that contexts, WQEs and the wire carry.
  [[nodiscard]] virtual Key wire_key(u32 in_table) const noexcept { return Key{std::rotl(in_table, 8)}; }

  /// At most half a page of entries, which lie within one page. This writes them straight into ICM.
  virtual void write_entries(u64 first_segment, ConstBytes entries);

  /// Runs SW2HW_MPT.
  virtual void enable(u32 index, u32 in_table, u32 pd, const provider::RegionSpec& spec,
                      const PageTable& pages) = 0;

 private:
  friend class PageTable;
  friend class Region;

  Firmware& firmware_;
  IcmTable* mtts_;
  IcmTable* mpts_;
  NumberPool keys_;
  Buddy segments_;
  std::atomic<u64> entries_written_ = 0;
};

/// The translation entries of one region or ring.
class PageTable : Immovable {
 public:
  PageTable(Translation& translation, const provider::RegionSpec& spec);
  ~PageTable() { translation_.entries_written_ -= pages_; }

  [[nodiscard]] u32 page_shift() const noexcept { return page_shift_; }
  [[nodiscard]] u32 log_page_4k() const noexcept { return page_shift_ - log2_up(memory::page_size); }

  /// In bytes, from the start of the card's table.
  [[nodiscard]] u64 offset() const noexcept { return run_.first * Mtt::per_segment * Mtt::size; }

 private:
  struct Run : Immovable {
    Run(Buddy& from, u64 pages);
    ~Run() { buddy.give_back(first, order); }

    Buddy& buddy;
    u32 order;
    u64 first;
  };

  Translation& translation_;
  u32 page_shift_;
  u64 pages_;
  Run run_;
  std::optional<IcmTable::Hold> backing_;
};

class Region final : public provider::Region {
 public:
  Region(Translation& translation, u32 pd, const provider::RegionSpec& spec);

  [[nodiscard]] Key key() const noexcept override { return key_; }

 private:
  PageTable pages_;
  NumberPool::Lease lease_;
  Key key_{};
  std::optional<IcmTable::Hold> backing_;
  std::optional<Entered> enabled_;
};

/// A buffer at address 0, so that the card's addresses in it are offsets.
provider::RegionSpec ring_spec(const memory::Buffer& buffer, Access access = Access::none);

/// The fields of a region's entry that every family has, under the same names.
template <class Mpt>
Image<Mpt> mpt_for(const Mpt& mpt, u32 in_table, u32 pd, const provider::RegionSpec& spec) {
  constexpr u32 software_owns = 0xf;
  Image<Mpt> image;
  image.set(mpt.ownership, software_owns).set(mpt.memory_io, true).set(mpt.is_region, true);
  image.set(mpt.local_read, true).set(mpt.local_write, has(spec.access, Access::local_write));
  image.set(mpt.remote_read, has(spec.access, Access::remote_read));
  image.set(mpt.remote_write, has(spec.access, Access::remote_write));
  image.set(mpt.atomic, has(spec.access, Access::remote_atomic));
  image.set(mpt.key_index, in_table).set(mpt.pd, pd).set(mpt.start, spec.address).set(mpt.length, spec.bytes);
  return image;
}

}  // namespace barehca::common
