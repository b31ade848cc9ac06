// The data path is written once and compiled twice. A queue picks its form when it is made.
#pragma once

#include "lib/base/tight_loops.hpp"

namespace barehca::common {

/// Runs on every CPU of the architecture.
struct Scalar {
  static constexpr bool vector = false;

  /// `body` is always inlined, so this is where its instructions are chosen.
  template <auto body, class... Args>
  [[gnu::noinline]] static auto run(Args... arguments) noexcept {
    return body(arguments...);
  }
};

struct Vector {
  static constexpr bool vector = true;

#ifdef __x86_64__
  static bool available() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("movbe");
  }

  template <auto body, class... Args>
  [[gnu::noinline, gnu::target("avx2,bmi,bmi2,movbe")]] static auto run(Args... arguments) noexcept {
    return body(arguments...);
  }
#else
  static bool available() { return true; }

  template <auto body, class... Args>
  [[gnu::noinline]] static auto run(Args... arguments) noexcept {
    return body(arguments...);
  }
#endif
};

}  // namespace barehca::common
