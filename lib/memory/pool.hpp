#pragma once

#include <map>
#include <mutex>

#include "lib/memory/buddy.hpp"
#include "lib/memory/mapping.hpp"

namespace barehca::memory {

/// Cuts buffers from 2 MiB chunks, so that thousands of them need few IOMMU mappings and IOTLB entries.
/// A larger buffer has a chunk to itself. Safe from any thread.
class Pool : Immovable {
 public:
  Pool(pci::Function& function, std::unique_ptr<PageSource> source)
      : function_{function}, source_{std::move(source)} {}

  struct Block {
    Bytes bytes;
    pci::Iova iova;
  };

  /// `bytes` is in whole pages. The block may hold what its last user left.
  Block take(u64 bytes);
  void give_back(pci::Iova iova, u64 bytes) noexcept;

  [[nodiscard]] u64 pinned_bytes() const noexcept;

  /// Hugepages only if every chunk is made of them.
  [[nodiscard]] std::string_view describe() const noexcept;

 private:
  /// Goes back to its source only once the card has lost it, and is leaked otherwise.
  class Chunk : Immovable {
   public:
    Chunk(Pool& pool, u64 bytes);
    ~Chunk();

    [[nodiscard]] Bytes bytes() const { return extent_.bytes; }
    [[nodiscard]] u64 address() const { return value_of(mapping_->iova()); }

   private:
    Pool& pool_;
    Extent extent_;
    std::optional<Mapping> mapping_;
  };

  u64 add_chunk(u64 bytes);
  u64 take_from_shared_chunk(u64 bytes);

  pci::Function& function_;
  std::unique_ptr<PageSource> source_;
  mutable std::mutex mutex_;
  u64 pinned_bytes_ = 0;
  u64 huge_bytes_ = 0;
  Buddy buddy_;
  std::map<u64, std::unique_ptr<Chunk>> chunks_;  // by IOVA
};

}  // namespace barehca::memory
