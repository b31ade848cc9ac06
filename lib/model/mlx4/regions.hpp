// Memory regions: the MPT table, and the commands on it and on MTTs.
#pragma once

#include <set>

#include "lib/model/mlx4/buffer.hpp"
#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/probe.hpp"

namespace barehca::model::mlx4 {

/// Unlike other contexts, its entry lies in ICM as it is: Linux edits it there to register a region again.
class Region : Immovable {
 public:
  Region(Hca& hca, u32 index, const Image<Mpt>& entry);

  [[nodiscard]] u32 number() const { return index_; }
  [[nodiscard]] const Image<Mpt>& entry() const { return entry_; }

  [[nodiscard]] bool allows(const transport::MemoryAccess& access) const;

  /// The first contiguous piece of an allowed access.
  [[nodiscard]] BusRange translate(u64 address, u64 length) const;

  void reload_pages();
  void close();

 private:
  Hca& hca_;
  u32 index_;
  Image<Mpt> entry_;
  IcmRange place_;
  IcmHold hold_;
  std::optional<Buffer> buffer_;  // none for a physical or an empty region
};

class Regions : Immovable {
 public:
  explicit Regions(Hca& hca);

  void create(const Command& command);
  void destroy(const Command& command);
  void write_mtts(const Command& command);

  /// SYNC_TPT: reads the regions' MTTs again, and takes back the entries that software has handed over.
  void synchronise(const Command& command);

  /// This part of ICM is gone, with any entries that software owned there.
  void forget(IcmRange unmapped);

  void report_leaks() const { table_.report_leaks(); }
  [[nodiscard]] std::vector<Probe::Region> list() const;

  [[nodiscard]] bool allows(const transport::MemoryAccess& access) const { return find(access) != nullptr; }
  Bytes reach(const transport::MemoryAccess& access);

 private:
  [[nodiscard]] u32 index_in(const Command& command) const;
  void add(u32 index, const Image<Mpt>& entry);

  /// The region that allows the access, if any.
  [[nodiscard]] const Region* find(const transport::MemoryAccess& access) const;

  Hca& hca_;
  ObjectTable<Region> table_;
  std::set<u32> returned_;  // entries that HW2SW_MPT has left in ICM for software
};

}  // namespace barehca::model::mlx4
