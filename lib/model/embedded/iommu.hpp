#pragma once

#include <map>

#include "lib/model/core/host.hpp"

namespace barehca::model::embedded {

/// One card's IOMMU domain. It takes and refuses mappings as VFIO does.
class Iommu {
 public:
  static constexpr std::size_t mapping_limit = 65535;

  /// Zero, or the errno that the kernel would give.
  [[nodiscard]] int map(const void* memory, u64 bytes, u64 iova, bool writable);

  /// False, and nothing is done, unless exactly this was mapped.
  [[nodiscard]] bool unmap(u64 iova, u64 bytes) noexcept;

  void clear() noexcept;
  [[nodiscard]] std::size_t mappings() const noexcept { return mappings_.size(); }

  /// As Host::translate().
  [[nodiscard]] Bytes translate(u64 iova, u64 length, Direction direction) const noexcept;

 private:
  struct Mapping {
    Bytes memory;
    bool writable;
  };

  using Mappings = std::map<u64, Mapping>;  // by last byte, so that lower_bound() finds the only candidate

  Mappings mappings_;
  mutable const Mappings::value_type* last_used_ = nullptr;
};

}  // namespace barehca::model::embedded
