#pragma once

#include <optional>

#include "apps/barehca/bench/requester.hpp"

namespace barehca::cli::bench {

/// Round trips in microseconds. A percentile is the smallest sample that at least that share do not exceed.
struct Latency {
  double min, p50, p90, p99, p999, max;

  /// There must be at least one sample.
  static Latency of(std::vector<Clock::duration> samples);
};

struct Result {
  u32 size = 0;
  u64 iterations = 0;
  double seconds = 0;
  std::optional<Latency> latency;
  Verdict verdict;

  [[nodiscard]] double messages_per_second() const { return static_cast<double>(iterations) / seconds; }
  [[nodiscard]] double bytes_per_second() const { return messages_per_second() * size; }
};

/// Reports its progress on standard error if it takes long.
Result measure(Requester& requester, u32 size, u64 iterations);

}  // namespace barehca::cli::bench
