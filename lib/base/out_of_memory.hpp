#pragma once

#include <new>

#include "lib/base/fail.hpp"

namespace barehca {

/// For a handler of std::bad_alloc, which says nothing of what was being done. `step` is like "resizing a
/// CQ".
[[noreturn]] inline void fail_out_of_memory(std::string_view step, std::string_view object = {}) {
  fail(std::errc::not_enough_memory,
       "the process ran out of memory while {}{}; free some, or raise its limit", step, object);
}

}  // namespace barehca
