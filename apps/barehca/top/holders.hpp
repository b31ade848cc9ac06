// Asking the processes that hold cards about them.
#pragma once

#include <optional>

#include "apps/barehca/output.hpp"
#include "apps/barehca/waiting.hpp"
#include "lib/base/bytes.hpp"

namespace barehca::cli::top {

struct Selection {
  std::string device;  ///< Empty for any.
  std::optional<u32> process;
};

/// An array with each device's own answer, after its `pid` and `process`. A holder that does not answer in
/// time is reported and left out. Throws if that leaves none.
Json ask_holders(const Selection& selection, Seconds timeout);

}  // namespace barehca::cli::top
