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

/// One that posts or polls in a loop is back in far less time than a wake-up takes.
bool Bell::has_stand_in() {
  constexpr Duration gap_in_a_loop = std::chrono::microseconds{1};
  StandIn seen = stand_in_;
  if (seen != StandIn::just_left) return seen == StandIn::present;
  for (const Instant end = std::chrono::steady_clock::now() + gap_in_a_loop;
       std::chrono::steady_clock::now() < end;) {
    if (stand_in_ == StandIn::present) return true;
  }
  stand_in_.compare_exchange_strong(seen, StandIn::none);
  return seen == StandIn::present;
}

void Bell::wake() { ::syscall(SYS_futex, &armed_, FUTEX_WAKE, INT_MAX); }

}  // namespace barehca::model::fabric
