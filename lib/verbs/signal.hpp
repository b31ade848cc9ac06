#pragma once

#include <optional>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"
#include "lib/base/descriptor.hpp"

namespace barehca::verbs {

/// A count whose descriptor is readable while it is not zero. Safe from any thread.
class Signal {
 public:
  Signal();

  [[nodiscard]] int descriptor() const noexcept { return fd_.get(); }
  void raise() const noexcept;

  /// Returns the count and clears it.
  u64 take() const noexcept;

  /// Until it or `other` is readable, or for `longest`. It may return early.
  void sleep(Duration longest, std::optional<int> other = {}) const noexcept;

 private:
  Descriptor fd_;
};

}  // namespace barehca::verbs
