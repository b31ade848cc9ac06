// For the data path's loops, where each instruction counts.
#pragma once

#include "lib/base/bytes.hpp"

namespace barehca {

/// Hides from the optimiser how a value came about. It costs no instruction.
template <class T>
[[gnu::always_inline]] inline void make_opaque(T& value) noexcept {
  asm volatile("" : "+r"(value));
}

/// The same, and what was loaded before is loaded again, rather than kept in a register.
template <class T>
[[gnu::always_inline]] inline void make_opaque_and_reload(T& value) noexcept {
  asm volatile("" : "+r"(value) : : "memory");
}

/// Calls `step(0)`, `step(1)` and so on, at most `count` times, until one returns false. Returns how many
/// did not. A burst's steps are so short that the loop's own instructions matter.
template <class Step>
[[gnu::always_inline]] inline u64 repeat_while(u64 count, Step step) noexcept {
  constexpr u64 unrolled = 8;
  u64 done = 0;
  for (const u64 whole = round_down(count, unrolled); done != whole; done += unrolled) {
#pragma GCC unroll 8
    for (u64 i = 0; i < unrolled; ++i) {
      if (__builtin_expect(!step(done + i), 0)) {
        make_opaque(done);  // or every step would work out this sum beforehand
        return done + i;
      }
    }
  }
  while (done != count && step(done)) ++done;
  return done;
}

}  // namespace barehca
