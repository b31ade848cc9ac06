#pragma once

#include <array>
#include <optional>
#include <set>

#include "lib/memory/page_source.hpp"

namespace barehca::memory {

/// Keeps track of the free pages in any number of chunks, by address, in O(log n).
class Buddy {
 public:
  static constexpr u64 chunk_size = huge_page_size;

  /// Whole pages, at most a chunk, aligned to their size rounded up to a power of two.
  std::optional<u64> take(u64 bytes);

  /// Takes back what take() gave. A new chunk, aligned to its size, comes in the same way.
  void give(u64 address, u64 bytes);

  /// Forgets the chunk if all of it is free.
  bool remove_if_free(u64 chunk) noexcept;

 private:
  static constexpr u32 chunk_order = log2_up(chunk_size / page_size);

  void give_block(u64 address, u32 order);

  std::array<std::set<u64>, chunk_order + 1> free_;  // blocks of 2^order pages
};

}  // namespace barehca::memory
