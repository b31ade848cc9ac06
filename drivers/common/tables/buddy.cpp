#include "drivers/common/tables/buddy.hpp"

namespace barehca::common {

Buddy::Buddy(u32 log_units) {
  for (u32 order = 0; order <= log_units; ++order) free_runs_.emplace_back(u64{1} << (log_units - order));
  free_runs_.back().insert(0);
}

std::optional<u64> Buddy::take(u32 order) noexcept {
  const std::scoped_lock lock{mutex_};
  for (u32 found = order; found < free_runs_.size(); ++found) {
    std::optional<u64> run = free_runs_[found].take_lowest();
    if (!run) continue;
    while (found > order) {
      *run *= 2;
      free_runs_[--found].insert(*run + 1);
    }
    return *run << order;
  }
  return {};
}

void Buddy::give_back(u64 first, u32 order) noexcept {
  const std::scoped_lock lock{mutex_};
  u64 run = first >> order;
  for (; order + 1 < free_runs_.size() && free_runs_[order].contains(run ^ 1); ++order, run /= 2) {
    free_runs_[order].erase(run ^ 1);
  }
  free_runs_[order].insert(run);
}

}  // namespace barehca::common
