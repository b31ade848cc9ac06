// One card's agent asks, and the other's is under test.
#include <algorithm>
#include <random>

#include "lib/agent/directed_route.hpp"
#include "tests/unit/agent/cabled.hpp"

namespace barehca::test {
namespace {

namespace mad = wire::mad;
using agent::Route;
using mad::Attribute;
using mad::Class;
using mad::header;
using mad::Mad;
using mad::Method;

constexpr Class other_class{0x30};
constexpr agent::Patience brief_patience{.timeout = 50ms, .attempts = 3};

class Agent : public Cabled {
 protected:
  void SetUp() override {
    open_both({}, {.subnet_manager = false, .description = "the far end"});
    ASSERT_TRUE(within(1s, [&] { return all_ports_are(PortState::active); }));
    run_for(10ms);
    for (Device* device : {&low, &high}) take_events(*device, 1);
    dropped_at_start_ = high.usage().management_packets_dropped;
  }

  Route to_high(u32 qpn, u8 port = 1) {
    return {.port = port, .lid = high.port(port).info().lid, .qpn = Qpn{qpn}};
  }

  std::optional<Mad> ask(const Mad& request, const Route& route) {
    bool answered = false;
    std::optional<Mad> result;
    agent_of(low).request(request, route, brief_patience, [&](const Mad* response) {
      answered = true;
      if (response != nullptr) result = *response;
    });
    EXPECT_TRUE(within(1s, [&] { return answered; }));
    return result;
  }

  std::optional<Mad> get_smp(Attribute attribute) {
    return ask(mad::make_request(Class::lid_routed, Method::get, attribute), to_high(0));
  }

  std::optional<Mad> get_counters(const Route& route) {
    Mad request = mad::make_request(Class::performance, Method::get, Attribute::port_counters);
    return ask(request.set_part(mad::data_offset,
                                Image<mad::PortCounters>{}.set(mad::port_counters.port, route.port)),
               route);
  }

  /// Reads the far port's PortInfo, lets `edit` change it, and sets it.
  void set_port_info(const std::function<void(Image<mad::PortInfo>&)>& edit) {
    auto port = get_smp(Attribute::port_info).value().part<mad::PortInfo>(mad::data_offset);
    port.set(mad::port_info.state, PortState{}).set(mad::port_info.physical_state, 0);
    edit(port);
    const u8 hop = 1;
    Mad request = agent::make_directed_request(Method::set, Attribute::port_info, 1, {&hop, 1});
    EXPECT_EQ(ask(request.set_part(mad::data_offset, port), {}).value().get(header.status), 0);
  }

  u64 dropped() { return high.usage().management_packets_dropped - dropped_at_start_; }

 private:
  u64 dropped_at_start_ = 0;
};

TEST_F(Agent, AnswersADirectedRouteOnThePortThatItCameBy) {
  for (const u8 port : {1, 2}) {
    const Mad request = agent::make_directed_request(Method::get, Attribute::node_info, 0, {&port, 1});
    const Mad response = ask(request, {.port = port}).value();
    const auto node = response.part<mad::NodeInfo>(mad::data_offset);
    EXPECT_EQ(node.get(mad::node_info.node_guid), high.info().node_guid);
    EXPECT_EQ(node.get(mad::node_info.local_port), port);
    EXPECT_EQ(response.bytes[mad::return_path_offset + 1], port);
  }
}

TEST_F(Agent, GivesTheProgramsDescriptionInPlaceOfTheFirmwares) {
  const Mad response = get_smp(Attribute::node_description).value();
  const auto* text = &response.bytes[mad::data_offset];
  std::string expected = "the far end";
  expected.resize(mad::smp_data_size);
  EXPECT_EQ(std::string(text, text + mad::smp_data_size), expected);
}

TEST_F(Agent, RelaysPerformanceQueriesWithAndWithoutAGlobalRoute) {
  Route route = to_high(1, 2);
  const auto received = [&] {
    return get_counters(route)
        .value()
        .part<mad::PortCounters>(mad::data_offset)
        .get(mad::port_counters.received_packets);
  };
  const u32 before = received();
  route.grh = {.hop_limit = 1, .sgid = low.port(2).gid(), .dgid = high.port(2).gid()};
  EXPECT_EQ(received(), before + 1);
}

TEST_F(Agent, AnswersWhatNobodyServesAsUnsupported) {
  const u8 hop = 1;
  const Mad directed = agent::make_directed_request(Method::get, Attribute::sm_info, 0, {&hop, 1});
  const Mad general = mad::make_request(other_class, Method::set, Attribute{1});
  EXPECT_EQ(ask(directed, {}).value().get(header.status), mad::status_unsupported);
  EXPECT_EQ(get_smp(Attribute::first_vendor).value().get(header.status), mad::status_unsupported);
  EXPECT_EQ(ask(general, to_high(1)).value().get(header.status), mad::status_unsupported);
}

TEST_F(Agent, RepeatsARequestUntilAManagerAnswersIt) {
  std::vector<u64> seen;
  agent_of(high).serve(other_class, [&](Mad request, const Route& sender) {
    seen.push_back(request.get(header.transaction));
    request.set(header.method, Method::get_response).set(header.modifier, 42);
    if (seen.size() == 2) agent_of(high).send(Mad{request}.set(header.attribute, Attribute{2}), sender);
    if (seen.size() == 3) agent_of(high).send(request, sender);
    return true;
  });
  const auto response = ask(mad::make_request(other_class, Method::get, Attribute{1}), to_high(1));
  EXPECT_EQ(response.value().get(header.modifier), 42);
  EXPECT_EQ(seen, std::vector<u64>(3, seen.at(0)));
}

TEST_F(Agent, GivesUpAfterItsLastAttempt) {
  u32 attempts = 0;
  agent_of(high).serve(other_class, [&](const Mad&, const Route&) { return ++attempts != 0; });
  EXPECT_FALSE(ask(mad::make_request(other_class, Method::get, Attribute{1}), to_high(1)));
  EXPECT_EQ(attempts, brief_patience.attempts);
}

TEST_F(Agent, MakesAnEventOfEachThingThatAManagerChanges) {
  using Kinds = std::vector<EventKind>;
  set_port_info([](auto&) {});
  EXPECT_EQ(take_events(high, 1), Kinds{});
  set_port_info([](auto& port) { port.set(mad::port_info.lid, Lid{77}); });
  EXPECT_EQ(take_events(high, 1), Kinds{EventKind::port_lid_changed});
  EXPECT_EQ(agent_of(high).status(1).info.lid, Lid{77});
  set_port_info([](auto& port) { port.set(mad::port_info.sm_lid, Lid{78}); });
  EXPECT_EQ(take_events(high, 1), Kinds{EventKind::port_sm_changed});
  set_port_info([](auto& port) { port.set(mad::port_info.gid_prefix, 0xfec0'0000'0000'0000); });
  EXPECT_EQ(take_events(high, 1), Kinds{EventKind::port_gids_changed});
  set_port_info([](auto& port) { port.set(mad::port_info.client_reregister, true); });
  EXPECT_EQ(take_events(high, 1), Kinds{EventKind::port_reregister});

  Mad pkeys = mad::make_request(Class::lid_routed, Method::set, Attribute::pkey_table, 1);
  store_be<u16>(&pkeys.bytes[mad::data_offset + 2], 0x8123);
  ASSERT_TRUE(ask(pkeys, to_high(0)));
  EXPECT_EQ(take_events(high, 1), Kinds{EventKind::port_pkeys_changed});
  EXPECT_EQ(high.port(1).pkey(33), 0x8123);
}

TEST_F(Agent, ForwardsTheFirmwaresTrapUntilItIsRepressed) {
  const auto raise_trap = [&](u32 bit) {
    agent_of(high).set_capability(1, bit, (high.port(1).info().capability_mask & bit) == 0);
    const u64 before = agent_of(low).status(1).manager_requests;
    run_for(30s);
    return agent_of(low).status(1).manager_requests - before;
  };
  constexpr u32 device_management = 1U << 19;
  EXPECT_EQ(raise_trap(device_management), 1);
  agent_of(low).serve(Class::lid_routed, [](const Mad&, const Route&) { return true; });
  EXPECT_GT(raise_trap(device_management), 1);
}

TEST_F(Agent, ChangesOneCapabilityAndKeepsTheOthers) {
  const u32 before = high.port(1).info().capability_mask;
  agent_of(high).set_capability(1, mad::capability_is_sm, true);
  EXPECT_EQ(high.port(1).info().capability_mask, before | mad::capability_is_sm);
  agent_of(high).set_capability(1, mad::capability_is_sm, false);
  EXPECT_EQ(high.port(1).info().capability_mask, before);
}

TEST_F(Agent, HoldsBackABurstThatIsLongerThanItsSendQueueUpToALimit) {
  constexpr u32 queue = 64, held_back = 1024, too_many = 5;
  u32 next = 0;
  agent_of(high).serve(other_class, [&](const Mad& packet, const Route&) {
    EXPECT_EQ(packet.get(header.modifier), next++);
    return true;
  });
  const Route route = to_high(1);
  const u64 before = low.usage().management_packets_dropped;
  for (u32 i = 0; i < queue + held_back + too_many; ++i) {
    agent_of(low).send(mad::make_request(other_class, Method::send, Attribute{1}, i), route);
  }
  run_for(100ms);
  EXPECT_EQ(next, queue + held_back);
  EXPECT_EQ(low.usage().management_packets_dropped - before, too_many);
}

TEST_F(Agent, IgnoresAndCountsRequestsWithoutTheMKey) {
  constexpr u64 key = 0x1122'3344'5566'7788;
  constexpr u8 hide_everything = 2;
  const Route route = to_high(0);
  set_port_info([&](auto& port) {
    port.set(mad::port_info.m_key, key).set(mad::port_info.m_key_protection, hide_everything);
  });
  Mad get = mad::make_request(Class::lid_routed, Method::get, Attribute::port_info);
  auto port = ask(Mad{get}.set(header.m_key, key), route).value().part<mad::PortInfo>(mad::data_offset);
  port.set(mad::port_info.state, PortState{}).set(mad::port_info.physical_state, 0);
  Mad set = Mad{get}.set(header.method, Method::set).set(header.m_key, key + 1);
  set.set_part(mad::data_offset, port.set(mad::port_info.lid, Lid{99}));

  EXPECT_FALSE(ask(get, route));
  EXPECT_FALSE(ask(set, route));
  EXPECT_EQ(dropped(), 2 * brief_patience.attempts);
  port = ask(get.set(header.m_key, key), route).value().part<mad::PortInfo>(mad::data_offset);
  EXPECT_EQ(port.get(mad::port_info.lid), route.lid);
  EXPECT_EQ(port.get(mad::port_info.m_key_violations), 2 * brief_patience.attempts);
}

TEST_F(Agent, DropsAndCountsMalformedHeaders) {
  const std::array<u8, 2> two_hops{1, 1};
  const Mad good = mad::make_request(Class::lid_routed, Method::get, Attribute::node_info);
  const std::vector<Mad> bad{
      Mad{good}.set(header.base_version, 2),
      Mad{good}.set(header.method, Method::get_response),
      Mad{good}.set(header.method, Method{0x33}),
      agent::make_directed_request(Method::get, Attribute::node_info, 0, two_hops),
      agent::make_directed_request(Method::get, Attribute::node_info, 0, {}).set(header.hop_count, 200),
  };
  const u64 answers_before = low.usage().management_packets_dropped;
  for (const Mad& packet : bad) agent_of(low).send(packet, to_high(0));
  EXPECT_TRUE(get_smp(Attribute::node_info));
  EXPECT_EQ(dropped(), bad.size());
  EXPECT_EQ(low.usage().management_packets_dropped, answers_before);
}

TEST_F(Agent, DropsAndCountsDatagramsOfTheWrongSizeOrClass) {
  std::array<u8, 1024> bytes{};
  auto pd = low.create_pd();
  auto region = pd.register_memory(bytes);
  auto cq = low.create_cq();
  auto sender = pd.create_ud({.cq = cq, .qkey = mad::general_services_qkey});
  const auto address = pd.create_address({.lid = high.port(1).info().lid});
  const auto send = [&](Class management_class, u32 length) {
    mad::make_request(management_class, Method::get, Attribute::node_info).copy_to(bytes.data());
    const u64 before = dropped();
    check(sender.post(
        Datagram{.from = region.slice(0, length), .to = address.to(Qpn{1}, mad::general_services_qkey)}));
    check(cq.wait(1s));
    EXPECT_TRUE(get_counters(to_high(1))) << length;
    return dropped() - before;
  };
  for (const u32 length : {0, 24, 255, 257, 1024}) EXPECT_EQ(send(Class::performance, length), 1) << length;
  EXPECT_EQ(send(Class::lid_routed, 256), 1);

  // One that is too long stops QP1, which must come back even if the first try is refused.
  constexpr u32 init_to_rtr = 0x1a;
  high.model()->fail_next_command(init_to_rtr, 0x01);
  EXPECT_EQ(send(Class::performance, 1024), 1);
}

TEST_F(Agent, StillAnswersAfterThousandsOfRandomRequests) {
  std::seed_seq seed{1};
  std::mt19937 random{seed};
  const std::array classes{Class::lid_routed, Class::directed_route, Class::performance, other_class};
  const std::array routes{to_high(0), to_high(1)};
  for (int round = 0; round < 100; ++round) {
    for (int i = 0; i < 32; ++i) {
      Mad packet;
      std::generate(packet.bytes.begin(), packet.bytes.end(), [&] { return static_cast<u8>(random()); });
      const Class management_class = classes[random() % classes.size()];
      packet.set(header.base_version, 1).set(header.management_class, management_class);
      packet.set(header.class_version, 1).set(header.attribute, static_cast<Attribute>(random() % 0x24));
      if (i % 2 == 0) packet.set(header.method, Method::get);
      agent_of(low).send(packet, routes[mad::is_subnet_management(management_class) ? 0 : 1]);
    }
    run_for(1ms);
  }
  EXPECT_GT(dropped(), 0);
  EXPECT_TRUE(get_smp(Attribute::node_info));
  EXPECT_TRUE(get_counters(to_high(1)));
}

TEST_F(Agent, CarriesOnAfterTheFirmwareRefusesACommand) {
  constexpr u32 mad_ifc = 0x24;
  const Route route = to_high(1);
  high.model()->fail_next_command(mad_ifc, 0x01);
  EXPECT_TRUE(get_counters(route));
  EXPECT_EQ(take_events(high, 0), std::vector<EventKind>{});
}

}  // namespace
}  // namespace barehca::test
