// Cards with threads of their own on a switch, whose manager changes as they come and go.
#include <future>

#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

const DeviceOptions passive{.subnet_manager = false};
const Gid alerts = numbered_group(7);

Device open(const DeviceOptions& options = {}) {
  Device device = Device::open("model:sinai,switch=subnet", options);
  device.port(1).wait_active(patience);
  return device;
}

Lid lid_found(const Device& from, const Device& to) {
  return from.port(1).find_path(to.port(1).gid(), patience).destination_lid;
}

/// A refused join is asked again, so this waits until the manager knows the group.
Group once_it_exists(const Device& device, const Gid& gid) {
  Membership membership = device.port(1).join(gid, {.create = false});
  const auto is_refused = [&] {
    return fails([&] { membership.wait(patience); }, std::errc::connection_refused, "");
  };
  inside(device).wait_until([&] { return !is_refused(); }, patience);
  return membership.wait(patience);
}

TEST(OnASwitch, NewcomersAreFoundAtOnceAndTheDepartedAreNot) {
  const Device manager = open();
  std::vector<Device> others(4);
  for (std::size_t i = 0; i < others.size(); ++i) {
    others[i] = open({.subnet_manager = i % 2 == 0});
    EXPECT_EQ(lid_found(others[0], others[i]), others[i].port(1).info().lid);
    EXPECT_EQ(lid_found(others[i], manager), manager.port(1).info().lid);
  }
  const Gid departed = others.back().port(1).gid();
  others.pop_back();
  const auto find = [&] { (void)others[0].port(1).find_path(departed, patience); };
  EXPECT_TRUE(inside(manager).wait_until([&] { return bool{fails(find, std::errc::host_unreachable, "")}; },
                                         patience));
}

TEST(OnASwitch, ASuccessorAnswersAndKeepsEveryGroupsLidAndQkey) {
  Device first = open(), second = open(), third = open(passive);
  Membership made = second.port(1).join(alerts, {.qkey = 99});
  const Group group = made.wait(patience);
  Membership joined = third.port(1).join(alerts);
  ASSERT_EQ(joined.wait(patience), group);
  made = {};

  first = {};
  EXPECT_EQ(lid_found(second, third), third.port(1).info().lid);
  EXPECT_EQ(once_it_exists(second, alerts), group);
  EXPECT_EQ(joined.poll(), group);
  Socket from{second, group.qkey}, to{third, group.qkey};
  to.qp.attach(alerts);
  from.send(group, {1});
  EXPECT_EQ(to.receive(), Socket::Payload{1});
}

TEST(OnASwitch, MembersJoinAManagerThatComesAfterATimeWithNone) {
  Device manager = open();
  const Device joiner = open(passive);
  Membership membership = joiner.port(1).join(alerts);
  const Group group = membership.wait(patience);
  manager = {};
  manager = open();
  EXPECT_EQ(once_it_exists(manager, alerts), group);
}

TEST(OnASwitch, AGroupGoesWithAMemberThatNeverLeft) {
  const Device manager = open(), joiner = open(passive);
  Membership membership = joiner.port(1).join(alerts, {.qkey = 99});
  membership.wait(patience);
  joiner.model()->pull_cable(1);
  const auto probe = [&] { manager.port(1).join(alerts, {.create = false}).wait(patience); };
  const auto is_gone = [&] { return bool{fails(probe, std::errc::connection_refused, "no such group")}; };
  EXPECT_TRUE(inside(manager).wait_until(is_gone, patience));
}

TEST(OnASwitch, TheAdministratorRestsWhileAFullManagerIsPresent) {
  std::atomic<bool> stood_down = false;
  const Device manager = open({.log = [&](LogLevel, std::string_view line) {
    if (line.find("another subnet manager") != std::string_view::npos) stood_down = true;
  }});
  const Device other = open(passive);
  agent_of(other).set_capability(1, mad::capability_is_sm, true);
  ASSERT_TRUE(inside(manager).wait_until([&] { return stood_down.load(); }, patience));
  const auto find = [&] { (void)other.port(1).find_path(manager.port(1).gid(), 100ms); };
  EXPECT_TRUE(fails(find, std::errc::timed_out, "does not answer"));
  agent_of(other).set_capability(1, mad::capability_is_sm, false);
  EXPECT_EQ(lid_found(other, manager), manager.port(1).info().lid);
}

TEST(OnASwitch, ThreadsResolveFindAndJoinTogether) {
  const Device asker = open();
  asker.port(1).set_ip(IpInterface::parse("10.0.0.100/24"));
  std::array<std::future<void>, 4> threads;
  for (u32 i = 0; i < threads.size(); ++i) {
    threads[i] = std::async(std::launch::async, [&asker, i] {
      const Device peer = open();
      const IpInterface ip{IpAddress::from_v4(0x0a000001 + i), 24};
      peer.port(1).set_ip(ip);
      for (u32 round = 0; round < 10; ++round) {
        EXPECT_EQ(asker.port(1).resolve(ip.address, patience), peer.port(1).gid());
        EXPECT_EQ(lid_found(asker, peer), peer.port(1).info().lid);
        EXPECT_EQ(asker.port(1).join(numbered_group(round % 2)).wait(patience).gid,
                  numbered_group(round % 2));
      }
    });
  }
  for (auto& thread : threads) thread.get();
}

TEST(OnASwitch, ManualProgressIsMadeByTheWaits) {
  const Device peer = open(), manual = open({.progress = Progress::manual});
  peer.port(1).set_ip(IpInterface::parse("10.0.0.1/24"));
  manual.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  EXPECT_EQ(manual.port(1).resolve(IpAddress::parse("10.0.0.1"), patience), peer.port(1).gid());
  EXPECT_EQ(lid_found(manual, peer), peer.port(1).info().lid);
}

}  // namespace
}  // namespace barehca::test
