// VFIO's answers of varying length: a fixed structure, then a chain of capabilities.
#pragma once

#include <vector>

#include "lib/pci/iova.hpp"

namespace barehca::pci::vfio {

struct Area {
  u64 offset = 0;
  u64 size = 0;

  bool operator==(const Area&) const = default;
};

struct Region {
  u64 file_offset = 0;  ///< where it lies in the device's descriptor
  u64 size = 0;
  std::vector<Area> mappable;
};

/// Empty if the device has no such region.
Region query_region(int device, u32 index);
Region parse_region(ConstBytes answer);

/// Empty, with errno set, if the container does not answer.
std::vector<IovaRange> query_iova_ranges(int container);
std::vector<IovaRange> parse_iova_ranges(ConstBytes answer);

}  // namespace barehca::pci::vfio
