#include "lib/subnet/groups.hpp"
#include "lib/subnet/subnet.hpp"
#include "lib/verbs/device_object.hpp"
#include "lib/verbs/gid_text.hpp"

namespace barehca {

using detail::object_of;

struct detail::MembershipObject : Object {
  static constexpr const char* noun = "membership";

  MembershipObject(std::shared_ptr<DeviceObject> parent, u8 number, const Gid& gid,
                   const JoinOptions& options)
      : device{std::move(parent)}, port{*device, number} {
    const auto service = device->service<subnet::Subnet>();
    member.emplace(service->groups(number).find_or_add(gid, options), options.send_only,
                   [this] { note_change(); });
  }

  ~MembershipObject() {
    const verbs::ProgressLoop::Lock lock{device->loop};
    member.reset();
  }

  void note_change() {
    has_news = true;
    if (news) news->raise();
  }

  const std::shared_ptr<DeviceObject> device;
  const subnet::LocalPort port;

  // Under the loop's lock.
  bool has_news = false;
  std::optional<verbs::Signal> news;  // made at first use, since a process has fewer descriptors than groups
  std::optional<subnet::Member> member;
};

Membership Port::join(const Gid& group, const JoinOptions& options) {
  Membership membership;
  membership.object_ =
      detail::make_object<detail::MembershipObject>(detail::Internals::share(*this), number_, group, options);
  return membership;
}

std::optional<Group> Membership::poll() {
  auto& membership = object_of(*this);
  const verbs::ProgressLoop::Lock lock{membership.device->loop};
  if (std::exchange(membership.has_news, false) && membership.news) membership.news->take();
  const subnet::Member::Standing& standing = membership.member->standing();
  if (standing.refusal) throw Error{*standing.refusal};
  return standing.group;
}

/// It does not sleep on the descriptor, which another thread's poll() could clear first.
Group Membership::wait(Timeout timeout) {
  const auto& membership = object_of(*this);
  std::optional<Group> group;
  if (membership.device->wait_until([&] { return (group = poll()).has_value(); }, timeout)) return *group;
  const verbs::ProgressLoop::Lock lock{membership.device->loop};
  throw membership.port.silence("join group " + verbs::gid_text(membership.member->group().gid()));
}

int Membership::descriptor() const {
  auto& membership = object_of(*this);
  const verbs::ProgressLoop::Lock lock{membership.device->loop};
  if (!membership.news) {
    membership.news.emplace();
    if (membership.has_news) membership.news->raise();
  }
  return membership.news->descriptor();
}

}  // namespace barehca
