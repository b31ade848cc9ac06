// Whether the cost stays flat in large rings and with many queue pairs, and whether threads share lines.
#pragma once

#include <string>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::cost {

struct ScalePoint {
  std::string name;
  double instructions;  ///< To post one write and poll its completion, in bursts of 16.
};

struct Scaling {
  std::string family;
  std::vector<ScalePoint> by_ring_size;
  std::vector<ScalePoint> by_queue_pairs;

  /// Of the cache lines that two sets of small queues write: how many one set has, and how many both.
  std::size_t lines_written;
  std::size_t lines_shared;
};

Scaling measure_scaling(const std::string& family, const std::string& model, bool has_records);

}  // namespace barehca::cost
