#include "lib/cm/past_requests.hpp"

namespace barehca::cm {

void PastRequests::remember(const RequestKey& key, const Mad& answer, Instant until) noexcept try {
  if (expiries_.size() == capacity) forget_first();
  expiries_.emplace(until, key);
  answers_.insert_or_assign(key, answer);
} catch (const std::bad_alloc&) {
  return;  // at worst, the program sees a duplicate as a request that then fails
}

const Mad* PastRequests::answer_to(const RequestKey& key) const {
  const auto found = answers_.find(key);
  return found != answers_.end() ? &found->second : nullptr;
}

Instant PastRequests::expire(Instant now) {
  while (!expiries_.empty() && expiries_.begin()->first <= now) forget_first();
  return expiries_.empty() ? Instant::max() : expiries_.begin()->first;
}

void PastRequests::forget_first() {
  answers_.erase(expiries_.begin()->second);
  expiries_.erase(expiries_.begin());
}

}  // namespace barehca::cm
