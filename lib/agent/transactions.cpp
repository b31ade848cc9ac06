#include "lib/agent/transactions.hpp"

#include <algorithm>
#include <vector>

namespace barehca::agent {

using mad::header;

void Transactions::start(Mad request, const Route& route, Patience patience, MadService::Answer answer,
                         Instant now) {
  request.set(header.transaction, ++last_id_);
  pending_.emplace(last_id_, Pending{request, route, patience, now + patience.timeout, std::move(answer)});
  send_(request, route);
}

bool Transactions::finish(const Mad& response, u8 port) {
  const auto found = pending_.find(response.get(header.transaction));
  if (found == pending_.end()) return false;
  const Pending& pending = found->second;
  if (pending.route.port != port ||
      pending.request.get(header.management_class) != response.get(header.management_class) ||
      pending.request.get(header.attribute) != response.get(header.attribute)) {
    return false;
  }
  pending_.extract(found).mapped().answer(&response);
  return true;
}

void Transactions::expire(Instant now) {
  // An answer may start new requests, so the overdue ones are listed first.
  std::vector<u64> overdue;
  for (const auto& [id, pending] : pending_) {
    if (pending.deadline <= now) overdue.push_back(id);
  }
  for (const u64 id : overdue) {
    Pending& pending = pending_.at(id);
    if (pending.left.attempts > 1) {
      --pending.left.attempts;
      pending.deadline = now + pending.left.timeout;
      send_(pending.request, pending.route);
    } else {
      pending_.extract(id).mapped().answer(nullptr);
    }
  }
}

Instant Transactions::next_due() const {
  Instant due = Instant::max();
  for (const auto& [id, pending] : pending_) due = std::min(due, pending.deadline);
  return due;
}

}  // namespace barehca::agent
