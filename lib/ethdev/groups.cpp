#include "lib/ethdev/groups.hpp"

#include <barehca/error.hpp>

namespace barehca::ethdev {
namespace {

/// Frames for a group that the subnet manager refuses go to the broadcast group, as for one not yet joined.
std::optional<Group> standing_of(Membership& membership) {
  try {
    return membership.poll();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Groups::Groups(Port& port, QueuePair* receiver, AddressBook& addresses, Routes& routes)
    : port_{port}, pkey_{port.pkey()}, receiver_{receiver}, addresses_{addresses}, routes_{routes} {}

Groups::~Groups() {
  forget_routes();
  try {
    while (!listened_.empty()) stop_listening(listened_.begin()->first);
  } catch (const std::exception&) {
    return;  // the card has failed, and delivers nothing
  }
}

void Groups::start_listening(IpGroup group) {
  const Gid gid = gid_of(group, pkey_);
  Membership membership = port_.join(gid);
  if (receiver_ != nullptr) receiver_->attach(gid);
  listened_.emplace(group, Entry{std::move(membership)});
  send_only_.erase(group);
}

void Groups::stop_listening(IpGroup group) {
  if (receiver_ != nullptr) receiver_->detach(gid_of(group, pkey_));
  listened_.erase(group);
}

void Groups::listen_to(const std::set<IpGroup>& wanted) {
  const std::scoped_lock lock{mutex_};
  forget_routes();
  for (auto next = listened_.begin(); next != listened_.end();) {
    if (const IpGroup group = (next++)->first; !wanted.contains(group)) stop_listening(group);
  }
  for (const IpGroup group : wanted) {
    if (!listened_.contains(group)) start_listening(group);
  }
  add_routes();
}

void Groups::send_to(IpGroup group) {
  const std::scoped_lock lock{mutex_};
  if (listened_.contains(group) || send_only_.contains(group) || send_only_.size() == most_send_only_groups)
    return;
  send_only_.emplace(group, Entry{port_.join(gid_of(group, pkey_), {.send_only = true})});
}

void Groups::forget_routes() noexcept {
  routes_.groups.clear();
  routes_.group_count = 0;
  for (Entries* entries : {&listened_, &send_only_}) {
    for (auto& [group, entry] : *entries) entry.routed.reset();
  }
}

void Groups::add_routes() {
  for (Entries* entries : {&listened_, &send_only_}) {
    for (auto& [group, entry] : *entries) {
      if (entry.routed) continue;
      const auto joined = standing_of(entry.membership);
      if (!joined) continue;
      routes_.groups.set(group, {addresses_.handle_for(joined->address()).to(multicast_qpn, joined->qkey)});
      entry.routed = joined;
      ++routes_.group_count;
    }
  }
}

void Groups::follow_joins() {
  const std::scoped_lock lock{mutex_};
  add_routes();
}

void Groups::follow_changes() {
  const std::scoped_lock lock{mutex_};
  const auto has_changed = [](Entries::value_type& pair) {
    return pair.second.routed && pair.second.routed != standing_of(pair.second.membership);
  };
  if (std::ranges::any_of(listened_, has_changed) || std::ranges::any_of(send_only_, has_changed))
    forget_routes();
  add_routes();
}

}  // namespace barehca::ethdev
