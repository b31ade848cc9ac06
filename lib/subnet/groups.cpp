#include "lib/subnet/groups.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/ipoib/groups.hpp"
#include "lib/verbs/gid_text.hpp"

namespace barehca::subnet {

std::shared_ptr<JoinedGroup> Groups::find_or_add(const Gid& gid, const JoinOptions& options) {
  const bool is_new = gid == Gid{};
  if (is_new ? !options.create : !ipoib::is_multicast(gid)) {
    fail(std::errc::invalid_argument, "group {} is not a multicast GID; those begin with ff",
         verbs::gid_text(gid));
  }
  port_.check_pkey_index(options.pkey_index);

  std::shared_ptr<JoinedGroup> pattern;
  if (const Gid broadcast = ipoib::broadcast_group(port_.pkey(options.pkey_index));
      options.create && gid != broadcast) {
    pattern = find_or_add(broadcast, {.pkey_index = options.pkey_index, .create = false});
  }
  const auto found = is_new ? groups_.end() : std::ranges::find(groups_, gid, &JoinedGroup::gid);
  if (found == groups_.end()) {
    if (groups_.size() >= capacity) {
      throw port_.error(std::errc::not_enough_memory, "{} groups are the most that it can be in; leave some",
                        capacity);
    }
    return groups_.emplace_back(std::make_shared<JoinedGroup>(port_, client_, gid, options, pattern));
  }
  if (!sa::same_partition(port_.pkey((*found)->pkey_index()), port_.pkey(options.pkey_index))) {
    throw port_.error(std::errc::invalid_argument, "group {} is joined with pkey_index {}, and not {}",
                      verbs::gid_text(gid), (*found)->pkey_index(), options.pkey_index);
  }
  if (pattern) (*found)->allow_creation(pattern, options.qkey);
  return *found;
}

void Groups::join_again() {
  for (const auto& group : groups_) group->join_again();
}

void Groups::lose(const std::optional<Error>& error) {
  for (const auto& group : groups_) group->lose(error);
}

Instant Groups::progress(Instant now) {
  // Forgetting a group takes a member from its pattern, which is older.
  for (auto index = groups_.size(); index-- > 0;) {
    if (groups_[index]->is_left()) groups_.erase(groups_.begin() + static_cast<std::ptrdiff_t>(index));
  }
  Instant due = Instant::max();
  for (const auto& group : groups_) due = std::min(due, group->progress(now));
  return due;
}

}  // namespace barehca::subnet
