// Answers for the kernel's uverbs layer inside this process, so that Debian's libibverbs and its providers
// run unmodified with no device and no kernel driver.
#pragma once

#include <infiniband/verbs.h>

#include "tests/cost/harness/fake_card.hpp"

namespace barehca::cost {

/// A context whose commands go to `card`. It is never closed: the fake kernel knows no tear-down.
ibv_context* open_fake_device(FakeCard& card);

}  // namespace barehca::cost
