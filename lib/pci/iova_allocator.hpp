#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "lib/base/immovable.hpp"
#include "lib/pci/iova.hpp"

namespace barehca::pci {

/// Hands out the addresses of one IOMMU domain, highest first, in O(log n). Safe from any thread.
///
/// None lies below 4 GiB, so a zeroed or truncated address faults instead of hitting something.
class IovaAllocator : Immovable {
 public:
  static constexpr u64 lowest = u64{1} << 32;
  static constexpr u64 limit = u64{1} << 48;

  IovaAllocator();

  /// Gives up every free address outside `ranges`.
  void keep_within(std::vector<IovaRange> ranges);

  /// Gives up the addresses in `range`: at once those that are free, and the others as they are released.
  void exclude(IovaRange range);

  /// An address that equals `phase` modulo `alignment`, a power of two. All three are in whole pages.
  std::optional<Iova> allocate(u64 bytes, u64 alignment, u64 phase = 0);

  /// Takes back what allocate() gave.
  void release(Iova first, u64 bytes) noexcept;

 private:
  struct Extent {
    u64 bytes;
    u64 start;

    auto operator<=>(const Extent&) const = default;
  };

  void add(u64 start, u64 end);
  void remove(Extent extent) noexcept;
  void reshape(Extent extent, u64 start, u64 end) noexcept;
  void carve(u64 start, u64 end);

  std::mutex mutex_;
  std::map<u64, u64> bytes_by_start_;  // both describe the free extents
  std::set<Extent> by_size_;
  std::set<std::pair<u64, u64>> excluded_;  // start and end
};

}  // namespace barehca::pci
