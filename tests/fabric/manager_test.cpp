// The built-in subnet manager on a switch.
#include <set>

#include "tests/fabric/switched.hpp"

namespace barehca::test {
namespace {

const DeviceOptions passive{.subnet_manager = false};

DeviceOptions noting_stand_down(std::atomic<bool>& said) {
  return {.log = [&said](LogLevel, std::string_view line) {
    if (line.find("left to another subnet manager") != std::string_view::npos) said = true;
  }};
}

class Manager : public Switched {
 protected:
  /// The LID that all of them name as their manager, once they agree on one of themselves.
  static Lid agreed_manager(std::span<const Device> devices) {
    std::set<Lid> named;
    EXPECT_TRUE(eventually([&] {
      std::set<Lid> lids;
      named.clear();
      for (const Device& device : devices) {
        lids.insert(port_of(device).lid);
        named.insert(port_of(device).sm_lid);
      }
      return lids.size() == devices.size() && named.size() == 1 && lids.contains(*named.begin());
    }));
    return *named.begin();
  }

  static void expect_datagram_between(Device& sender, Device& receiver) {
    Mailbox from{sender}, to{receiver};
    from.send({.lid = port_of(receiver).lid}, to.qp().number(), 7);
    EXPECT_EQ(to.receive(), 7);
  }
};

TEST_F(Manager, BringsUpCardsThatComeBeforeAndAfterIt) {
  std::array devices{open(passive), open_active(), open_active(passive)};
  auto& [before, manager, after] = devices;
  before.port(1).wait_active(patience);
  EXPECT_EQ(agreed_manager(devices), port_of(manager).lid);
  EXPECT_EQ(port_of(after).lid, Lid{3});
  EXPECT_EQ(port_of(after).mtu, port_of(after).max_mtu);
  expect_datagram_between(before, after);
}

TEST_F(Manager, CardsThatStartTogetherAgreeOnOne) {
  std::vector<Device> devices(6);
  for (Device& device : devices) device = open({.progress = Progress::manual});
  std::vector<std::jthread> hosts;
  hosts.reserve(devices.size());
  for (Device& device : devices) {
    hosts.emplace_back([&device](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(200us)) device.progress();
    });
  }
  for (const Device& device : devices) device.port(1).wait_active(patience);
  EXPECT_NE(agreed_manager(devices), Lid{});
  expect_datagram_between(devices.front(), devices.back());
}

TEST_F(Manager, AnotherTakesOverAndNoLidChanges) {
  Device first = open_active();
  std::array rest{open_active(), open_active(), open_active(passive), Device{}};
  first = {};
  rest.back() = open_active(passive);  // which only a new manager can do
  const Lid successor = agreed_manager(rest);
  EXPECT_TRUE(successor == Lid{2} || successor == Lid{3});
  for (std::size_t index = 0; index < rest.size(); ++index) {
    EXPECT_EQ(value_of(port_of(rest[index]).lid), index + 2);
    while (const auto event = rest[index].next_event()) EXPECT_NE(event->kind, EventKind::port_down);
  }
  expect_datagram_between(rest.front(), rest.back());
}

TEST_F(Manager, ANewCardDoesNotWaitForOneThatHasStopped) {
  Device stopped = open_active({.progress = Progress::manual});
  Device newcomer = open_active();
  EXPECT_EQ(port_of(newcomer).sm_lid, Lid{2});
  EXPECT_TRUE(eventually([&] { return stopped.progress(), port_of(stopped).sm_lid == Lid{2}; }));
  expect_datagram_between(stopped, newcomer);
}

TEST_F(Manager, APulledCableComesBackWithItsLid) {
  std::array devices{open_active(), open_active(), open_active(passive)};
  for (Device& device : devices) {
    const Lid lid = port_of(device).lid;
    device.model()->pull_cable(1);
    EXPECT_EQ(port_of(device).state, PortState::down);
    device.model()->plug_cable(1);
    device.port(1).wait_active(patience);
    EXPECT_EQ(port_of(device).lid, lid);
  }
  expect_datagram_between(devices.front(), devices.back());
}

TEST_F(Manager, StandsDownWhileAFullOneRuns) {
  const Device other = open(passive);
  const u32 plain = port_of(other).capability_mask;
  provider::Adapter& adapter = *detail::object_of(other).adapter;
  adapter.set_port_capabilities(1, plain | mad::capability_is_sm);
  ASSERT_TRUE(eventually([&] { return port_of(other).state == PortState::init; }));

  std::atomic<bool> said = false;
  const Device device = open(noting_stand_down(said));
  ASSERT_TRUE(eventually([&] { return said.load(); }));
  EXPECT_EQ(port_of(device).lid, Lid{});
  EXPECT_EQ(port_of(other).lid, Lid{});
  adapter.set_port_capabilities(1, plain);
  other.port(1).wait_active(patience);
}

TEST_F(Manager, AnActivePortFallsSilentOnceAFullOneIsInCharge) {
  const Device other = open_active();
  std::atomic<bool> said = false;
  const Device device = open_active(noting_stand_down(said));
  detail::object_of(other).adapter->set_port_capabilities(1, mad::capability_is_sm);
  ASSERT_TRUE(eventually([&] { return said.load(); }));
  EXPECT_TRUE(eventually([&] {
    const u64 sent = device.port(1).counters().sent_packets;
    std::this_thread::sleep_for(fabric::longest_pause + 100ms);
    return device.port(1).counters().sent_packets == sent;
  }));
}

TEST_F(Manager, MulticastReachesEveryAttachedQueuePairOnceWithNoJoin) {
  std::array devices{open_active(), open_active(), open_active()};
  std::deque<Mailbox> members{devices.begin(), devices.end()};
  for (Mailbox& member : members) member.qp().attach(group);
  for (const u16 lid : {0xc000, 0xc001, 0xc3ff}) {
    members[1].send(to_group(lid), everyone, lid);
    for (Mailbox& member : members) EXPECT_EQ(member.receive(), lid);
  }
}

}  // namespace
}  // namespace barehca::test
