#pragma once

#include <filesystem>
#include <string_view>

#include "lib/base/immovable.hpp"

namespace barehca::cost {

[[noreturn, gnu::cold]] void unmet(const char* expectation);

/// Costs a test and a branch, so it can stand inside a measured region.
[[gnu::always_inline]] inline void require(bool condition, const char* expectation) {
  if (!condition) [[unlikely]] {
    unmet(expectation);
  }
}

[[gnu::always_inline]] inline void compiler_barrier() { asm volatile("" ::: "memory"); }

class TemporaryFolder : Immovable {
 public:
  TemporaryFolder();
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace barehca::cost
