// Memory regions: the MPT and MTT tables, and the rings that the card reaches through them.
#pragma once

#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/tables.hpp"
#include "lib/model/probe.hpp"

namespace barehca::model::mthca {

struct Hca;

struct BusRange {
  u64 address;
  u64 length;
};

class Region : Immovable {
 public:
  Region(Hca& hca, u32 index, const Image<Mpt>& entry);

  [[nodiscard]] u32 number() const { return index_; }
  [[nodiscard]] u32 key() const { return key_; }
  [[nodiscard]] const Image<Mpt>& entry() const { return entry_; }

  /// Why the access is not allowed, or null if it is.
  [[nodiscard]] const char* objection(const transport::MemoryAccess& access) const;

  /// The first contiguous piece of an allowed access.
  [[nodiscard]] BusRange translate(u64 address, u64 length) const;

  /// The card works from a copy of the MTT entries, as its cache might. This takes a new one.
  void load_pages();
  void close();

 private:
  [[nodiscard]] std::vector<u64> read_mtts() const;

  Hca& hca_;
  u32 index_;
  Image<Mpt> entry_;
  u32 key_;  // as requests carry it
  u32 page_shift_;
  IcmEntry place_;
  IcmRange mtts_;
  std::optional<IcmHold> mtt_hold_;
  std::vector<u64> pages_;  // MTT entries, in host order
};

class Regions : Immovable {
 public:
  explicit Regions(Hca& hca);

  void create(const Command& command);
  void destroy(const Command& command);
  void write_mtts(const Command& command);
  void reload_pages();
  void report_leaks() const { table_.report_leaks(); }
  [[nodiscard]] std::vector<Probe::Region> list() const;

  /// The region of the key's table entry, if any; the key may still be wrong.
  [[nodiscard]] const Region* find(u32 key) const;

  [[nodiscard]] bool allows(const transport::MemoryAccess& access) const;
  Bytes reach(const transport::MemoryAccess& access);

 private:
  [[nodiscard]] u32 index_in(const Command& command) const;
  void check_key(u32 index, u32 key) const;

  Hca& hca_;
  ObjectTable<Region> table_;
  mutable const Region* last_found_ = nullptr;  // one WQE is read in several pieces
};

/// Memory that the card itself works in, named by a key and a PD. Every failure is reported.
class Ring {
 public:
  Ring(Hca& hca, u32 key, u32 pd, u64 start) : hca_{&hca}, key_{key}, pd_{pd}, start_{start} {}

  /// Refuses the command unless the card may do this to the ring's first `bytes`.
  void require(u64 bytes, Direction direction) const;

  [[nodiscard]] bool read(u64 offset, Bytes into) const;

  /// Where a piece that the card will write lies on the bus. It must not cross a page.
  [[nodiscard]] std::optional<u64> locate(u64 offset, u64 length) const;

  [[nodiscard]] u64 start() const { return start_; }

 private:
  [[nodiscard]] const Region* region(u64 offset, u64 length, Direction direction) const;

  Hca* hca_;
  u32 key_;
  u32 pd_;
  u64 start_;
};

}  // namespace barehca::model::mthca
