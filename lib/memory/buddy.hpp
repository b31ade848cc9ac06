#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <set>

#include "lib/memory/page_source.hpp"

namespace barehca::memory {

/// Keeps track of the free pages in any number of chunks, by address, in O(log n). Only a new chunk needs
/// memory, so no page is ever lost for lack of it.
class Buddy {
 public:
  static constexpr u64 chunk_size = huge_page_size;

  /// `chunk` is aligned to its size. All of it counts as taken.
  void add_chunk(u64 chunk);

  /// Whole pages, at most a chunk. A power of two is aligned to its size. Other sizes follow each other where
  /// they can, since aligning each would leave holes that only smaller requests could fill.
  std::optional<u64> take(u64 bytes) noexcept;
  void give(u64 address, u64 bytes) noexcept;

  /// Forgets the chunk if all of it is free.
  bool remove_if_free(u64 chunk) noexcept;

 private:
  static constexpr u32 chunk_order = log2_up(chunk_size / page_size);

  /// A chunk's blocks of one size.
  struct Level {
    std::bitset<chunk_size / page_size> free;
    std::set<u64>::node_type unlisted;  ///< The chunk's node for `with_free_`, while no block is free.
  };

  using Levels = std::array<Level, chunk_order + 1>;

  std::optional<u64> take_aligned(u64 bytes) noexcept;
  bool take_at(u64 address, u64 bytes) noexcept;
  [[nodiscard]] std::optional<u32> free_order_at(u64 address) const noexcept;
  void give_block(u64 address, u32 order) noexcept;
  void mark(u64 chunk, u32 order, u64 block, bool free) noexcept;

  std::map<u64, Levels> chunks_;
  u64 packed_end_ = 0;  // of the last request whose size was not a power of two
  std::array<std::set<u64>, chunk_order + 1> with_free_;  // the chunks that have a block of 2^order pages
};

}  // namespace barehca::memory
