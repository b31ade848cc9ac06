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
  const u64 start = round_down(clamped_start(range), iommu_page_size);
  const u64 end = round_up(clamped_end(range), iommu_page_size);
  excluded_.emplace(start, end);
  carve(start, end);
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
  const u64 start = value_of(first);
  const u64 end = start + bytes;
  if (std::ranges::any_of(excluded_, [&](const auto& gap) { return start < gap.second && gap.first < end; }))
    return;

  std::optional<Extent> below;
  std::optional<Extent> above;
  const auto next = bytes_by_start_.lower_bound(start);
  if (next != bytes_by_start_.end() && next->first == end) above = Extent{next->second, end};
  if (next != bytes_by_start_.begin()) {
    if (const auto [at, size] = *std::prev(next); at + size == start) below = Extent{size, at};
  }
  if (below && above) remove(*above);
  if (below || above)
    return reshape(below ? *below : *above, below ? below->start : start, above ? end + above->bytes : end);
  try {
    add(start, end);
  } catch (const std::bad_alloc&) {
    return;  // these few addresses are lost, which harms nothing
  }
}

// If it throws, nothing has changed.
void IovaAllocator::add(u64 start, u64 end) {
  const auto added = bytes_by_start_.emplace(start, end - start).first;
  try {
    by_size_.insert({end - start, start});
  } catch (...) {
    bytes_by_start_.erase(added);
    throw;
  }
}

void IovaAllocator::remove(Extent extent) noexcept {
  bytes_by_start_.erase(extent.start);
  by_size_.erase(extent);
}

// It keeps the extent's nodes, and so needs no memory.
void IovaAllocator::reshape(Extent extent, u64 start, u64 end) noexcept {
  auto by_start = bytes_by_start_.extract(extent.start);
  auto by_size = by_size_.extract(extent);
  by_start.key() = start;
  by_start.mapped() = end - start;
  by_size.value() = {end - start, start};
  bytes_by_start_.insert(std::move(by_start));
  by_size_.insert(std::move(by_size));
}

void IovaAllocator::carve(u64 start, u64 end) {
  while (start < end) {
    const auto next = bytes_by_start_.lower_bound(end);
    if (next == bytes_by_start_.begin()) return;
    const auto [first, size] = *std::prev(next);
    if (first + size <= start) return;
    if (first + size > end) add(end, first + size);  // comes first, since only this can fail
    if (first < start) {
      reshape({size, first}, first, start);
    } else {
      remove({size, first});
    }
  }
}

}  // namespace barehca::pci
