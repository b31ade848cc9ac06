// The cable, the subnet manager, the peer or the card goes away.
#include <future>

#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

/// Takes the device's events up to that one.
bool gets_event(Device& device, EventKind kind) {
  while (const std::optional<Event> event = device.next_event(patience)) {
    if (event->kind == kind) return true;
  }
  return false;
}

void forget_events(Device& device) {
  while (device.next_event()) continue;
}

TEST_F(Connections, ACablePullEndsThemAndTheirRequestsAndTheSameQueuePairsConnectAgain) {
  give_addresses();
  const Listener by_port = server.manager.listen({.address = socket(":80")});
  Sides sides = establish();
  {
    const Side asking = ask();
    const Connection pending = server.expect(request).request;
    forget_events(client.device);
    client.device.model()->pull_cable(1);
    for (Host* host : {&client, &server}) {
      const auto one = host->manager.next_event(1s), other = host->manager.next_event(1s);
      EXPECT_EQ((std::set{one.value().kind, other.value().kind}), (std::set{disconnected, unreachable}));
      EXPECT_EQ((std::set{one->cause, other->cause}), std::set{Cause::port_down});
    }
  }
  EXPECT_TRUE(gets_event(client.device, EventKind::port_down));
  EXPECT_TRUE(fails([&] { ask(); }, std::errc::network_down, "wait_active()"));
  for (Side* side : {&sides.client, &sides.server}) {
    side->connection.disconnect();
    side->connection = {};
    side->qp.modify({.state = QpState::reset});
  }

  client.device.model()->plug_cable(1);
  EXPECT_TRUE(gets_event(client.device, EventKind::port_active));
  sides.client.connection = client.manager.connect(sides.client.qp, {.address = socket("10.0.0.1:80")});
  sides.server.connection = server.expect(request).request;
  sides.server.connection.accept(sides.server.qp);
  client.expect(established);
  server.expect(established);
  EXPECT_TRUE(stays_quiet());
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, SurviveAPullOfTheOtherPortsCable) {
  Sides sides = establish();
  client.device.port(2).wait_active(patience);
  client.device.model()->pull_cable(2);
  EXPECT_TRUE(stays_quiet());
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, SurviveAManagerThatRestartsAndKeepsTheLids) {
  Sides sides = establish();
  set_port(client.device, [](auto& port) { port.set(mad::port_info.client_reregister, true); });
  EXPECT_TRUE(gets_event(client.device, EventKind::port_reregister));
  EXPECT_TRUE(stays_quiet());
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, EndOnBothSidesWhenAManagerRestartsAndChangesOneLid) {
  Sides sides = establish();
  forget_events(client.device);
  set_port(client.device, [](auto& port) { port.set(mad::port_info.lid, Lid{40}); });
  EXPECT_TRUE(gets_event(client.device, EventKind::port_lid_changed));
  client.expect(disconnected, Cause::port_down);
  server.expect(disconnected, Cause::peer);
  client.expect(time_wait_ended, Cause::port_down);
  EXPECT_EQ(client.counters().retransmissions, 0);

  sides = {};
  sides = establish();
  EXPECT_EQ(sides.server.connection.info().path.destination_lid, Lid{40});
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, EndWhenTheCardFailsAndCanStillBeCleanedUp) {
  Sides sides = establish({.message_retries = 1});
  QueuePair spare = client.make_qp();
  const Target target = server.target();
  client.device.model()->fail_card();
  client.expect(disconnected, Cause::failed);
  sides.client.connection.disconnect();
  EXPECT_TRUE(fails([&] { client.manager.connect(spare, target); }, std::errc::io_error, ""));
  EXPECT_TRUE(fails([&] { client.manager.listen({.service_id = 1}); }, std::errc::io_error, ""));
}

/// Cards with threads of their own, in real time.
class ConnectionsOnASwitch : public testing::Test {
 protected:
  static constexpr const char* card = "model:sinai,switch=cm";

  ConnectionsOnASwitch() {
    for (const Host* host : {&server, &client}) host->device.port(1).wait_active(patience);
  }

  Device manager = Device::open(card);
  Host server{card, {.subnet_manager = false}};
  Host client{card, {.subnet_manager = false}};
  Listener listener = server.manager.listen({.service_id = service});
};

TEST_F(ConnectionsOnASwitch, LastWithoutAManagerAndNewOnesWaitForItsRestart) {
  Sides old = establish(client, server);
  forget_events(client.device);
  manager = {};
  EXPECT_TRUE(client.writes(old.client.qp, server));

  QueuePair qp = client.make_qp();
  const Connection impatient = client.manager.connect(qp, server.target(), {.message_timeout = 1ms});
  client.expect(unreachable, Cause::no_path);
  Connection patient = client.manager.connect(qp, server.target(), {.message_timeout = 10s});

  manager = Device::open(card);
  EXPECT_TRUE(gets_event(client.device, EventKind::port_reregister));
  Side accepted{server.make_qp(), server.expect(request).request};
  accepted.connection.accept(accepted.qp);
  patient.wait_established(patience);
  EXPECT_TRUE(client.writes(qp, server));
  EXPECT_TRUE(client.writes(old.client.qp, server));
}

TEST_F(ConnectionsOnASwitch, APeerHearsOfACablePullOnceTheLinkIsBack) {
  Sides sides = establish(client, server);
  client.device.model()->pull_cable(1);
  client.expect(disconnected, Cause::port_down);
  client.device.model()->plug_cable(1);
  server.expect(disconnected, Cause::peer);
  sides = {};
  sides = establish(client, server);
  EXPECT_TRUE(client.writes(sides.client.qp, server));
}

TEST_F(ConnectionsOnASwitch, EndWhenThePeerClosesItsDevice) {
  std::optional<Host> visitor{std::in_place, card, DeviceOptions{.subnet_manager = false}};
  visitor->device.port(1).wait_active(patience);
  Sides sides = establish(*visitor, server);
  sides.client = {};
  visitor.reset();
  server.expect(disconnected, Cause::peer);
}

TEST_F(ConnectionsOnASwitch, AreMadeByThreadsThatShareTheirManagers) {
  constexpr u32 threads = 3, rounds = 10;
  const auto visit = [&] {
    const CompletionQueue cq = client.device.create_cq({.depth = 8});
    for (u32 round = 0; round < rounds; ++round) {
      QueuePair qp = client.pd.create_rc({.cq = cq, .sizes = {1, 1}});
      Connection connection = client.manager.connect(qp, server.target());
      connection.wait_established(patience);
      EXPECT_EQ(qp.state(), QpState::ready_to_send);
      connection.disconnect();
    }
  };
  std::array<std::future<void>, threads> visits;
  for (auto& each : visits) each = std::async(std::launch::async, visit);

  std::map<ConnectionId, Side> served;
  for (u32 ended = 0; ended < threads * rounds;) {
    ConnectionEvent event = server.manager.next_event(patience).value();
    if (event.kind == request) {
      Side& side = served[event.connection] = {server.make_qp(), std::move(event.request)};
      side.connection.accept(side.qp);
    } else if (event.kind == disconnected) {
      ended += served.erase(event.connection);
    }
  }
  for (auto& each : visits) each.get();
}

TEST_F(ConnectionsOnASwitch, AWaitEndsThoughAnotherThreadTakesItsEvent) {
  QueuePair qp = client.make_qp();
  Connection asking = client.manager.connect({.number = qp.number()}, server.target());
  Connection pending = server.expect(request).request;
  pending.accept({.number = Qpn{77}});
  client.expect(reply);

  auto waiter = std::async(std::launch::async, [&] { pending.wait_established(2 * patience); });
  asking.establish();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (waiter.wait_for(0s) != std::future_status::ready && std::chrono::steady_clock::now() < deadline)
    server.manager.next_event(1ms);
  ASSERT_EQ(waiter.wait_for(0s), std::future_status::ready);
  waiter.get();
}

}  // namespace
}  // namespace barehca::test
