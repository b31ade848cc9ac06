#pragma once

#include <string>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::cli {

/// DPDK's EAL, started with the user's arguments and working defaults for all that those leave open:
/// hugepages if enough are free, no files, no device probing and no output. A process can have only one.
class Eal : Immovable {
 public:
  /// `bytes` is what the caller will allocate; room for the driver is added.
  Eal(const std::vector<std::string>& arguments, u64 bytes);
  ~Eal();

  /// Zeroed and page-aligned, or null. It lasts as long as the EAL.
  [[nodiscard]] void* allocate(u64 bytes, int numa_node);

 private:
  std::vector<std::string> arguments_;  // the EAL keeps pointers into them
};

}  // namespace barehca::cli
