// Single-steps a region with the x86 trap flag and decodes each instruction. It needs no PMU and no ptrace.
#pragma once

#include <functional>
#include <set>

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

inline constexpr u64 cache_line_bytes = 64;

/// Over a round's last calls, of which one wraps the ring and the others do not.
/// MMIO is any access to a doorbell page.
Specials count_specials(Case& test);

/// The cache lines, off the stack, that the region touches in a whole lap of its CQ.
std::set<u64> lines_touched(Case& test);

/// The instructions that a short region executes.
u64 count_steps(const std::function<void()>& region);

/// The cache lines that it writes, off the stack. Doorbells are left out: a card's registers are not cached.
std::set<u64> lines_written(const std::function<void()>& region);

}  // namespace barehca::cost
