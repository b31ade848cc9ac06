#include "lib/memory/buddy.hpp"

#include <algorithm>

namespace barehca::memory {
namespace {

constexpr u64 block_size(u32 order) { return page_size << order; }

}  // namespace

void Buddy::add_chunk(u64 chunk) {
  Levels levels;
  for (Level& level : levels) level.unlisted = std::set<u64>{chunk}.extract(chunk);
  chunks_.emplace(chunk, std::move(levels));
}

std::optional<u64> Buddy::take(u64 bytes) noexcept {
  if (std::has_single_bit(bytes)) return take_aligned(bytes);
  const std::optional<u64> address = take_at(packed_end_, bytes) ? packed_end_ : take_aligned(bytes);
  if (address) packed_end_ = *address + bytes;
  return address;
}

/// Nothing unless the page is free.
std::optional<u32> Buddy::free_order_at(u64 address) const noexcept {
  const auto chunk = chunks_.find(round_down(address, chunk_size));
  for (u32 order = 0; chunk != chunks_.end() && order <= chunk_order; ++order) {
    if (chunk->second[order].free[address % chunk_size / block_size(order)]) return order;
  }
  return std::nullopt;
}

bool Buddy::take_at(u64 address, u64 bytes) noexcept {
  const u64 chunk = round_down(address, chunk_size);
  const u64 end = address + bytes;
  if (end > chunk + chunk_size) return false;
  for (u64 page = address; page < end; page += page_size) {
    if (!free_order_at(page)) return false;
  }
  u64 first = address;
  u64 next = address;
  while (next < end) {
    const u32 order = free_order_at(next).value_or(0);
    const u64 start = round_down(next, block_size(order));
    mark(chunk, order, (start - chunk) / block_size(order), false);
    first = std::min(first, start);
    next = start + block_size(order);
  }
  give(first, address - first);
  give(end, next - end);
  return true;
}

std::optional<u64> Buddy::take_aligned(u64 bytes) noexcept {
  for (u32 order = log2_up(bytes / page_size); order <= chunk_order; ++order) {
    if (with_free_[order].empty()) continue;
    const u64 chunk = *with_free_[order].begin();
    const Level& level = chunks_.find(chunk)->second[order];
    u64 block = 0;
    while (!level.free[block]) ++block;
    mark(chunk, order, block, false);
    const u64 address = chunk + block * block_size(order);
    give(address + bytes, block_size(order) - bytes);
    return address;
  }
  return std::nullopt;
}

void Buddy::give(u64 address, u64 bytes) noexcept {
  while (bytes > 0) {
    const u64 size = std::min(std::bit_floor(bytes), u64{1} << std::countr_zero(address | chunk_size));
    give_block(address, log2_up(size / page_size));
    address += size;
    bytes -= size;
  }
}

bool Buddy::remove_if_free(u64 chunk) noexcept {
  if (with_free_[chunk_order].erase(chunk) == 0) return false;
  chunks_.erase(chunk);
  return true;
}

void Buddy::give_block(u64 address, u32 order) noexcept {
  const u64 chunk = round_down(address, chunk_size);
  const Levels& levels = chunks_.find(chunk)->second;
  u64 block = (address - chunk) / block_size(order);
  for (; order < chunk_order && levels[order].free[block ^ 1]; ++order, block /= 2) {
    mark(chunk, order, block ^ 1, false);
  }
  mark(chunk, order, block, true);
}

void Buddy::mark(u64 chunk, u32 order, u64 block, bool free) noexcept {
  Level& level = chunks_.find(chunk)->second[order];
  level.free[block] = free;
  if (level.free.none()) {
    level.unlisted = with_free_[order].extract(chunk);
  } else if (level.unlisted) {
    with_free_[order].insert(std::move(level.unlisted));
  }
}

}  // namespace barehca::memory
