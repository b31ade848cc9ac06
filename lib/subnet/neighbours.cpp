#include "lib/subnet/neighbours.hpp"

#include <algorithm>

namespace barehca::subnet {

std::optional<Gid> Neighbours::find(u32 address, Instant now) const {
  const auto found = entries_.find(address);
  if (found == entries_.end() || now - found->second.heard >= lifetime) return std::nullopt;
  return found->second.gid;
}

void Neighbours::learn(u32 address, const Gid& gid, Instant now) {
  if (entries_.size() == capacity && !entries_.contains(address)) {
    entries_.erase(
        std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.heard; }));
  }
  entries_[address] = {gid, now};
}

}  // namespace barehca::subnet
