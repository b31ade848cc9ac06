#include "lib/subnet/joined_group.hpp"

#include <algorithm>

#include "lib/ipoib/groups.hpp"
#include "lib/verbs/device_object.hpp"
#include "lib/verbs/gid_text.hpp"

namespace barehca::subnet {
namespace {

using sa::member;
using sa::MemberLayout;
namespace has = sa::member_component;

constexpr Duration shortest_retry_pause = std::chrono::milliseconds{250};
constexpr Duration longest_retry_pause = std::chrono::seconds{16};

Group decode(const Image<MemberLayout>& record) {
  return {
      .gid = sa::gid_at(record, MemberLayout::group_offset),
      .lid = record.get(member.lid),
      .qkey = record.get(member.qkey),
      .pkey = record.get(member.pkey),
      .service_level = record.get(member.service_level),
      .mtu = mad::mtu_bytes(record.get(member.mtu)),
      .rate_mbps = sa::rate_mbps(record.get(member.rate)),
      .packet_lifetime = record.get(member.lifetime),
      .hop_limit = record.get(member.hop_limit),
      .traffic_class = record.get(member.traffic_class),
      .flow_label = record.get(member.flow_label),
  };
}

/// Returns the components that it has set.
u64 describe_like(Image<MemberLayout>& record, const Group& pattern, u32 qkey) {
  record.set(member.qkey, qkey).set(member.service_level, pattern.service_level);
  record.set(member.traffic_class, pattern.traffic_class).set(member.flow_label, pattern.flow_label);
  record.set(member.hop_limit, pattern.hop_limit);
  record.set(member.mtu_selector, sa::Selector::exactly).set(member.mtu, sa::mtu_code(pattern.mtu));
  const u64 components = has::to_create | has::hop_limit | has::mtu_selector | has::mtu;
  if (pattern.rate_mbps == 0) return components;
  record.set(member.rate_selector, sa::Selector::exactly).set(member.rate, sa::rate_code(pattern.rate_mbps));
  return components | has::rate_selector | has::rate;
}

}  // namespace

Member::Member(std::shared_ptr<JoinedGroup> group, bool send_only, std::function<void()> on_change)
    : group_{std::move(group)}, send_only_{send_only}, on_change_{std::move(on_change)} {
  group_->members_.insert(this);
  group_->port_.device().loop.wake();
  update();
}

Member::~Member() {
  group_->members_.erase(this);
  group_->port_.device().loop.wake();
}

void Member::update() {
  const bool is_in = group_->group_ && (send_only_ || group_->role_ == JoinedGroup::Role::member);
  const Standing was = std::exchange(
      standing_, is_in ? Standing{.group = group_->group_} : Standing{.refusal = group_->refusal_});
  const auto code = [](const Standing& of) { return of.refusal ? of.refusal->code() : std::error_code{}; };
  if (on_change_ && (was.group != standing_.group || code(was) != code(standing_))) on_change_();
}

JoinedGroup::JoinedGroup(const LocalPort& port, SaClient& client, const Gid& gid, const JoinOptions& options,
                         std::shared_ptr<JoinedGroup> pattern)
    : port_{port}, client_{client}, gid_{gid}, pkey_index_{options.pkey_index} {
  if (pattern) allow_creation(std::move(pattern), options.qkey);
}

void JoinedGroup::allow_creation(std::shared_ptr<JoinedGroup> pattern, std::optional<u32> qkey) {
  if (pattern_) return;
  pattern_.emplace(std::move(pattern), false);
  qkey_ = qkey;
  if (!group_) join_again();
}

void JoinedGroup::join_again() {
  asked_.reset();
  stale_ = group_.has_value();
  attempts_ = 0;
  retry_at_ = {};
  retry_pause_ = {};
  refusal_.reset();
  tell_members();
}

void JoinedGroup::lose(const std::optional<Error>& error) {
  group_.reset();
  role_ = Role::none;
  join_state_ = maybe_held_ = 0;
  join_again();
  refusal_ = error;
  tell_members();
}

Instant JoinedGroup::progress(Instant now) {
  const Role role = wanted();
  if (role == Role::none && (group_ || refusal_ || (asked_ && asked_for_ != Role::none))) {
    const u8 to_give_back = maybe_held_;
    lose(std::nullopt);
    maybe_held_ = to_give_back;
  }
  if (asked_ || !port_.is_active()) return Instant::max();

  if (role != role_ || stale_) {
    if (now < retry_at_) return retry_at_;
    if (!pattern_ || pattern_->group().is_settled()) join(role);
  } else if (const u32 surplus = maybe_held_ & ~join_state_; surplus != 0) {
    leave(static_cast<u8>(std::bit_floor(surplus)));  // one by one, as a manager refuses any that it lacks
  }
  return Instant::max();
}

JoinedGroup::Role JoinedGroup::wanted() const {
  if (members_.empty()) return Role::none;
  return std::ranges::all_of(members_, &Member::send_only_) ? Role::sender : Role::member;
}

/// A group that exists with other parameters takes only a plain join, and an old manager knows no senders.
std::optional<JoinedGroup::Attempt> JoinedGroup::attempt(Role role, u32 number) const {
  constexpr std::array<Attempt, 4> all{{{sa::send_only_full_member, true},
                                        {sa::send_only_full_member, false},
                                        {sa::full_member, true},
                                        {sa::full_member, false}}};
  const bool can_create = pattern_ && pattern_->standing().group;
  for (const Attempt& way : all) {
    const bool fits =
        (role == Role::sender || way.join_state == sa::full_member) && (can_create || !way.creates);
    if (fits && number-- == 0) return way;
  }
  return std::nullopt;
}

Mad JoinedGroup::request(mad::Method method, const Attempt& way) const {
  constexpr u16 full_pkey = 0x8000;
  Image<MemberLayout> record;
  sa::set_gid(record, MemberLayout::group_offset, gid_);
  sa::set_gid(record, MemberLayout::port_offset, port_.gid());
  record.set(member.join_state, way.join_state).set(member.pkey, port_.pkey(pkey_index_) | full_pkey);
  u64 components = has::to_join | has::pkey;
  if (way.creates && pattern_->standing().group) {
    const Group& pattern = *pattern_->standing().group;
    components |= describe_like(record, pattern, qkey_.value_or(pattern.qkey));
  }
  return sa::make_request(method, sa::member_attribute, components, record);
}

void JoinedGroup::join(Role role) {
  if (role != asked_for_ || !attempt(role, attempts_)) attempts_ = 0;
  const Attempt way = *attempt(role, attempts_);
  const auto answer = [this, role, way, held_before = maybe_held_](const Mad& response) {
    const u16 status = response.get(mad::header.status);
    if (status == 0) return take_grant(role, way.join_state, response);
    maybe_held_ = held_before;
    take_refusal(role, status);
    return true;
  };
  asked_ = client_.ask([this, way] { return request(mad::Method::set, way); }, answer);
  asked_for_ = role;
  if (gid_ != Gid{}) maybe_held_ |= way.join_state;
}

bool JoinedGroup::take_grant(Role role, u8 join_state, const Mad& response) {
  const Group granted = decode(sa::record_of<MemberLayout>(response));
  const bool is_ours = gid_ == Gid{} ? ipoib::is_multicast(granted.gid) : granted.gid == gid_;
  if (!is_ours || !sa::is_multicast(granted.lid) || granted.mtu == 0) return false;

  // If the group has to be made again, its members should find the Q_Key that they know.
  if (pattern_ && pattern_->standing().group) {
    qkey_ = granted.qkey != pattern_->standing().group->qkey ? std::optional{granted.qkey} : std::nullopt;
  }
  gid_ = granted.gid;
  group_ = granted;
  role_ = role;
  join_state_ = join_state;
  maybe_held_ |= join_state;
  stale_ = false;
  refusal_.reset();
  asked_.reset();
  attempts_ = 0;
  retry_pause_ = {};
  tell_members();
  return true;
}

void JoinedGroup::take_refusal(Role role, u16 status) {
  asked_.reset();
  if (attempt(role, ++attempts_)) return;
  refusal_ = port_.error(std::errc::connection_refused, "the subnet manager refuses group {}: {}; {}",
                         verbs::gid_text(gid_), sa::describe_status(status),
                         pattern_ && !pattern_->standing().group
                             ? "to make one, its partition needs an IP broadcast group"
                             : "check its log and its partitions");
  if (std::exchange(stale_, false)) {
    group_.reset();
    role_ = Role::none;
  }
  retry_pause_ = std::clamp(2 * retry_pause_, shortest_retry_pause, longest_retry_pause);
  retry_at_ = port_.deadline_after(retry_pause_);
  tell_members();
}

/// A refusal means that the port was not in the group, which is as good.
void JoinedGroup::leave(u8 join_state) {
  const auto answer = [this, join_state](const Mad&) {
    maybe_held_ &= static_cast<u8>(~join_state);
    asked_.reset();
    return true;
  };
  asked_ = client_.ask(
      [this, join_state] {
        return request(mad::Method::remove, {join_state, false});
      },
      answer);
  asked_for_ = Role::none;
}

void JoinedGroup::tell_members() {
  for (Member* user : members_) user->update();
}

}  // namespace barehca::subnet
