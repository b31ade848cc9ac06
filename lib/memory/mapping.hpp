#pragma once

#include "lib/pci/function.hpp"

namespace barehca::memory {

/// Whole pages in the card's address space, for as long as this lives.
class Mapping : Immovable {
 public:
  /// The IOVA equals `phase` modulo `alignment`.
  struct Placement {
    u64 alignment;
    u64 phase = 0;
  };

  Mapping(pci::Function& function, const void* memory, u64 bytes, Placement placement, bool writable);
  ~Mapping() { unmap(); }

  [[nodiscard]] pci::Iova iova() const { return iova_; }
  [[nodiscard]] u64 size() const { return bytes_; }

  /// False if the card may still reach the pages. Their addresses are then never used again.
  bool unmap() noexcept;

 private:
  pci::Function& function_;
  u64 bytes_;
  pci::Iova iova_;
  std::optional<bool> unmapped_;
};

}  // namespace barehca::memory
