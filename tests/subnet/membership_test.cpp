#include <poll.h>

#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

using sa::member;
using sa::MemberLayout;

const Gid news = numbered_group(7);

bool has_news(const Membership& membership) {
  pollfd watched{.fd = membership.descriptor(), .events = POLLIN};
  return poll(&watched, 1, 0) == 1;
}

Gid group_in(const Mad& packet) {
  return sa::gid_at(sa::record_of<MemberLayout>(packet), MemberLayout::group_offset);
}

class Memberships : public Link {
 protected:
  /// A manager that grants everything, at `lid`.
  bool grant(Mad& response) const {
    member.lid.write(record_in(response), lid);
    member.mtu.write(record_in(response), sa::mtu_code(1024));
    if (group_in(response) == broadcast) member.service_level.write(record_in(response), 5);
    return true;
  }

  /// Those for `news` since the last call, as "+1" for a join and "-8" for a leave, by join state.
  std::string requests_made() {
    run_for(100ms);
    std::string text;
    for (Mad& request : std::exchange(requests, {})) {
      if (group_in(request) != news) continue;
      text += request.get(header.method) == mad::Method::set ? '+' : '-';
      text += std::to_string(member.join_state.read(record_in(request)));
    }
    return text;
  }

  /// What a subnet manager does when it starts again.
  void ask_to_join_again() {
    set_port(high, [](auto& port) { port.set(mad::port_info.client_reregister, true); });
  }

  Lid lid{0xc010};
};

TEST_F(Memberships, TheBroadcastGroupIsAsOpenSmMakesIt) {
  const Group expected{.gid = broadcast,
                       .lid = Lid{0xc000},
                       .qkey = 0xb1b,
                       .mtu = 2048,
                       .rate_mbps = 10'000,
                       .packet_lifetime = 14};
  EXPECT_EQ(high.port(1).join(broadcast).wait(1s), expected);
}

TEST_F(Memberships, JoiningDoesNotBlockAndTheDescriptorTellsOfTheResult) {
  Membership membership = high.port(1).join(news);
  EXPECT_FALSE(membership.poll());
  EXPECT_TRUE(within(1s, [&] { return has_news(membership); }));
  EXPECT_EQ(membership.poll()->gid, news);
  EXPECT_FALSE(has_news(membership));
}

TEST_F(Memberships, ASenderReachesAMember) {
  Membership sending = high.port(1).join(news, {.send_only = true, .qkey = 99});
  const Group group = sending.wait(1s);
  Membership receiving = low.port(1).join(news);  // which takes the Q_Key that the group has
  EXPECT_EQ(receiving.wait(1s), group);
  Socket from{high, 99}, to{low, 99};
  to.qp.attach(news);
  from.send(group, {4, 2});
  EXPECT_EQ(to.receive(), (Socket::Payload{4, 2}));
}

TEST_F(Memberships, AGroupGoesWithItsLastMemberAndARefusedJoinSucceedsOnceItExists) {
  high.port(1).join(news).wait(1s);
  run_for(100ms);
  Membership waiting = low.port(1).join(news, {.create = false});
  EXPECT_TRUE(fails([&] { waiting.wait(1s); }, std::errc::connection_refused, "no such group"));
  Membership founder = high.port(1).join(news);
  ASSERT_TRUE(within(5s, [&] { return has_news(waiting); }));
  EXPECT_EQ(waiting.poll(), founder.poll());
}

TEST_F(Memberships, TheManagerMakesUpAGidForZeros) {
  Membership first = high.port(1).join({}), second = high.port(1).join({});
  const Gid gid = first.wait(1s).gid;
  EXPECT_EQ(load_be<u32>(gid.data()), 0xff12a01b);
  EXPECT_NE(second.wait(1s).gid, gid);
  EXPECT_EQ(low.port(1).join(gid, {.create = false}).wait(1s), first.poll());
}

TEST_F(Memberships, BadArgumentsAreRefused) {
  Port port = high.port(1);
  EXPECT_TRUE(
      fails([&] { (void)port.join(port.gid()); }, std::errc::invalid_argument, "not a multicast GID"));
  EXPECT_TRUE(
      fails([&] { (void)port.join({}, {.create = false}); }, std::errc::invalid_argument, "multicast"));
  set_pkeys(high, {0xffff, 0x8123});
  const Membership held = port.join(news);
  EXPECT_TRUE(
      fails([&] { (void)port.join(news, {.pkey_index = 1}); }, std::errc::invalid_argument, "pkey_index 0"));
  EXPECT_TRUE(fails([&] { port.join(numbered_group(8), {.pkey_index = 1}).wait(1s); },
                    std::errc::connection_refused, "needs an IP broadcast group"));
  EXPECT_TRUE(fails([] { Membership{}.poll(); }, std::errc::invalid_argument, "handle is empty"));
}

TEST_F(Memberships, TheManagerHearsOnlyOfTheFirstAndTheLastOfEachKind) {
  script_administrator([this](Mad& response) { return grant(response); });
  Membership sender = high.port(1).join(news, {.send_only = true});
  EXPECT_EQ(requests_made(), "+8");
  Membership first = high.port(1).join(news);
  EXPECT_FALSE(first.poll());
  EXPECT_EQ(requests_made(), "+1-8");
  Membership second = high.port(1).join(news);
  EXPECT_TRUE(second.poll());
  first = {};
  EXPECT_EQ(requests_made(), "");
  second = {};
  EXPECT_EQ(requests_made(), "+8-1");
  sender = {};
  run_for(100ms);
  EXPECT_EQ(group_in(requests.back()), broadcast);
  EXPECT_EQ(requests.back().get(header.method), mad::Method::remove);
  EXPECT_EQ(requests_made(), "-8");
}

TEST_F(Memberships, ANewGroupIsLikeTheBroadcastGroup) {
  script_administrator([this](Mad& response) { return grant(response); });
  Membership membership = high.port(1).join(news, {.qkey = 0x01234567});
  const Group group = membership.wait(1s);
  EXPECT_EQ(group.service_level, 5);
  EXPECT_EQ(group.qkey, 0x01234567);
  EXPECT_EQ(member.mtu.read(record_in(requests.back())), sa::mtu_code(1024));
}

TEST_F(Memberships, ASenderBecomesAFullMemberUnderAnOldManager) {
  script_administrator([this](Mad& response) {
    if (member.join_state.read(record_in(response)) != sa::full_member) {
      response.set(header.status, value_of(sa::Refusal::invalid_request));
    }
    return grant(response);
  });
  high.port(1).join(news, {.send_only = true}).wait(1s);
  EXPECT_EQ(requests_made(), "+8+8+1-1");
}

TEST_F(Memberships, AJoinWhoseAnswerNeverCameIsTakenBack) {
  script_administrator(
      [](Mad& response) { return response.get(header.method) != mad::Method::get_response; });
  EXPECT_TRUE(fails([&] { high.port(1).join(news, {.create = false}).wait(10ms); }, std::errc::timed_out,
                    "cannot join group ff12:401b:ffff::7"));
  EXPECT_EQ(requests_made(), "+1-1+1");  // the attempt that was out is repeated once
}

TEST_F(Memberships, ARestartedManagerIsJoinedAgainAndItsNewLidIsReported) {
  bool is_up = true;
  script_administrator([&](Mad& response) { return is_up && grant(response); });
  Membership membership = high.port(1).join(news);
  EXPECT_EQ(membership.wait(1s).lid, lid);
  is_up = false;
  ask_to_join_again();
  run_for(5s);
  EXPECT_FALSE(has_news(membership));
  EXPECT_EQ(membership.poll()->lid, lid);

  is_up = true;
  lid = Lid{0xc020};
  ASSERT_TRUE(within(5s, [&] { return has_news(membership); }));
  EXPECT_EQ(membership.poll()->lid, lid);
}

TEST_F(Memberships, APulledCableEndsItUntilTheLinkIsBack) {
  Membership membership = high.port(1).join(news, {.qkey = 99});
  const Group group = membership.wait(1s);
  model->pull_cable(1);
  ASSERT_TRUE(within(2s, [&] { return has_news(membership); }));
  EXPECT_FALSE(membership.poll());
  model->plug_cable(1);
  EXPECT_EQ(membership.wait(2s), group);
  EXPECT_EQ(low.port(1).join(news, {.create = false}).wait(1s), group);
}

TEST_F(Memberships, MalformedGrantsAreDroppedAndCounted) {
  script_administrator([this](Mad& response) {
    grant(response);
    if (requests.size() == 1) member.lid.write(record_in(response), Lid{5});
    if (requests.size() == 2) member.lid.write(record_in(response), mad::permissive_lid);
    if (requests.size() == 3) member.mtu.write(record_in(response), 0);
    if (requests.size() == 4) record_in(response)[MemberLayout::group_offset + 15] ^= 1;
    return true;
  });
  EXPECT_EQ(high.port(1).join(broadcast).wait(10s).lid, lid);
  EXPECT_EQ(dropped_by(high), 4);
}

TEST_F(Memberships, HundredsAtOnce) {
  std::vector<Membership> all(600);
  for (u32 i = 0; i < all.size(); ++i) all[i] = high.port(1).join(numbered_group(i));
  for (u32 i = 0; i < all.size(); ++i) EXPECT_EQ(all[i].wait(10s).gid, numbered_group(i));
  EXPECT_EQ(dropped_by(low) + dropped_by(high), 0);
}

TEST_F(Memberships, AreBounded) {
  std::vector<Membership> all(4096);
  for (u32 i = 0; i < all.size(); ++i) all[i] = high.port(1).join(numbered_group(i), {.create = false});
  const auto join_another = [&] { (void)high.port(1).join(broadcast); };
  EXPECT_TRUE(fails(join_another, std::errc::not_enough_memory, "4096 groups"));
  all.clear();
  run_for(1ms);
  EXPECT_NO_THROW(join_another());
}

TEST_F(Memberships, OutliveTheDeviceHandleAndHearOfAFailedCard) {
  Membership membership = high.port(1).join(news);
  const std::shared_ptr<Model> card = std::exchange(high, {}).model();
  membership.wait(1s);
  card->fail_card();
  ASSERT_TRUE(within(2s, [&] { return has_news(membership); }));
  EXPECT_TRUE(fails([&] { membership.poll(); }, std::errc::io_error, ""));
}

}  // namespace
}  // namespace barehca::test
