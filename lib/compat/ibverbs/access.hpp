#pragma once

#include <barehca/types.hpp>

#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

static_assert(value_of(Access::local_write) == IBV_ACCESS_LOCAL_WRITE &&
              value_of(Access::remote_write) == IBV_ACCESS_REMOTE_WRITE &&
              value_of(Access::remote_read) == IBV_ACCESS_REMOTE_READ &&
              value_of(Access::remote_atomic) == IBV_ACCESS_REMOTE_ATOMIC);

/// Drops the hints, and the right to bind windows, of which there are none. The native API refuses the rest.
inline Access native_access(unsigned flags) {
  constexpr unsigned ignored = unsigned{IBV_ACCESS_OPTIONAL_RANGE} | IBV_ACCESS_HUGETLB | IBV_ACCESS_MW_BIND;
  return Access{flags & ~ignored};
}

}  // namespace barehca::ibverbs
