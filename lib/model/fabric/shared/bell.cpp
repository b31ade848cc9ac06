#include "lib/model/fabric/shared/bell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace barehca::model::fabric {

void Bell::sleep(Instant until) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(until.time_since_epoch());
  const timespec deadline{seconds.count(), (until.time_since_epoch() - seconds).count()};
  ::syscall(SYS_futex, &armed_, FUTEX_WAIT_BITSET, 1, until == Instant::max() ? nullptr : &deadline, nullptr,
            FUTEX_BITSET_MATCH_ANY);
  disarm();
}

void Bell::wake() { ::syscall(SYS_futex, &armed_, FUTEX_WAKE, INT_MAX); }

}  // namespace barehca::model::fabric
