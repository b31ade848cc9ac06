#include "lib/fabric/group_table.hpp"

#include <algorithm>

#include "lib/ipoib/groups.hpp"

namespace barehca::fabric {
namespace {

using sa::member;
using sa::MemberLayout;
using sa::Refusal;
using sa::Selector;
using Record = Image<MemberLayout>;
namespace part = sa::member_component;

constexpr u8 keeps_group = sa::full_member | sa::send_only_full_member;

// A group that says no otherwise gets what OpenSM gives its IP broadcast group.
constexpr u32 default_qkey = 0x0b1b;
constexpr u32 default_mtu = 2048;
constexpr u32 default_rate_mbps = 10'000;

bool has(u64 components, u64 parts) { return (components & parts) == parts; }

bool is_broadcast(const Gid& gid) { return gid == ipoib::broadcast_group(mad::default_pkey); }

Lid lid_of(const Gid& gid, u32 multicast_lids) {
  if (is_broadcast(gid)) return sa::first_multicast_lid;
  constexpr u32 multiplier = 257;
  u32 hash = 0;
  for (const u8 byte : gid) hash = hash * multiplier + byte;
  return static_cast<Lid>(value_of(sa::first_multicast_lid) + 1 + hash % (multicast_lids - 1));
}

/// The same for a request that is repeated, and unlike any that another manager has made up.
Gid make_up_gid(const Mad& request, const EndPort& requester) {
  constexpr u32 assigned_link_local = 0xff12a01b;
  Gid gid;
  store_be<u32>(&gid[0], assigned_link_local);
  store(&gid[4], load<u64>(&requester.gid[sizeof(u64)]));
  store_be<u32>(&gid[12], static_cast<u32>(request.get(mad::header.transaction)));
  return gid;
}

Selector mtu_selector_of(const Record& asked, u64 components) {
  if (!has(components, part::mtu)) return Selector::best;
  return has(components, part::mtu_selector) ? asked.get(member.mtu_selector) : Selector::exactly;
}

std::optional<Refusal> check(const Mad& request, const EndPort& requester) {
  const auto asked = sa::record_of<MemberLayout>(request);
  const u64 components = sa::components_of(request);
  if (!has(components, part::port | part::join_state)) return Refusal::insufficient_components;
  if (sa::gid_at(asked, MemberLayout::port_offset) != requester.gid) return Refusal::invalid_gid;
  const bool is_our_partition =
      !has(components, part::pkey) || sa::same_partition(asked.get(member.pkey), mad::default_pkey);
  if (asked.get(member.join_state) == 0 || !is_our_partition) return Refusal::invalid_request;
  return std::nullopt;
}

Verdict<MemberLayout> create(const Gid& gid, Record asked, u64 components, u32 most_mtu) {
  if (is_broadcast(gid)) {
    asked = Record{}.set(member.qkey, default_qkey);
    components = part::to_create;
  } else if (!has(components, part::to_create)) {
    return Refusal::insufficient_components;
  } else if ((asked.get(member.join_state) & keeps_group) == 0) {
    return Refusal::invalid_request;
  }
  const Selector selector = mtu_selector_of(asked, components);
  const std::optional<u8> mtu =
      choose_mtu(selector, asked.get(member.mtu),
                 selector == Selector::best ? std::min(most_mtu, default_mtu) : most_mtu);
  if (!mtu) return Refusal::invalid_request;

  constexpr u8 scope_bits = 0x0f;
  Record record = asked;
  sa::set_gid(record, MemberLayout::group_offset, gid);
  record.set(member.pkey, mad::default_pkey).set(member.scope, gid[1] & scope_bits);
  if (!has(components, part::hop_limit)) record.set(member.hop_limit, 0);
  if (!has(components, part::rate) || sa::rate_mbps(asked.get(member.rate)) == 0) {
    record.set(member.rate, sa::rate_code(default_rate_mbps));
  }
  record.set(member.mtu_selector, Selector::exactly).set(member.mtu, *mtu);
  record.set(member.rate_selector, Selector::exactly);
  return record.set(member.lifetime_selector, Selector::exactly).set(member.lifetime, packet_lifetime);
}

bool fits(const Record& group, const Record& asked, u64 components, u32 most_mtu) {
  const auto agrees = [&](u64 component, const auto& field) {
    return !has(components, component) || asked.get(field) == group.get(field);
  };
  const u32 mtu = mad::mtu_bytes(group.get(member.mtu));
  return agrees(part::qkey, member.qkey) && agrees(part::service_level, member.service_level) &&
         mtu <= most_mtu &&
         choose_mtu(mtu_selector_of(asked, components), asked.get(member.mtu), mtu) == group.get(member.mtu);
}

Record for_port(Record record, const EndPort& port, u8 join_state) {
  sa::set_gid(record, MemberLayout::port_offset, port.gid);
  return record.set(member.join_state, join_state);
}

}  // namespace

bool GroupTable::Entry::is_abandoned() const {
  return std::ranges::none_of(join_states, [](const auto& port) { return (port.second & keeps_group) != 0; });
}

Verdict<MemberLayout> GroupTable::join(const Mad& request, const EndPort& requester, u32 multicast_lids) {
  if (const std::optional<Refusal> refusal = check(request, requester)) return *refusal;
  const auto asked = sa::record_of<MemberLayout>(request);
  const u64 components = sa::components_of(request);
  Gid gid = sa::gid_at(asked, MemberLayout::group_offset);
  if (!has(components, part::group) || gid == Gid{}) gid = make_up_gid(request, requester);
  if (!ipoib::is_multicast(gid)) return Refusal::invalid_request;

  auto group = groups_.find(gid);
  if (group == groups_.end()) {
    if ((groups_.size() >= capacity && !is_broadcast(gid)) || multicast_lids < 2)
      return Refusal::no_resources;
    Verdict<MemberLayout> made = create(gid, asked, components, requester.mtu);
    Record* const record = std::get_if<Record>(&made);
    if (record == nullptr) return made;
    group = groups_.emplace(gid, Entry{record->set(member.lid, lid_of(gid, multicast_lids))}).first;
  } else if (!fits(group->second.record, asked, components, requester.mtu)) {
    return Refusal::invalid_request;
  }
  u8& join_state = group->second.join_states[requester.gid];
  join_state |= asked.get(member.join_state);
  return for_port(group->second.record, requester, join_state);
}

Verdict<MemberLayout> GroupTable::leave(const Mad& request, const EndPort& requester) {
  if (const std::optional<Refusal> refusal = check(request, requester)) return *refusal;
  const auto asked = sa::record_of<MemberLayout>(request);
  const auto group = groups_.find(sa::gid_at(asked, MemberLayout::group_offset));
  if (group == groups_.end()) return Refusal::invalid_request;
  auto& join_states = group->second.join_states;
  const auto port = join_states.find(requester.gid);
  const u8 leaving = asked.get(member.join_state);
  if (port == join_states.end() || (port->second & leaving) == 0) return Refusal::invalid_request;

  const Record record = for_port(group->second.record, requester, leaving);
  port->second &= static_cast<u8>(~leaving);
  if (port->second == 0) join_states.erase(port);
  if (group->second.is_abandoned()) groups_.erase(group);
  return record;
}

void GroupTable::keep_only(const Census& census) {
  for (auto& [gid, group] : groups_) {
    std::erase_if(group.join_states, [&](const auto& port) { return census.find(port.first) == nullptr; });
  }
  std::erase_if(groups_, [](const auto& group) { return group.second.is_abandoned(); });
}

}  // namespace barehca::fabric
