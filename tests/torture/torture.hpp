// How tools/torture tells a test program which form to run. Without it, that is the quick one with seed 1.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace barehca::torture {

inline std::uint64_t seed() {
  const char* const text = std::getenv("TORTURE_SEED");
  return text != nullptr ? std::stoull(text) : 1;
}

inline bool full() {
  const char* const text = std::getenv("TORTURE_FULL");
  return text != nullptr && std::string{text} == "1";
}

template <class T>
T sized(T when_quick, T when_full) {
  return full() ? when_full : when_quick;
}

}  // namespace barehca::torture
