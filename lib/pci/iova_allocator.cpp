#include "lib/pci/iova_allocator.hpp"

#include <algorithm>

namespace barehca::pci {
namespace {

/// How many snug extents to try before taking one that fits at any alignment.
constexpr u32 snug_tries = 8;

u64 clamped_start(IovaRange range) { return std::min(value_of(range.first), IovaAllocator::limit); }
u64 clamped_end(IovaRange range) { return std::min(value_of(range.last), IovaAllocator::limit - 1) + 1; }

}  // namespace

IovaAllocator::IovaAllocator() { add(lowest, limit); }

void IovaAllocator::keep_within(std::vector<IovaRange> ranges) {
  std::ranges::sort(ranges, {}, &IovaRange::first);
  const std::scoped_lock lock{mutex_};
  u64 gap_start = 0;
  for (const IovaRange range : ranges) {
    carve(gap_start, round_up(clamped_start(range), iommu_page_size));
    gap_start = std::max(gap_start, round_down(clamped_end(range), iommu_page_size));
  }
  carve(gap_start, limit);
}

void IovaAllocator::exclude(IovaRange range) {
  const std::scoped_lock lock{mutex_};
  carve(round_down(clamped_start(range), iommu_page_size), round_up(clamped_end(range), iommu_page_size));
}

std::optional<Iova> IovaAllocator::allocate(u64 bytes, u64 alignment, u64 phase) {
  const std::scoped_lock lock{mutex_};
  const auto roomy = by_size_.lower_bound({bytes + alignment - iommu_page_size, 0});
  auto extent = by_size_.lower_bound({bytes, 0});
  for (u32 tries = 1; extent != by_size_.end(); ++tries) {
    const u64 slack = extent->bytes - bytes;
    const u64 highest = extent->start + slack;
    if (const u64 excess = (highest - phase) & (alignment - 1); excess <= slack) {
      carve(highest - excess, highest - excess + bytes);
      return Iova{highest - excess};
    }
    extent = tries == snug_tries && roomy != by_size_.end() ? roomy : std::next(extent);
  }
  return std::nullopt;
}

void IovaAllocator::release(Iova first, u64 bytes) noexcept {
  const std::scoped_lock lock{mutex_};
  u64 start = value_of(first);
  u64 end = start + bytes;
  if (const auto above = bytes_by_start_.find(end); above != bytes_by_start_.end()) {
    end += above->second;
    remove({above->second, above->first});
  }
  if (const auto next = bytes_by_start_.lower_bound(start); next != bytes_by_start_.begin()) {
    if (const auto [below, size] = *std::prev(next); below + size == start) {
      start = below;
      remove({size, below});
    }
  }
  try {
    add(start, end);
  } catch (const std::bad_alloc&) {
    return;  // the addresses are lost, which harms nothing
  }
}

void IovaAllocator::add(u64 start, u64 end) {
  if (start >= end) return;
  bytes_by_start_.emplace(start, end - start);
  by_size_.insert({end - start, start});
}

void IovaAllocator::remove(Extent extent) noexcept {
  bytes_by_start_.erase(extent.start);
  by_size_.erase(extent);
}

void IovaAllocator::carve(u64 start, u64 end) {
  while (start < end) {
    const auto next = bytes_by_start_.lower_bound(end);
    if (next == bytes_by_start_.begin()) return;
    const auto [first, size] = *std::prev(next);
    if (first + size <= start) return;
    remove({size, first});
    add(first, start);
    add(end, first + size);
  }
}

}  // namespace barehca::pci
