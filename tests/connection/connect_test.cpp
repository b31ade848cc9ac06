// Making, refusing and ending connections on a sound cable.
#include <poll.h>

#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

/// Every byte differs from its neighbours, and none is the padding's.
std::string filled(std::size_t size) {
  std::string text(size, '\0');
  for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>(255 - i);
  return text;
}

class EveryCard : public Connections, public testing::WithParamInterface<std::string> {
 protected:
  EveryCard() : Connections{{.model = GetParam()}} {}
};

TEST_P(EveryCard, ConnectsByGidCarriesDataAndDisconnects) {
  Sides sides{ask({.private_data = filled(92)})};
  ConnectionEvent asked = server.expect(request);
  EXPECT_EQ(asked.listener, listener.id());
  EXPECT_EQ(asked.connection, asked.request.id());
  EXPECT_EQ(asked.private_data, filled(92));
  sides.server = {server.make_qp(), std::move(asked.request)};
  sides.server.connection.accept(sides.server.qp, {.private_data = filled(196)});

  const ConnectionEvent answered = client.expect(established);
  EXPECT_EQ(answered.connection, sides.client.connection.id());
  EXPECT_EQ(answered.listener, ConnectionId{});
  EXPECT_EQ(answered.private_data, filled(196));
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));

  const ConnectionInfo info = sides.server.connection.info();
  EXPECT_EQ(info.service_id, service);
  EXPECT_EQ(info.peer_qpn, sides.client.qp.number());
  EXPECT_EQ(info.path.destination, client.device.port(1).gid());
  EXPECT_FALSE(info.peer_address);

  check(sides.server.qp.post(Receive{.id = 7, .into = server.region.slice(64, 8)}));
  sides.client.connection.disconnect();
  EXPECT_EQ(sides.client.qp.state(), QpState::error);
  client.expect(disconnected, Cause::local);
  server.expect(disconnected, Cause::peer);
  sides.server.connection.disconnect();
  EXPECT_EQ(server.cq.wait(patience).status, Status::flushed);
  client.expect(time_wait_ended, Cause::local);
  server.expect(time_wait_ended, Cause::peer);
  EXPECT_EQ(client.counters().retransmissions + server.counters().retransmissions, 0);
}

INSTANTIATE_TEST_SUITE_P(Connections, EveryCard, testing::ValuesIn(list_models()),
                         [](const auto& card) { return card.param; });

TEST_F(Connections, ByIpAddressTellBothSidesBothAddresses) {
  give_addresses();
  const Listener by_port = server.manager.listen({.address = socket(":0")});
  const SocketAddress there{IpAddress::parse("10.0.0.1"), by_port.address().value().port};
  EXPECT_EQ(by_port.service_id(), 0x0106'0000U + there.port);

  Sides sides{{client.make_qp()}};
  sides.client.connection =
      client.manager.connect(sides.client.qp, {.address = there}, {.private_data = filled(56)});
  sides.server = answer();
  sides.client.connection.wait_established(patience);
  sides.server.connection.wait_established(patience);
  EXPECT_TRUE(carries_both_ways(sides));

  const ConnectionInfo near = sides.client.connection.info(), far = sides.server.connection.info();
  EXPECT_EQ(near.local_address.value().ip.text(), "10.0.0.2");
  EXPECT_EQ(near.peer_address, there);
  EXPECT_EQ(far.local_address, there);
  EXPECT_EQ(far.peer_address, near.local_address);
  EXPECT_EQ(far.private_data, filled(56));
  EXPECT_TRUE(stays_quiet());
}

TEST_F(Connections, GoToTheListenerOfTheirAddressAndPortSpace) {
  const Listener one = server.manager.listen({.address = socket("10.0.0.1:80")});
  const Listener six = server.manager.listen({.address = socket("[fd00::1]:80")});
  const Listener any_v4 =
      server.manager.listen({.address = socket("0.0.0.0:80"), .port_space = PortSpace::ib});
  QueuePair qp = client.make_qp();
  const auto reached = [&](const char* address, PortSpace space) {
    const Connection asking = client.manager.connect(
        qp, {.address = socket(address), .port_space = space, .gid = server.target().gid});
    const std::optional<ConnectionEvent> event = server.manager.next_event(100ms);
    if (event) return event->listener;
    client.expect(rejected, Cause::no_listener);
    return ConnectionId{};
  };
  EXPECT_EQ(reached("10.0.0.1:80", PortSpace::tcp), one.id());
  EXPECT_EQ(reached("[fd00::1]:80", PortSpace::usual), six.id());
  EXPECT_EQ(reached("10.0.0.9:80", PortSpace::ib), any_v4.id());
  EXPECT_EQ(reached("[fd00::1]:80", PortSpace::ib), ConnectionId{});
  EXPECT_EQ(reached("10.0.0.9:80", PortSpace::tcp), ConnectionId{});
  EXPECT_EQ(reached("10.0.0.1:81", PortSpace::tcp), ConnectionId{});
}

TEST_F(Connections, ProgramBothQueuePairsWithThePathAndTheTerms) {
  PathRecord path = client.device.port(1).find_path(server.device.port(1).gid(), patience);
  path.mtu = 512;
  path.service_level = 3;
  path.hop_limit = 4;  // as through a router, so that the request names no LIDs
  Sides sides{{client.make_qp()}};
  sides.client.connection =
      client.manager.connect(sides.client.qp, {.service_id = service, .path = path},
                             {.ack_timeout = 11, .min_rnr_timer = 5, .rnr_retry_count = 2, .retry_count = 4});
  sides.server = answer({.min_rnr_timer = 9, .rnr_retry_count = 6, .retry_count = 1});
  client.expect(established);
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));

  const auto terms = [](QueuePair& qp) {
    const QpAttributes has = qp.query().attributes.value();
    return std::vector<u32>{has.mtu,         has.path.service_level, has.path.global.has_value(),
                            has.ack_timeout, has.min_rnr_timer,      has.rnr_retry_count,
                            has.retry_count};
  };
  // Twice the path's lifetime and the card's own delay are 2^15 units each.
  EXPECT_EQ(terms(sides.client.qp), (std::vector<u32>{512, 3, 1, 11, 5, 6, 4}));
  EXPECT_EQ(terms(sides.server.qp), (std::vector<u32>{512, 3, 1, 16, 9, 2, 4}));
}

TEST_F(Connections, MoveTheAcceptingQueuePairToThePortAndPartitionOfTheRequest) {
  server.device.port(2).wait_active(patience);
  client.device.port(2).wait_active(patience);
  Sides second{{client.make_qp(Transport::rc, 2)}};
  second.client.connection = client.manager.connect(second.client.qp, server.target(2));
  second.server = answer();
  client.expect(established);
  server.expect(established);
  EXPECT_EQ(second.server.qp.query().attributes.value().port, 2);
  EXPECT_TRUE(carries_both_ways(second));

  PathRecord path = client.device.port(1).find_path(server.device.port(1).gid(), patience);
  path.pkey = 0x8123;
  set_pkeys(client.device, {0xffff, 0x8123});
  set_pkeys(server.device, {0xffff, 0x8001, 0x0123});
  Sides apart{{client.make_qp()}};
  apart.client.connection = client.manager.connect(apart.client.qp, {.service_id = service, .path = path});
  apart.server = answer();
  client.expect(established);
  server.expect(established);
  EXPECT_EQ(apart.client.qp.query().attributes.value().pkey_index, 1);
  EXPECT_EQ(apart.server.qp.query().attributes.value().pkey_index, 2);
  EXPECT_TRUE(carries_both_ways(apart));
}

TEST_F(Connections, AreUnreliableIfTheQueuePairAndTheListenerAre) {
  Sides sides{{client.make_qp(Transport::uc)}, {server.make_qp(Transport::uc)}};
  sides.client.connection = client.manager.connect(sides.client.qp, server.target());
  client.expect(rejected, Cause::peer);
  EXPECT_EQ(sides.client.connection.info().reject_reason, 9);

  listener = {};
  listener = server.manager.listen({.service_id = service, .transport = Transport::uc});
  sides.client.connection = client.manager.connect(sides.client.qp, server.target());
  sides.server.connection = server.expect(request).request;
  sides.server.connection.accept(sides.server.qp);
  client.expect(established);
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, TellOfASharedReceiveQueueAndStartFromReset) {
  const SharedReceiveQueue srq = client.pd.create_srq();
  QueuePair qp = client.pd.create_qp(Transport::rc, {.cq = client.cq, .srq = &srq});
  Connection asking = client.manager.connect(qp, server.target());
  EXPECT_EQ(qp.state(), QpState::init);
  const Side accepted = answer();
  asking.wait_established(patience);
  EXPECT_TRUE(accepted.connection.info().peer_uses_srq);
  EXPECT_FALSE(asking.info().peer_uses_srq);
  EXPECT_TRUE(client.writes(qp, server));
}

TEST_F(Connections, ARejectionCarriesPrivateDataAndLeavesTheQueuePairFitForAnother) {
  Sides sides{ask()};
  server.expect(request).request.reject(filled(148));
  EXPECT_EQ(client.expect(rejected, Cause::peer).private_data, filled(148));
  EXPECT_EQ(sides.client.connection.info().reject_reason, 28);
  EXPECT_TRUE(fails([&] { sides.client.connection.wait_established(1s); }, std::errc::connection_refused,
                    "refused or ended by the peer"));
  EXPECT_TRUE(stays_quiet());

  sides.client.connection = client.manager.connect(sides.client.qp, server.target());
  sides.server = answer();
  client.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, ThatCannotBeMadeSayWhy) {
  give_addresses();
  QueuePair qp = client.make_qp();
  const auto attempt = [&](const Target& target) {
    return [&, target] {
      client.manager.connect(qp, target, {.message_retries = 1}).wait_established(patience);
    };
  };
  Target nowhere = server.target();
  nowhere.gid->back() ^= 0x80;
  EXPECT_TRUE(fails(attempt(nowhere), std::errc::host_unreachable, "no path to the peer"));
  EXPECT_TRUE(fails(attempt({.address = socket("10.0.0.9:80")}), std::errc::host_unreachable,
                    "10.0.0.9:80: nobody answers for the IP address"));
  EXPECT_TRUE(fails(attempt({.address = socket("10.0.0.1:80")}), std::errc::connection_refused,
                    "10.0.0.1:80: nobody listens there"));
  EXPECT_TRUE(fails(attempt({.address = socket("10.9.0.1:80")}), std::errc::network_unreachable, "prefix"));
  EXPECT_TRUE(fails([&] { ask().connection.wait_established(10ms); }, std::errc::timed_out, "wait longer"));
}

TEST_F(Connections, DestroyingAHandleRefusesOrEnds) {
  Side asking = ask();
  server.expect(request);
  client.expect(rejected, Cause::peer);

  asking = ask();
  Connection pending = server.expect(request).request;
  asking.connection = {};
  server.expect(rejected, Cause::peer);
  QueuePair unused = server.make_qp();
  EXPECT_TRUE(fails([&] { pending.accept(unused); }, std::errc::connection_aborted, "too late"));
  EXPECT_EQ(unused.state(), QpState::init);

  Sides sides = establish();
  sides.client.connection = {};
  server.expect(disconnected, Cause::peer);
  EXPECT_EQ(sides.client.qp.state(), QpState::ready_to_send);
  sides = {};

  asking = ask();
  run_for(10ms);
  listener = {};
  client.expect(rejected, Cause::peer);
  EXPECT_TRUE(stays_quiet());
}

TEST_F(Connections, ARequestThatIsWithdrawnInTimeIsNeverSeen) {
  Side asking = ask();
  ASSERT_TRUE(within(1s, [&] { return server.counters().open == 1; }));
  asking.connection.disconnect();
  client.expect(disconnected, Cause::local);
  client.expect(time_wait_ended, Cause::local);
  EXPECT_TRUE(stays_quiet());
  EXPECT_EQ(server.counters().open, 0);
}

TEST_F(Connections, FailIfTheirQueuePairIsDestroyedBeforeTheReply) {
  Sides sides{ask(), answer()};
  sides.client.qp = {};
  client.expect(unreachable, Cause::failed);
  server.expect(rejected, Cause::peer);
}

TEST_F(Connections, OutliveTheirListener) {
  Sides sides{ask(), {server.make_qp(), server.expect(request).request}};
  listener = {};
  sides.server.connection.accept(sides.server.qp);
  client.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, BothSidesMayDisconnectAtOnceAndAgain) {
  Sides sides = establish();
  for (int again = 0; again < 2; ++again) {
    sides.client.connection.disconnect();
    sides.server.connection.disconnect();
  }
  for (Host* host : {&client, &server}) {
    host->expect(disconnected, Cause::local);
    host->expect(time_wait_ended, Cause::local);
  }
  EXPECT_TRUE(stays_quiet());
}

TEST_F(Connections, TimeWaitLastsAsLongAsAPacketAndItsAcknowledgementMay) {
  Sides sides = establish();
  sides.client.connection.disconnect();
  server.expect(disconnected, Cause::peer);
  constexpr Timeout ack_timeout = 4096ns * (1 << 16);
  EXPECT_FALSE(server.manager.next_event(ack_timeout - 10ms));
  EXPECT_EQ(server.manager.next_event(20ms).value().kind, time_wait_ended);
}

TEST_F(Connections, AnOldHandleLeavesAQueuePairAloneThatIsConnectedAnew) {
  Sides sides = establish();
  sides.server.connection = {};
  client.expect(disconnected, Cause::peer);
  client.expect(time_wait_ended, Cause::peer);
  sides.client.qp.modify({.state = QpState::reset});
  Connection old =
      std::exchange(sides.client.connection, client.manager.connect(sides.client.qp, server.target()));
  sides.server = answer();
  client.expect(established);
  old.disconnect();
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, AProgramMayMoveItsQueuePairsItself) {
  const auto make = [](Host& host) { return Side{host.pd.create_qp(Transport::rc, {.cq = host.cq})}; };
  const auto move = [](Side& side) {
    for (const QpState state : {QpState::init, QpState::ready_to_receive, QpState::ready_to_send})
      side.qp.modify(side.connection.step_to(state));
  };
  Sides sides{make(client), make(server)};
  Connection& asking = sides.client.connection;
  asking = client.manager.connect({.number = sides.client.qp.number()}, server.target());
  EXPECT_TRUE(fails([&] { (void)asking.step_to(QpState::ready_to_receive); }, std::errc::invalid_argument,
                    "once the peer's request or reply has come"));
  EXPECT_TRUE(fails([&] { asking.establish(); }, std::errc::invalid_argument, "after a reply event"));
  EXPECT_TRUE(fails([&] { asking.wait_established(1s); }, std::errc::invalid_argument, "call establish()"));

  sides.server.connection = server.expect(request).request;
  move(sides.server);
  sides.server.connection.accept({.number = sides.server.qp.number()}, {.private_data = "yes"});
  EXPECT_EQ(client.expect(reply).private_data, padded("yes", 196));
  move(sides.client);
  asking.establish();
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
  EXPECT_TRUE(stays_quiet());
  asking.disconnect();
  EXPECT_EQ(sides.client.qp.state(), QpState::ready_to_send);
}

TEST_F(Connections, AReplyMayBeRejected) {
  Connection asking = client.manager.connect({.number = Qpn{77}}, server.target());
  const Side accepted = answer();
  client.expect(reply);
  asking.reject("no");
  EXPECT_EQ(server.expect(rejected, Cause::peer).private_data, padded("no", 148));
  EXPECT_TRUE(stays_quiet());
}

TEST_F(Connections, EachManagerHasItsOwnEventsAndADescriptorThatShowsThem) {
  const auto is_readable = [](const ConnectionManager& manager) {
    pollfd watched{.fd = manager.event_descriptor(), .events = POLLIN};
    return poll(&watched, 1, 0) == 1;
  };
  ConnectionManager other{server.device};
  QueuePair qp = server.make_qp();
  Connection to_itself = other.connect(qp, server.target());
  run_for(10ms);
  EXPECT_TRUE(is_readable(server.manager));
  EXPECT_FALSE(is_readable(other));
  const Side accepted = answer();
  EXPECT_FALSE(is_readable(server.manager));
  run_for(10ms);
  EXPECT_TRUE(is_readable(other));
  to_itself.wait_established(patience);
  EXPECT_FALSE(is_readable(other));
  EXPECT_TRUE(server.writes(qp, server));

  to_itself.disconnect();
  run_for(10ms);
  EXPECT_TRUE(is_readable(other));
  to_itself = {};
  EXPECT_FALSE(is_readable(other));
}

TEST_F(Connections, WaitingForOneLeavesTheEventsOfOthers) {
  Side first = ask(), second = ask();
  const Side first_accepted = answer(), second_accepted = answer();
  second.connection.wait_established(patience);
  EXPECT_EQ(client.expect(established).connection, first.connection.id());
  first.connection.wait_established({});
}

TEST_F(Connections, ALookupFindsADatagramServiceByAddressOrByServiceId) {
  give_addresses();
  const Listener by_port = server.manager.listen({.address = socket(":53"), .transport = Transport::ud});
  const Listener by_id = server.manager.listen({.service_id = 53, .transport = Transport::ud});
  EXPECT_EQ(by_port.service_id(), 0x0111'0035);
  Socket asker{client.device, 1}, answerer{server.device, 0xabcd};

  for (const auto& [target, room] : {std::pair{Target{.address = socket("10.0.0.1:53")}, 180},
                                     std::pair{Target{.gid = server.target().gid, .service_id = 53}, 216}}) {
    Connection lookup = client.manager.connect(asker.qp, target, {.private_data = filled(room)});
    ConnectionEvent asked = server.expect(request);
    EXPECT_EQ(asked.private_data, filled(room));
    asked.request.accept(answerer.qp, {.private_data = filled(136)});
    EXPECT_EQ(client.expect(established).private_data, filled(136));

    const ConnectionInfo found = lookup.info();
    asker.send(found.path.address(), found.peer_qpn, found.peer_qkey, {1, 2, 3});
    EXPECT_EQ(answerer.receive(), (Socket::Payload{1, 2, 3}));
  }
}

TEST_F(Connections, ALookupIsRefusedByAProgramOrForLackOfOne) {
  QueuePair qp = client.make_qp(Transport::ud);
  Connection lookup = client.manager.connect(qp, server.target());
  client.expect(rejected, Cause::no_listener);

  listener = {};
  listener = server.manager.listen({.service_id = service, .transport = Transport::ud});
  lookup = client.manager.connect(qp, server.target());
  server.expect(request).request.reject("busy");
  EXPECT_EQ(client.expect(rejected, Cause::peer).private_data, padded("busy", 136));
  EXPECT_EQ(lookup.info().reject_reason, 2);
}

}  // namespace
}  // namespace barehca::test
