// libibumad's header, arranged so that defining one of its functions exports it. Those that only read or
// fill a buffer's address, or that name a number, are left to the real library.
#pragma once

#pragma GCC visibility push(default)
#include <infiniband/umad.h>
#pragma GCC visibility pop

#include "lib/compat/ibverbs/boundary.hpp"

namespace barehca::umad {

using ibverbs::error_of;
using ibverbs::require;

/// libibumad's way to fail: what `action` returns, or minus the errno value for what it throws.
template <class Action>
int result_of(Action action) noexcept {
  int result = 0;
  const int error = error_of([&] { result = action(); });
  return error != 0 ? -error : result;
}

}  // namespace barehca::umad
