// Counts what a step costs in the lab's guest, in the same way for any driver.
#pragma once

#include <cstdint>
#include <functional>

#include "lib/base/descriptor.hpp"

namespace barehca::cost {

struct Cost {
  std::int64_t commands = 0;
  std::int64_t register_accesses = 0;
  std::int64_t system_calls = 0;
  std::int64_t pinned_bytes = 0;
  std::int64_t pinned_in_all = 0;  ///< Once the step is over.
};

/// The card server gives all but the system calls, which are those of the calling thread.
class Gauge {
 public:
  /// `card` is its place among the lab's --card options.
  explicit Gauge(int card);

  Cost measure(const std::function<void()>& step) const;

 private:
  [[nodiscard]] Cost ask_card_server() const;
  [[nodiscard]] std::int64_t system_calls() const;

  char card_;
  Descriptor meter_;
  Descriptor counter_;
};

}  // namespace barehca::cost
