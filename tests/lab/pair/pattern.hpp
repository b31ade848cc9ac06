// Checked data: bytes that differ from message to message and from place to place.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "lib/model/core/random.hpp"
#include "tests/lab/pair/side.hpp"

namespace barehca::lab {

using Pattern = std::vector<std::uint8_t>;

/// Puts bytes that no earlier call gave into a side's memory, and returns them.
inline Pattern fill(Side& side, std::uint32_t offset, std::uint32_t length) {
  static model::Random random{1};
  Pattern pattern(length);
  random.fill(pattern);
  std::ranges::copy(pattern, &side.memory()[offset]);
  return pattern;
}

inline testing::AssertionResult holds(Side& side, std::uint32_t offset, const Pattern& pattern) {
  const std::uint8_t* found = &side.memory()[offset];
  if (std::equal(pattern.begin(), pattern.end(), found)) return testing::AssertionSuccess();
  const auto wrong = std::mismatch(pattern.begin(), pattern.end(), found).first - pattern.begin();
  return testing::AssertionFailure() << "byte " << wrong << " of " << pattern.size() << " is wrong";
}

}  // namespace barehca::lab
