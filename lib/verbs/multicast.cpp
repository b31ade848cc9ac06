#include "lib/verbs/multicast.hpp"

#include "lib/verbs/gid_text.hpp"

namespace barehca::verbs {

Multicast::Multicast(provider::Adapter& adapter, const Limits& limits, const Log& log)
    : adapter_{adapter},
      log_{log},
      most_members_{limits.multicast_members},
      quota_{"multicast_groups", limits.multicast_groups} {}

void Multicast::attach(provider::Qp& qp, const Gid& group) {
  constexpr u8 multicast_prefix = 0xff;
  if (group[0] != multicast_prefix) {
    fail(std::errc::invalid_argument, "group {} is not a multicast GID; those begin with ff",
         gid_text(group));
  }
  auto& members = groups_.try_emplace(group, quota_).first->second.members;
  if (members.contains(&qp)) return;
  try {
    if (members.size() >= most_members_) {
      fail(std::errc::not_enough_memory, "group {} is full: the limit on multicast_members is {}",
           gid_text(group), most_members_);
    }
    members.insert(&qp);
    adapter_.attach(qp, group);
  } catch (...) {
    members.erase(&qp);
    if (members.empty()) groups_.erase(group);
    throw;
  }
}

void Multicast::detach(provider::Qp& qp, const Gid& group) {
  const auto found = groups_.find(group);
  if (found == groups_.end() || !found->second.members.contains(&qp)) {
    fail(std::errc::invalid_argument, "QP {:#x} is not attached to group {}", value_of(qp.number()),
         gid_text(group));
  }
  adapter_.detach(qp, group);
  found->second.members.erase(&qp);
  if (found->second.members.empty()) groups_.erase(found);
}

void Multicast::detach_from_all(provider::Qp& qp) noexcept {
  for (auto group = groups_.begin(); group != groups_.end();) {
    auto& members = group->second.members;
    try {
      if (members.erase(&qp) != 0) adapter_.detach(qp, group->first);
    } catch (const std::exception& error) {
      log_(LogLevel::warning, "QP {:#x} could not leave a group: {}", value_of(qp.number()), error.what());
    }
    group = members.empty() ? groups_.erase(group) : std::next(group);
  }
}

}  // namespace barehca::verbs
