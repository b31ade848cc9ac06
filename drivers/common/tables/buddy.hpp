#pragma once

#include <mutex>

#include "drivers/common/tables/bitmap.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::common {

/// Hands out runs of translation segments, each a power of two long and aligned to its length.
/// Safe from any thread.
class Buddy : Immovable {
 public:
  explicit Buddy(u32 log_units);

  /// The first of 2^order units.
  std::optional<u64> take(u32 order) noexcept;
  void give_back(u64 first, u32 order) noexcept;

 private:
  std::mutex mutex_;
  std::vector<Bitmap> free_runs_;  // by order
};

}  // namespace barehca::common
