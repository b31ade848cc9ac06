#include <algorithm>
#include <set>

#include "tests/unit/agent/cabled.hpp"

namespace barehca::test {
namespace {

namespace mad = wire::mad;
using mad::header;
using mad::Mad;

const DeviceOptions managing{};
const DeviceOptions passive{.subnet_manager = false};

/// Stands between a manager and its agent. `tamper` may change a response, or return false to lose it.
class Tap final : public agent::MadService {
 public:
  explicit Tap(MadService& real) : real_{real} {}

  [[nodiscard]] agent::PortStatus status(u8 port) const override { return real_.status(port); }
  [[nodiscard]] u16 pkey(u8 port, u32 index) const override { return real_.pkey(port, index); }
  void set_capability(u8 port, u32 bit, bool on) override { real_.set_capability(port, bit, on); }
  void count_dropped() override { real_.count_dropped(); }
  void serve(mad::Class kind, Handler handler) override { real_.serve(kind, std::move(handler)); }
  void send(const Mad& packet, const agent::Route& route) override { real_.send(packet, route); }

  void request(Mad packet, const agent::Route& route, agent::Patience patience, Answer answer) override {
    ++requests;
    if (packet.get(header.method) == mad::Method::set) ++sets;
    real_.request(packet, route, patience, [this, answer = std::move(answer)](const Mad* response) {
      Mad copy = response != nullptr ? *response : Mad{};
      answer(response != nullptr && tamper(copy) ? &copy : nullptr);
    });
  }

  std::function<bool(Mad&)> tamper = [](Mad&) { return true; };
  u32 requests = 0;
  u32 sets = 0;

 private:
  MadService& real_;
};

class SubnetManager : public Cabled {
 protected:
  bool active_within(Timeout timeout) {
    return within(timeout, [&] {
      if (manager_) manager_->progress(inside(low).loop.now());
      return all_ports_are(PortState::active);
    });
  }

  /// The only manager is then one on `low` that works through the tap.
  Tap& open_with_tap() {
    open_both(passive, passive);
    manager_.emplace(tap_.emplace(agent_of(low)), 2, log_);
    return *tap_;
  }

  void expect_configured(const Device& manager) {
    std::set<Lid> lids;
    for (const u8 number : {1, 2}) {
      for (const Device* device : {&low, &high}) {
        const Port port = device->port(number);
        const PortInfo info = port.info();
        lids.insert(info.lid);
        EXPECT_EQ(info.sm_lid, manager.port(number).info().lid);
        EXPECT_EQ(info.mtu, 2048);
        EXPECT_EQ(port.pkey(), 0xffff);
        EXPECT_EQ(load_be<u64>(port.gid().data()), mad::link_local_prefix);
      }
    }
    EXPECT_EQ(lids, (std::set{Lid{1}, Lid{2}, Lid{3}, Lid{4}}));
  }

  void replug() {
    for (const u8 port : {1, 2}) model->pull_cable(port);
    ASSERT_TRUE(within(1s, [&] { return all_ports_are(PortState::down); }));
    for (const u8 port : {1, 2}) model->plug_cable(port);
  }

  std::vector<std::string> logged;

 private:
  Log log_{"low", [this](LogLevel, std::string_view line) { logged.emplace_back(line); }};
  std::optional<Tap> tap_;
  std::optional<fabric::SubnetManager> manager_;
};

TEST_F(SubnetManager, LowerGuidLeadsAndIsQuick) {
  open_both(managing, managing);
  ASSERT_TRUE(active_within(40ms));
  expect_configured(low);
}

TEST_F(SubnetManager, WorksFromTheLowerEndAlone) {
  open_both(managing, passive);
  ASSERT_TRUE(active_within(40ms));
  expect_configured(low);
}

TEST_F(SubnetManager, WorksFromTheHigherEndAlone) {
  open_both(passive, managing);
  ASSERT_TRUE(active_within(100ms));
  expect_configured(high);
}

TEST_F(SubnetManager, WithoutOnePortsStayInInit) {
  open_both(passive, passive);
  EXPECT_FALSE(active_within(5s));
  EXPECT_TRUE(all_ports_are(PortState::init));
}

TEST_F(SubnetManager, RecoversFromPulledCablesWithTheSameLids) {
  open_both(managing, managing);
  ASSERT_TRUE(active_within(1s));
  for (int round = 0; round < 3; ++round) {
    take_events(high, 1);
    replug();
    ASSERT_TRUE(active_within(40ms));
    EXPECT_EQ(take_events(high, 1), (std::vector{EventKind::port_down, EventKind::port_active}));
  }
}

TEST_F(SubnetManager, ReportsALinkThatWentAndCameBackUnseen) {
  open_both(managing, managing);
  ASSERT_TRUE(active_within(1s));
  take_events(low, 1);
  model->pull_cable(1);
  model->plug_cable(1);
  model->advance(1s);
  ASSERT_TRUE(active_within(1s));
  EXPECT_EQ(take_events(low, 1), (std::vector{EventKind::port_down, EventKind::port_active}));
}

TEST_F(SubnetManager, RecoversWhenThePeerIsOpenedAgain) {
  open_both(managing, passive);
  ASSERT_TRUE(active_within(1s));
  high = {};
  run_for(10s);
  high = open(passive);
  ASSERT_TRUE(active_within(300ms));
  expect_configured(low);
}

TEST_F(SubnetManager, RecoversFromTheLossOfAnyOneResponse) {
  Tap& tap = open_with_tap();
  ASSERT_TRUE(active_within(1s));
  const u32 whole_sweep = tap.requests;
  ASSERT_GT(whole_sweep, 20);
  for (u32 lost = 0; lost < whole_sweep; ++lost) {
    replug();
    tap.tamper = [lost, seen = 0U](Mad&) mutable { return seen++ != lost; };
    ASSERT_TRUE(active_within(1s)) << lost;
  }
  expect_configured(low);
}

TEST_F(SubnetManager, BacksOffFromAPeerThatRefusesEverything) {
  Tap& tap = open_with_tap();
  tap.tamper = [](Mad& response) { return response.set(header.status, mad::status_unsupported), true; };
  EXPECT_FALSE(active_within(20s));
  EXPECT_LT(tap.requests, 40);
  tap.tamper = [](Mad&) { return true; };
  EXPECT_TRUE(active_within(3s));
}

TEST_F(SubnetManager, PutsTheDefaultPartitionBack) {
  open_with_tap();
  Mad no_pkeys = mad::make_request(mad::Class::lid_routed, mad::Method::set, mad::Attribute::pkey_table);
  store_be<u16>(&no_pkeys.bytes[mad::data_offset + 2], 0x8123);
  inside(high).adapter->process_mad(1, no_pkeys.bytes, nullptr);
  ASSERT_EQ(high.port(1).pkey(0), 0);
  ASSERT_TRUE(active_within(1s));
  EXPECT_EQ(high.port(1).pkey(0), 0xffff);
  EXPECT_EQ(high.port(1).pkey(1), 0x8123);
}

TEST_F(SubnetManager, WritesNothingToASwitchThatItCannotRead) {
  Tap& tap = open_with_tap();
  tap.tamper = [](Mad& response) {
    if (response.get(header.attribute) == mad::Attribute::node_info) {
      mad::node_info.type.write(&response.bytes[mad::data_offset], mad::NodeType::fabric_switch);
    }
    return true;
  };
  EXPECT_FALSE(active_within(10s));
  EXPECT_EQ(tap.sets, 0);
  EXPECT_GT(tap.requests, 2);
}

TEST_F(SubnetManager, StandsDownWhileAnotherManagerRuns) {
  Tap& tap = open_with_tap();
  const u32 plain = high.port(1).info().capability_mask;
  for (const u8 port : {1, 2})
    inside(high).adapter->set_port_capabilities(port, plain | mad::capability_is_sm);
  EXPECT_FALSE(active_within(10s));
  EXPECT_EQ(tap.sets, 0);
  ASSERT_EQ(logged.size(), 2);
  EXPECT_NE(logged[0].find("another subnet manager"), std::string::npos);
  for (const u8 port : {1, 2}) inside(high).adapter->set_port_capabilities(port, plain);
  EXPECT_TRUE(active_within(3s));
}

}  // namespace
}  // namespace barehca::test
