#pragma once

#include <barehca/types.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::pci {

/// An address as the card sees it. Never a pointer, even where the two are equal.
enum class Iova : u64 {};

using barehca::value_of;
constexpr Iova operator+(Iova address, u64 offset) { return Iova{value_of(address) + offset}; }

/// The unit in which an IOMMU maps.
inline constexpr u64 iommu_page_size = 4096;

/// `last` is inclusive, as VFIO reports it.
struct IovaRange {
  Iova first;
  Iova last;

  bool operator==(const IovaRange&) const = default;
};

}  // namespace barehca::pci
