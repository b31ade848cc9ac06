// For code that was built with BAREHCA_OBSERVE_BARRIERS.
#pragma once

#include <functional>
#include <ostream>

#include "lib/base/barrier.hpp"
#include "lib/base/immovable.hpp"

namespace barehca {

/// While it lives, `action` runs at every barrier.
class BarrierObserver : Immovable {
 public:
  explicit BarrierObserver(std::function<void(Order)> action);
  ~BarrierObserver();
};

/// GoogleTest finds it by name.
void PrintTo(Order order, std::ostream* out);

}  // namespace barehca
