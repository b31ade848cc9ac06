#pragma once

#include <algorithm>

#include "lib/base/bytes.hpp"

namespace barehca::model {

/// SplitMix64. Unlike the distributions of <random>, a seed gives the same run with every standard library.
class Random {
 public:
  explicit Random(u64 seed) : state_{seed} {}

  u64 next() {
    u64 bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  /// From 0 to `bound` - 1.
  u64 below(u64 bound) { return next() % bound; }

  bool chance(double probability) { return static_cast<double>(next() >> 11) * 0x1p-53 < probability; }

  void fill(Bytes bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(u64)) {
      const u64 bits = next();
      std::memcpy(&bytes[at], &bits, std::min(sizeof bits, bytes.size() - at));
    }
  }

 private:
  u64 state_;
};

}  // namespace barehca::model
