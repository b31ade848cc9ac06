// Opening and closing, the lifetime of handles, ports, and the card's own failure.
#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Lifetime = Fixture;
using Ports = Fixture;
using Management = Fixture;
using Fatal = Fixture;

constexpr std::uint8_t link_up = 5;

std::ptrdiff_t entries_of(const char* directory) {
  return std::distance(std::filesystem::directory_iterator{directory}, {});
}

testing::AssertionResult works(Device& card) {
  card.port(1).wait_active(patience);
  auto [client, server] = connected_pair(card, card);
  return carries_a_write(client, server);
}

TEST_F(Lifetime, CardOpensAgainAndLeavesNoDescriptorBehind) {
  const DeviceInfo first = device().info();
  close_device();
  const auto descriptors = entries_of("/proc/self/fd");
  EXPECT_EQ(device().info().limits, first.limits);
  settle();
  close_device();
  EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
}

TEST_F_IF(Lifetime, QueuesOutliveTheHandlesOfTheirParents, on_model()) {
  auto card = open_device(another_model());
  card.port(1).wait_active(patience);
  auto [client, server] = connected_pair(card, card);
  card = {};
  client.pd = {};
  server.cq = {};
  EXPECT_TRUE(carries_a_write(client, server));
}

TEST_F_IF(Lifetime, HandlesMayDieInAnyOrder, offers(Capability::srq | Capability::multicast)) {
  std::mt19937_64 random{settings().seed};
  const std::uint64_t context_bytes = device().usage().context_bytes;
  std::vector<std::uint8_t> memory(64);
  for (int round = 0; round < 20; ++round) {
    auto pd = device().create_pd();
    auto cq = device().create_cq();
    auto region = pd.register_memory(memory);
    auto address = pd.create_address({Lid{1}});
    auto srq = pd.create_srq();
    auto qp = pd.create_ud({.cq = cq, .srq = &srq});
    qp.attach(Gid{0xff, 0x12});
    check(srq.post(Receive{1, region.slice()}));
    std::function<void()> ends[] = {[&] { pd = {}; },      [&] { cq = {}; },  [&] { region = {}; },
                                    [&] { address = {}; }, [&] { srq = {}; }, [&] { qp = {}; }};
    std::ranges::shuffle(ends, random);
    for (const auto& end : ends) {
      if (qp) {
        ASSERT_EQ(qp.state(), QpState::ready_to_send);
      }
      end();
    }
  }
  EXPECT_EQ(device().usage().context_bytes, context_bytes);
}

TEST_F(Lifetime, MovedHandleCarriesOn) {
  auto [client, server] = connected_pair();
  End moved = std::move(client);
  EXPECT_TRUE(carries_a_write(moved, server));
}

TEST_F(Lifetime, UnknownNameIsRefused) {
  EXPECT_REFUSED(Device::open("model:nonesuch"), "nonesuch", list_models().front());
  EXPECT_REFUSED(Device::open("not\nan address"));
}

TEST_F_IF(Lifetime, EveryModelIsAmongThoseThatTheBuildTests, on_model()) {
  for (const std::string& profile : list_models())
    EXPECT_NE(std::string{" " TESTED_PROFILES " "}.find(' ' + profile + ' '), std::string::npos) << profile;
}

TEST_F_IF(Lifetime, ObjectsOfTwoDevicesDoNotMix, on_model()) {
  auto other = open_device(another_model());
  const auto foreign = other.create_cq();
  EXPECT_REFUSED(device().create_pd().create_rc({.cq = foreign}), "device");
}

TEST_F(Ports, DescribeThemselves) {
  const Port port = device().port(1);
  const PortInfo info = port.info();
  EXPECT_EQ(info.state, PortState::active);
  EXPECT_EQ(info.physical_state, link_up);
  EXPECT_NE(info.lid, Lid{});
  EXPECT_NE(info.sm_lid, Lid{});
  EXPECT_GE(info.mtu, 256U);
  EXPECT_LE(info.mtu, info.max_mtu);
  EXPECT_GE(info.rate_mbps, 2500 * info.lanes);
  EXPECT_GT(info.lanes, 0U);
  EXPECT_EQ(port.pkey() & 0x7fff, 0x7fff);

  const Gid gid = port.gid();
  const auto shift_in = [](std::uint64_t value, std::uint8_t byte) { return value << 8 | byte; };
  EXPECT_EQ(std::accumulate(gid.begin() + 8, gid.end(), 0UL, shift_in), value_of(info.guid));
}

TEST_F(Ports, RefuseANumberOrIndexThatDoesNotExist) {
  const DeviceInfo& info = device().info();
  EXPECT_REFUSED(device().port(0), "port");
  EXPECT_REFUSED(device().port(info.ports + 1), std::to_string(info.ports + 1));
  EXPECT_NO_THROW((void)device().port(1).gid(info.limits.gids - 1));
  EXPECT_REFUSED(device().port(1).gid(info.limits.gids), std::to_string(info.limits.gids));
  EXPECT_REFUSED(device().port(1).pkey(info.limits.pkeys), std::to_string(info.limits.pkeys));
}

TEST_F(Ports, EachCarriesItsOwnTrafficAndCountsIt) {
  constexpr std::uint32_t length = 1 << 18;
  for (const std::uint8_t number : cabled_ports()) {
    SCOPED_TRACE(int{number});
    auto [client, server] = connected_pair({.bytes = length, .port = number});
    EXPECT_EQ(client.qp.query().attributes->port, number);
    device().port(number).clear_counters();
    peer().port(number).clear_counters();
    check(client.qp.post(Write{1, client.memory.slice(0, length), server.memory.remote()}));
    ASSERT_TRUE(completes(client.cq, 1));
    EXPECT_TRUE(same(server.memory.bytes(0, length), client.memory.bytes(0, length)));
    if (&device() == &peer()) continue;  // what loops back never reaches the port's counters

    const PortCounters sent = device().port(number).counters();
    const PortCounters received = peer().port(number).counters();
    EXPECT_GT(sent.sent_bytes, length);
    EXPECT_GT(received.received_bytes, length);
    EXPECT_LT(sent.received_bytes, length);
    EXPECT_GE(sent.sent_packets, length / device().port(number).info().mtu);
    EXPECT_GE(received.received_packets, length / device().port(number).info().mtu);
    device().port(number).clear_counters();
    EXPECT_LT(device().port(number).counters().sent_bytes, length);
  }
}

TEST_F_IF(Ports, ReportALostCableThroughEpollAndComeBack, on_model()) {
  auto card = open_device(another_model());
  ASSERT_TRUE(works(card));
  ASSERT_TRUE(raises(card, EventKind::port_active, 1));
  EXPECT_TRUE(raises(card, EventKind::port_lid_changed, 1));
  for (std::uint8_t port = 2; port <= card.info().ports; ++port)
    ASSERT_TRUE(raises(card, EventKind::port_active, port));
  EXPECT_FALSE(has_raised(card, EventKind::port_down, 1));
  EXPECT_FALSE(readable(card.event_descriptor()));

  card.model()->pull_cable(1);
  ASSERT_TRUE(readable(card.event_descriptor(), patience));
  EXPECT_EQ(card.next_event(), (Event{EventKind::port_down, 1}));
  EXPECT_EQ(card.port(1).info().state, PortState::down);
  EXPECT_EQ(card.port(1).counters().link_downs, 1U);
  EXPECT_REFUSED(card.port(1).wait_active(10ms), "cable");

  card.model()->plug_cable(1);
  EXPECT_TRUE(raises(card, EventKind::port_active, 1));
  EXPECT_TRUE(works(card));
}

TEST_F_IF(Ports, SayWhenASubnetManagerIsMissing, on_model()) {
  auto one = open_device(another_model("cable=unmanaged"), {.subnet_manager = false});
  auto other = open_device(another_model("cable=unmanaged"), {.subnet_manager = false});
  ASSERT_TRUE(eventually([&one] { return one.port(1).info().state == PortState::init; }));
  EXPECT_REFUSED(one.port(1).wait_active(10ms), "subnet manager");
  EXPECT_REFUSED(End{one}.qp.endpoint(), "LID");
}

TEST_F(Ports, EventsOfADestroyedObjectAreDropped) {
  auto [client, server] = connected_pair();
  const std::uint32_t number = value_of(client.qp.number());
  while (device().next_event()) continue;
  client.qp.modify({.state = QpState::send_drained, .notify_when_drained = true});
  ASSERT_TRUE(readable(device().event_descriptor(), patience));
  client.qp = {};
  EXPECT_FALSE(has_raised(device(), EventKind::qp_drained, number));
}

void run_for(Device& card, Timeout duration) {
  constexpr Timeout tick = 5ms;
  for (Timeout passed{}; passed < duration; passed += tick) {
    card.model()->advance(tick);
    card.progress();
  }
}

// The card raises no event when a link has trained.
TEST_F_IF(Management, PortWithoutACableIsPolledAtALowRate, on_model()) {
  constexpr std::uint64_t most_a_second = 25;
  auto card = open_stepped_model();
  const std::uint8_t last = card.info().ports;
  card.model()->pull_cable(last);
  run_for(card, 1s);
  const std::uint64_t before = card.usage().management_commands;
  run_for(card, 60s);
  EXPECT_LE(card.usage().management_commands - before, 60 * most_a_second);
  EXPECT_EQ(card.port(last).info().state, PortState::down);

  card.model()->plug_cable(last);
  run_for(card, 5s);
  EXPECT_EQ(card.port(last).info().state, PortState::active);
}

TEST_F_IF(Management, StaysOffTheDataPath, on_model()) {
  auto card = open_stepped_model();
  if (card.info().ports > 1) card.model()->pull_cable(2);
  auto [client, server] = connected_pair(card, card);
  const DeviceUsage before = card.usage();
  for (std::uint64_t id = 0; id < 100; ++id) {
    check(client.qp.post(writes(client, server, 1, id)));
    card.model()->advance(100ms);
    Completion found{};
    ASSERT_EQ(client.cq.poll({&found, 1}), 1U);
    EXPECT_EQ(check(found).id, id);
  }
  EXPECT_EQ(card.usage().management_commands, before.management_commands);
  EXPECT_EQ(card.usage().commands, before.commands);
}

// A stepped device has no thread, so the library's waits stand in for it. The next two tests use the thread.
TEST_F_IF(Management, AnswersTheSubnetManagerAfterAMinuteOfNeglect, on_model()) {
  const std::string name = another_model("cable=neglect,stepped");
  auto neglected = open_device(name, {.subnet_manager = false});
  auto manager = open_device(name);
  manager.port(1).wait_active(patience);
  manager.model()->pull_cable(1);
  manager.model()->advance(60s);
  manager.model()->plug_cable(1);
  manager.port(1).wait_active(patience);
  EXPECT_EQ(manager.port(1).counters().link_downs, 1U);
  EXPECT_GE(neglected.port(1).info().state, PortState::armed);
  EXPECT_EQ(neglected.port(1).info().sm_lid, manager.port(1).info().lid);
}

TEST_F_IF(Management, AnswersTheSubnetManagerWhileTheProgramOnlyPolls, on_model()) {
  auto busy = open_device(another_model("cable=busy"), {.subnet_manager = false});
  auto cq = busy.create_cq();
  auto manager = open_device(another_model("cable=busy"));
  EXPECT_TRUE(eventually([&] { return is_empty(cq) && manager.port(1).info().state == PortState::active; }));
  EXPECT_EQ(busy.port(1).info().sm_lid, manager.port(1).info().lid);
}

TEST_F_IF(Management, AnswersTheSubnetManagerWhileTheProgramSleeps, on_model()) {
  auto asleep = open_device(another_model("cable=asleep"), {.subnet_manager = false});
  auto manager = open_device(another_model("cable=asleep"));
  ASSERT_TRUE(raises(asleep, EventKind::port_active, 1));
  manager.model()->pull_cable(1);
  ASSERT_TRUE(raises(asleep, EventKind::port_down, 1));
  manager.model()->plug_cable(1);
  EXPECT_TRUE(raises(asleep, EventKind::port_active, 1));
}

TEST_F_IF(Management, ManualProgressBringsThePortUpAndWakesACq, on_model()) {
  auto card = open_device(another_model(), {.progress = Progress::manual});
  ASSERT_TRUE(eventually([&card] {
    card.progress();
    return card.port(1).info().state == PortState::active;
  }));
  Pair pair = connected_pair(card, card);
  pair.client.cq.arm();
  check(pair.client.qp.post(writes(pair.client, pair.server, 1)));
  EXPECT_TRUE(eventually([&] {
    card.progress();
    return readable(pair.client.cq.descriptor());
  }));
}

TEST_F_IF(Fatal, ErrorRaisesOneEventAndTheCardOpensAgain, on_model()) {
  auto other = open_device(another_model("cable=fatal"));
  auto card = open_device(another_model("cable=fatal"));
  ASSERT_TRUE(works(card));
  const std::uint64_t idle = card.usage().pinned_bytes;
  {
    auto [client, server] = connected_pair(card, card, {.bytes = 1 << 24});
    client.cq.arm();
    card.model()->fail_card();
    EXPECT_TRUE(readable(client.cq.descriptor(), patience));
    ASSERT_TRUE(raises(card, EventKind::device_fatal, 0));
    EXPECT_REFUSED(card.create_cq());
    EXPECT_REFUSED(client.qp.state());
  }
  EXPECT_LE(card.usage().pinned_bytes, idle);
  EXPECT_FALSE(has_raised(card, EventKind::device_fatal, 0));
  card = {};
  card = open_device(another_model("cable=fatal"));
  EXPECT_TRUE(works(card));
}

}  // namespace
}  // namespace barehca::conformance
