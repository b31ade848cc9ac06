#include "lib/memory/buddy.hpp"

#include <algorithm>

namespace barehca::memory {
namespace {

constexpr u64 block_size(u32 order) { return page_size << order; }

}  // namespace

std::optional<u64> Buddy::take(u64 bytes) {
  for (u32 order = log2_up(bytes / page_size); order <= chunk_order; ++order) {
    if (free_[order].empty()) continue;
    const u64 address = free_[order].extract(free_[order].begin()).value();
    give(address + bytes, block_size(order) - bytes);
    return address;
  }
  return std::nullopt;
}

void Buddy::give(u64 address, u64 bytes) {
  while (bytes > 0) {
    const u64 size = std::min(std::bit_floor(bytes), u64{1} << std::countr_zero(address | chunk_size));
    give_block(address, log2_up(size / page_size));
    address += size;
    bytes -= size;
  }
}

bool Buddy::remove_if_free(u64 chunk) noexcept { return free_[chunk_order].erase(chunk) != 0; }

void Buddy::give_block(u64 address, u32 order) {
  for (; order < chunk_order && free_[order].erase(address ^ block_size(order)) != 0; ++order) {
    address &= ~block_size(order);
  }
  free_[order].insert(address);
}

}  // namespace barehca::memory
