#pragma once

#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::common {

inline constexpr u64 cache_line_bytes = 64;

/// A zeroed array in cache lines of its own, so that threads on different queues share none.
template <class T>
class OwnLines {
 public:
  explicit OwnLines(u64 count) : words_(count + 2 * per_line) {}

  [[nodiscard]] T* data() noexcept { return words_.data() + per_line; }

 private:
  static constexpr u64 per_line = cache_line_bytes / sizeof(T);

  std::vector<T> words_;
};

}  // namespace barehca::common
