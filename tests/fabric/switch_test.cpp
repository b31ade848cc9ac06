// The switch as a subnet manager sees it. Its attributes are read and written with libibmad's field tables.
#include <infiniband/mad.h>

#include "lib/agent/directed_route.hpp"
#include "tests/fabric/switched.hpp"

namespace barehca::test {
namespace {

using mad::header;
using mad::Method;
using Hops = std::vector<u8>;

const Hops to_switch{1};
constexpr u16 invalid_value = 0x1c;
constexpr u32 armed = 3, active = 4;

u8* data(Mad& packet) { return &packet.bytes[mad::data_offset]; }
u32 field(Mad packet, MAD_FIELDS which) { return mad_get_field(data(packet), 0, which); }

Mad with(Mad packet, std::initializer_list<std::pair<MAD_FIELDS, u32>> values) {
  for (const auto& [which, value] : values) mad_set_field(data(packet), 0, which, value);
  return packet;
}

/// The test is the only subnet manager, and works from the card at port 1.
class Switch : public Switched {
 protected:
  static constexpr u16 switch_lid = 100;

  void SetUp() override {
    for (const Device* device : {&manager, &second, &third}) {
      ASSERT_TRUE(until([&] { return port_of(*device).state == PortState::init; }));
    }
  }

  agent::Agent& agent() { return detail::object_of(manager).loop.agent(); }
  bool until(const std::function<bool()>& done) {
    return detail::object_of(manager).wait_until(done, patience);
  }

  std::optional<Mad> ask(const Mad& request, const agent::Route& route = {}, Timeout timeout = patience) {
    manager.progress();
    std::optional<std::optional<Mad>> result;
    agent().request(request, route, {timeout, 1}, [&](const Mad* response) {
      result.emplace(response != nullptr ? std::optional{*response} : std::nullopt);
    });
    while (!until([&] { return result.has_value(); })) {
    }
    return *result;
  }

  static Mad smp(Method method, u32 attribute, u32 modifier, const Hops& hops) {
    return agent::make_directed_request(method, static_cast<mad::Attribute>(attribute), modifier, hops);
  }

  Mad get(u32 attribute, u32 modifier = 0, const Hops& hops = to_switch) {
    return ask(smp(Method::get, attribute, modifier, hops)).value();
  }

  u16 set(u32 attribute, u32 modifier, Mad from, const Hops& hops = to_switch) {
    Mad request = smp(Method::set, attribute, modifier, hops);
    std::copy_n(data(from), mad::smp_data_size, data(request));
    return ask(request).value().get(header.status);
  }

  u16 set_port(u32 port, std::initializer_list<std::pair<MAD_FIELDS, u32>> values,
               const Hops& hops = to_switch) {
    const Mad unchanged =
        with(get(IB_ATTR_PORT_INFO, port, hops), {{IB_PORT_STATE_F, 0}, {IB_PORT_PHYS_STATE_F, 0}});
    return set(IB_ATTR_PORT_INFO, port, with(unchanged, values), hops);
  }

  void route(u32 lid, u8 port) {
    Mad block = get(IB_ATTR_LINEARFORWTBL, lid / 64);
    data(block)[lid % 64] = port;
    ASSERT_EQ(set(IB_ATTR_LINEARFORWTBL, lid / 64, block), 0);
  }

  void set_top(u32 lid) {
    ASSERT_EQ(set(IB_ATTR_SWITCH_INFO, 0, with(get(IB_ATTR_SWITCH_INFO), {{IB_SW_LINEAR_FDB_TOP_F, lid}})),
              0);
  }

  /// The card at port n gets LID 10n.
  void bring_up() {
    ASSERT_EQ(set_port(0, {{IB_PORT_LID_F, switch_lid}, {IB_PORT_SMLID_F, 10}}), 0);
    route(switch_lid, 0);
    set_top(switch_lid);
    for (const u8 port : {1, 2, 3}) {
      const Hops to_card = port == 1 ? Hops{} : Hops{1, port};
      route(10 * port, port);
      for (const u32 state : {armed, active}) {
        ASSERT_EQ(set_port(1, {{IB_PORT_LID_F, 10 * port}, {IB_PORT_STATE_F, state}}, to_card), 0);
        ASSERT_EQ(set_port(port, {{IB_PORT_STATE_F, state}}), 0);
      }
    }
  }

  Mad counters(Method method, u32 port) {
    const Mad request = mad::make_request(mad::Class::performance, method, mad::Attribute::port_counters);
    return ask(with(request, {{IB_PC_PORT_SELECT_F, port}, {IB_PC_COUNTER_SELECT_F, 0xffff}}),
               {.lid = Lid{switch_lid}, .qpn = Qpn{1}})
        .value();
  }

  Device manager = open({.progress = Progress::manual, .subnet_manager = false});
  Device second = open({.subnet_manager = false});
  Device third = open({.subnet_manager = false});
};

TEST_F(Switch, DescribesItselfAndItsPorts) {
  const Mad node = get(IB_ATTR_NODE_INFO);
  EXPECT_EQ(field(node, IB_NODE_TYPE_F), IB_NODE_SWITCH);
  EXPECT_EQ(field(node, IB_NODE_NPORTS_F), 48);
  EXPECT_EQ(field(node, IB_NODE_LOCAL_PORT_F), 1);
  Mad description = get(IB_ATTR_NODE_DESC);
  EXPECT_STREQ(reinterpret_cast<char*>(data(description)), "barehca model switch");
  EXPECT_EQ(field(get(IB_ATTR_SWITCH_INFO), IB_SW_LINEAR_FDB_CAP_F), 0xc000);
  EXPECT_EQ(field(get(IB_ATTR_SWITCH_INFO), IB_SW_MCAST_FDB_CAP_F), 1024);
  EXPECT_EQ(mad::pkey_in(get(IB_ATTR_PKEY_TBL), 0), 0xffff);

  const Mad cabled = get(IB_ATTR_PORT_INFO, 3), empty = get(IB_ATTR_PORT_INFO, 48);
  EXPECT_EQ(std::pair(field(cabled, IB_PORT_STATE_F), field(cabled, IB_PORT_PHYS_STATE_F)),
            std::pair(2U, 5U));
  EXPECT_EQ(std::pair(field(empty, IB_PORT_STATE_F), field(empty, IB_PORT_PHYS_STATE_F)), std::pair(1U, 2U));
}

TEST_F(Switch, RefusesWhatIsOutOfRangeOrOutOfOrder) {
  EXPECT_EQ(get(IB_ATTR_PORT_INFO, 49).get(header.status), invalid_value);
  EXPECT_EQ(get(IB_ATTR_LINEARFORWTBL, 768).get(header.status), invalid_value);
  EXPECT_EQ(get(IB_ATTR_MULTICASTFORWTBL, 32).get(header.status), invalid_value);
  EXPECT_EQ(get(IB_ATTR_MULTICASTFORWTBL, 4U << 28).get(header.status), invalid_value);
  EXPECT_EQ(get(IB_ATTR_SMINFO).get(header.status), mad::status_unsupported);
  EXPECT_EQ(set(IB_ATTR_SWITCH_INFO, 0, with({}, {{IB_SW_LINEAR_FDB_TOP_F, 0xc000}})), invalid_value);
  EXPECT_EQ(set_port(2, {{IB_PORT_STATE_F, active}}), invalid_value);
  EXPECT_EQ(set_port(48, {{IB_PORT_STATE_F, armed}}), invalid_value);
}

TEST_F(Switch, ForwardsDirectedRoutesWithNoTables) {
  Mad node = get(IB_ATTR_NODE_INFO, 0, {1, 3});
  EXPECT_EQ(mad_get_field64(data(node), 0, IB_NODE_GUID_F), value_of(third.info().node_guid));
  EXPECT_EQ(node.bytes[mad::return_path_offset + 1], 1);
  for (const u8 nowhere : {0, 4, 49, 255}) {
    EXPECT_FALSE(ask(smp(Method::get, IB_ATTR_NODE_INFO, 0, {1, nowhere}), {}, 20ms)) << int{nowhere};
  }
}

TEST_F(Switch, StartsADirectedRouteThatCameByLid) {
  bring_up();
  Mad request = smp(Method::get, IB_ATTR_NODE_INFO, 0, {2});
  request.set(header.hop_pointer, 0).set(header.route_source, Lid{10});
  Mad node = ask(request, {.lid = Lid{switch_lid}}).value();
  EXPECT_EQ(mad_get_field64(data(node), 0, IB_NODE_GUID_F), value_of(second.info().node_guid));
}

TEST_F(Switch, ForwardsUnicastOnlyByItsTable) {
  bring_up();
  Mailbox from{second}, to{third};
  const auto send = [&](u32 number) { from.send({.lid = Lid{30}}, to.qp().number(), number); };
  send(1);
  route(30, 0xff);
  send(2);
  route(30, 1);
  send(3);
  route(30, 3);
  set_top(29);
  send(4);
  set_top(switch_lid);
  send(5);
  EXPECT_EQ(to.receive(), 1);
  EXPECT_EQ(to.receive(), 5);
  EXPECT_EQ(field(counters(Method::get, 2), IB_PC_ERR_SWITCH_REL_F), 2);
}

TEST_F(Switch, ForwardsMulticastOnlyByItsTable) {
  bring_up();
  Mailbox from{second}, to{third};
  to.qp().attach(group);
  from.send(to_group(0xc021), everyone, 1);
  Mad block;
  store_be<u16>(data(block) + 2, 1 << 2 | 1 << 3);
  ASSERT_EQ(set(IB_ATTR_MULTICASTFORWTBL, 1, block), 0);
  from.send(to_group(0xc020), everyone, 2);
  from.send(to_group(0xc021), everyone, 3);
  EXPECT_EQ(to.receive(), 3);
}

TEST_F(Switch, PassesNoDataToAPortThatIsNotActive) {
  bring_up();
  Mailbox from{second}, to{third};
  ASSERT_EQ(set_port(3, {{IB_PORT_PHYS_STATE_F, 3}}), 0);
  ASSERT_TRUE(eventually([&] { return port_of(third).state == PortState::down; }));
  ASSERT_EQ(set_port(3, {{IB_PORT_PHYS_STATE_F, 2}}), 0);
  ASSERT_TRUE(eventually([&] { return port_of(third).state == PortState::init; }));
  for (const u32 state : {armed, active}) ASSERT_EQ(set_port(1, {{IB_PORT_STATE_F, state}}, {1, 3}), 0);
  for (const u32 state : {armed, active}) {
    ASSERT_EQ(set_port(3, {{IB_PORT_STATE_F, state}}), 0);
    from.send({.lid = Lid{30}}, to.qp().number(), state);
  }
  EXPECT_EQ(to.receive(), active);
}

TEST_F(Switch, CountsAndClears) {
  bring_up();
  Mailbox from{second}, to{third};
  for (const u32 port : {2, 3}) EXPECT_EQ(field(counters(Method::set, port), IB_PC_RCV_PKTS_F), 0);
  for (u32 number = 0; number < 5; ++number) {
    from.send({.lid = Lid{30}}, to.qp().number(), number);
    to.receive();
  }
  constexpr u32 words = (8 + 12 + 8 + 4 + 4) / 4;  // LRH, BTH, DETH, immediate, ICRC
  EXPECT_EQ(field(counters(Method::get, 2), IB_PC_RCV_PKTS_F), 5);
  EXPECT_EQ(field(counters(Method::get, 3), IB_PC_XMT_BYTES_F), 5 * words);
}

TEST_F(Switch, RepeatsATrapForAChangedPortUntilItIsRepressed) {
  bring_up();
  std::vector<Mad> traps;
  agent().serve(mad::Class::lid_routed, [&](const Mad& trap, const agent::Route&) {
    traps.push_back(trap);
    return true;
  });
  ASSERT_EQ(set(IB_ATTR_SWITCH_INFO, 0, get(IB_ATTR_SWITCH_INFO)), 0);
  EXPECT_EQ(field(get(IB_ATTR_SWITCH_INFO), IB_SW_STATE_CHANGE_F), 0);

  third.model()->pull_cable(1);
  ASSERT_TRUE(eventually([&] { return field(get(IB_ATTR_SWITCH_INFO), IB_SW_STATE_CHANGE_F) == 1; }));
  traps.clear();
  ASSERT_TRUE(until([&] { return !traps.empty(); }));
  Mad trap = traps.back();
  EXPECT_EQ(field(trap, IB_NOTICE_TRAP_NUMBER_F), 128);
  EXPECT_EQ(field(trap, IB_NOTICE_DATA_LID_F), switch_lid);

  agent().send(trap.set(header.method, Method::trap_repress), {.lid = Lid{switch_lid}});
  get(IB_ATTR_NODE_INFO);
  traps.clear();
  detail::object_of(manager).wait_until([&] { return !traps.empty(); }, 1200ms);
  EXPECT_TRUE(traps.empty());
}

TEST_F(Switch, IgnoresASetWithoutItsKey) {
  Mad info = get(IB_ATTR_PORT_INFO);
  mad_set_field64(data(info), 0, IB_PORT_MKEY_F, 0x5ec2e7);
  ASSERT_EQ(set(IB_ATTR_PORT_INFO, 0, info), 0);
  Mad request = smp(Method::set, IB_ATTR_LINEARFORWTBL, 0, to_switch);
  EXPECT_FALSE(ask(request, {}, 20ms));
  EXPECT_EQ(field(get(IB_ATTR_PORT_INFO), IB_PORT_MKEY_VIOL_F), 1);
  mad_set_field64(request.bytes.data(), 0, IB_MAD_MKEY_F, 0x5ec2e7);
  EXPECT_TRUE(ask(request));
}

}  // namespace
}  // namespace barehca::test
