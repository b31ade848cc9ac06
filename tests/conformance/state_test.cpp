// The states of a queue pair, and the steps between them.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using States = Fixture;
using Query = Fixture;
using Assume = Fixture;
using enum QpState;

constexpr std::uint32_t first_psn = 0xfffffd;  // soon wraps

QpChange to_init() { return {.state = init, .port = 1, .pkey_index = 0, .allow = every_remote_right}; }

QpChange to_receive(const Endpoint& remote) {
  return {.state = ready_to_receive,
          .path = Address{remote.lid},
          .mtu = 1024,
          .remote_qpn = remote.qpn,
          .receive_psn = first_psn,
          .responder_depth = 2,
          .min_rnr_timer = 5};
}

QpChange to_send() {
  return {.state = ready_to_send,
          .send_psn = first_psn,
          .initiator_depth = 2,
          .ack_timeout = 16,
          .retry_count = 6,
          .rnr_retry_count = 4};
}

/// RC, with the server only ready to receive.
Pair half_connected_pair() {
  Pair pair{End{device()}, End{peer()}};
  pair.client.qp.modify(to_receive(pair.server.qp.endpoint()));
  pair.server.qp.modify(to_receive(pair.client.qp.endpoint()));
  pair.client.qp.modify(to_send());
  return pair;
}

TEST_F(States, CanBeWalkedStepByStep) {
  End client{device()};
  End server{peer()};
  client.qp = client.pd.create_qp(Transport::rc, {.cq = client.cq});
  EXPECT_TRUE(is_in(client.qp, reset));
  client.qp.modify(to_init());
  EXPECT_TRUE(is_in(client.qp, init));
  client.qp.modify(to_receive(server.qp.endpoint()));
  EXPECT_TRUE(is_in(client.qp, ready_to_receive));
  client.qp.modify(to_send());
  EXPECT_TRUE(is_in(client.qp, ready_to_send));

  server.qp.modify(to_receive(client.qp.endpoint()));
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(carries_a_write(client, server));

  for (const QpState state : {send_drained, error, reset}) {
    client.qp.modify({.state = state});
    EXPECT_TRUE(is_in(client.qp, state));
  }
}

TEST_F(States, EachLeadsToErrorAndToReset) {
  End end{device()};
  const QpChange steps[] = {to_init(), to_receive(end.qp.endpoint()), to_send(), {.state = send_drained}};
  for (std::size_t taken = 1; taken <= std::size(steps); ++taken) {
    for (const QpState target : {error, reset}) {
      end.qp.modify({.state = reset});
      for (const QpChange& step : std::span{steps}.first(taken)) end.qp.modify(step);
      end.qp.modify({.state = target});
      EXPECT_TRUE(is_in(end.qp, target));
    }
  }
}

TEST_F(States, RefuseAStepThatInfiniBandLacks) {
  End end{device()};
  EXPECT_REFUSED(end.qp.modify(to_send()), describe(init), describe(ready_to_send));
  EXPECT_TRUE(is_in(end.qp, init));
  end.qp.modify({.state = reset});
  EXPECT_REFUSED(end.qp.modify({.state = error}), describe(reset), describe(error));
  end.qp.modify(to_init());
  end.qp.modify({.state = error});
  EXPECT_REFUSED(end.qp.modify(to_init()), describe(error), describe(init));
}

TEST_F(States, NameAnAttributeThatIsMissingSurplusOrOutOfRange) {
  End end{device()};
  const auto changed = [&end](auto member, auto value) {
    QpChange change = to_receive(end.qp.endpoint());
    change.*member = value;
    return change;
  };
  const std::uint32_t depth = device().info().limits.responder_depth;
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::remote_qpn, std::nullopt)), "remote_qpn");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::send_psn, 1U)), "send_psn");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::qkey, 1U)), "qkey");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::mtu, 1000U)), "mtu", "1000");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::mtu, 2 * device().info().limits.mtu)), "mtu");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::receive_psn, 1U << 24)), "receive_psn");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::min_rnr_timer, std::uint8_t{32})), "min_rnr_timer", "32",
                 "31");
  EXPECT_REFUSED(end.qp.modify(changed(&QpChange::responder_depth, depth + 1)), "responder_depth",
                 std::to_string(depth + 1), std::to_string(depth));
  EXPECT_TRUE(is_in(end.qp, init));
}

TEST_F(States, FirstPacketInReadyToReceiveRaisesAnEvent) {
  auto [client, server] = half_connected_pair();
  EXPECT_TRUE(carries_a_write(client, server));
  EXPECT_TRUE(raises(peer(), EventKind::qp_established, server.qp));
}

TEST_F(States, DrainFinishesWhatHasStartedAndHoldsTheRest) {
  auto [client, server] = connected_pair();
  check(client.qp.post(Send{0, client.memory.slice(0, 8)}));  // started, and stuck until there is a receive
  settle();
  client.qp.modify({.state = send_drained, .notify_when_drained = true});
  check(client.qp.post(writes(client, server, 3, 1)));
  EXPECT_TRUE(attributes(client.qp).draining);
  EXPECT_FALSE(has_raised(device(), EventKind::qp_drained, value_of(client.qp.number())));

  check(server.qp.post(Receive{9, server.memory.slice(100, 8)}));
  ASSERT_TRUE(raises(device(), EventKind::qp_drained, client.qp));
  EXPECT_TRUE(completes(client.cq, 0));
  EXPECT_TRUE(completes(server.cq, 9));
  EXPECT_FALSE(attributes(client.qp).draining);
  settle();
  EXPECT_TRUE(is_empty(client.cq));

  client.qp.modify({.state = ready_to_send});
  EXPECT_TRUE(complete_in_order(client.cq, 1, 3));
  EXPECT_TRUE(same(server.memory.bytes(0, 24), client.memory.bytes(0, 24)));
}

TEST_F(States, DrainedQueuePairStillRespondsAndMayChangeItsTimers) {
  auto [client, server] = connected_pair();
  client.qp.modify({.state = send_drained, .notify_when_drained = true});
  ASSERT_TRUE(raises(device(), EventKind::qp_drained, client.qp));
  EXPECT_TRUE(carries_a_write(server, client));
  client.qp.modify({.ack_timeout = 19, .retry_count = 3, .rnr_retry_count = 2});
  client.qp.modify({.state = ready_to_send});
  const QpAttributes found = attributes(client.qp);
  EXPECT_EQ(found.ack_timeout, 19);
  EXPECT_EQ(found.retry_count, 3);
  EXPECT_EQ(found.rnr_retry_count, 2);
  EXPECT_TRUE(carries_a_write(client, server));
}

// Full rings, since some firmware reports the last slot of a failed receive queue wrongly.
TEST_F(States, ErrorFlushesEveryRequestOnce) {
  auto [client, server] = connected_pair({.sizes = {8, 8}});
  const QpSizes sizes = client.qp.sizes();
  auto receive_cq = device().create_cq();
  client.qp = client.pd.create_rc({.cq = client.cq, .receive_cq = &receive_cq, .sizes = sizes});
  server.qp.modify({.state = reset});
  connect(client.qp, server.qp);
  auto stuck = sends(client.memory, sizes.send_depth);
  stuck[1].flags = Flags::unsignalled;
  check(client.qp.post(stuck));
  check(client.qp.post(receives(client.memory, sizes.receive_depth, 100)));

  client.qp.modify({.state = error});
  EXPECT_TRUE(complete_in_order(client.cq, 0, sizes.send_depth, Status::flushed));
  EXPECT_TRUE(complete_in_order(receive_cq, 100, sizes.receive_depth, Status::flushed));
  settle();
  EXPECT_TRUE(is_empty(client.cq));
  EXPECT_TRUE(is_empty(receive_cq));
}

TEST_F(States, ErrorFlushesLaterRequestsToo) {
  auto [client, server] = connected_pair();
  client.qp.modify({.state = error});
  check(client.qp.post(Send{1, client.memory.slice(0, 8), Flags::unsignalled}));
  EXPECT_TRUE(completes(client.cq, 1, Status::flushed));
  check(client.qp.post(Receive{2, client.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(client.cq, 2, Status::flushed));
}

TEST_F_IF(States, SendErrorStopsOnlyTheSendQueueAndCanBeLeft, offers(Capability::uc)) {
  auto [client, server] = connected_pair({Transport::uc});
  fail_send_queue(client);
  check(client.qp.post(Send{2, client.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(client.cq, 2, Status::flushed));
  EXPECT_TRUE(is_in(client.qp, send_error));

  check(client.qp.post(Receive{3, client.memory.slice(0, 8)}));
  check(server.qp.post(Send{4, server.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(client.cq, 3));
  EXPECT_TRUE(completes(server.cq, 4));

  client.qp.modify({.state = ready_to_send});
  check(server.qp.post(Receive{5, server.memory.slice(8, 8)}));
  check(client.qp.post(Send{6, client.memory.slice(8, 8)}));
  EXPECT_TRUE(completes(server.cq, 5));
  EXPECT_EQ(server.memory.word(8), client.memory.word(8));
}

TEST_F(States, ResetForgetsEverythingAndTheQueuePairConnectsAgain) {
  auto [client, server] = connected_pair({.sizes = {8, 8}});
  for (std::uint32_t round = 0; round < 3; ++round) {
    check(server.qp.post(receives(server.memory, server.qp.sizes().receive_depth, round)));
    check(client.qp.post(sends(client.memory, 5, round)));
    ASSERT_TRUE(completes(client.cq, round));
    ASSERT_TRUE(completes(server.cq, round));
    settle();
    client.qp.modify({.state = reset});
    server.qp.modify({.state = reset});
    EXPECT_TRUE(is_empty(client.cq));
    EXPECT_TRUE(is_empty(server.cq));
    connect(client.qp, server.qp);
  }
  EXPECT_TRUE(carries_a_write(client, server));
}

/// InfiniBand lets a responder give either answer to an operation that its QP does not allow.
bool is_denial(Status status) {
  return status == Status::remote_access_error || status == Status::remote_invalid_request;
}

TEST_F_IF(States, LiveQueuePairGainsAndLosesRemoteRights,
          offers(Capability::rdma_read | Capability::atomics)) {
  for (const auto& [right, operation] :
       {std::pair{Access::remote_write, Operation::write}, std::pair{Access::remote_read, Operation::read},
        std::pair{Access::remote_atomic, Operation::fetch_add}}) {
    SCOPED_TRACE(value_of(right));
    auto [client, server] = connected_pair({.allow = Access::none});
    const Slice local = client.memory.slice(0, 8);
    const Request request{1, operation, Flags::none, &local, 1, 0, server.memory.remote()};
    server.qp.modify({.allow = right});
    EXPECT_EQ(attributes(server.qp).allow, right);
    check(client.qp.post(request));
    EXPECT_TRUE(completes(client.cq, 1));

    server.qp.modify({.allow = Access{value_of(every_remote_right) ^ value_of(right)}});
    check(client.qp.post(request));
    EXPECT_PRED1(is_denial, client.cq.wait(patience).status);
  }
}

TEST_F(States, ConnectRefusesAPeerOfAnotherTransport) {
  End end{device()};
  Endpoint other = end.qp.endpoint();
  other.transport = Transport::uc;
  EXPECT_REFUSED(end.qp.connect(other));
  EXPECT_TRUE(is_in(end.qp, init));
}

TEST_F_IF(States, ConnectReadsNoDeeperThanThePeerServes, offers(Capability::rdma_read)) {
  End end{device()};
  Endpoint other = end.qp.endpoint();
  other.responder_depth = 1;
  other.initiator_depth = 2;
  end.qp.connect(other);
  EXPECT_EQ(attributes(end.qp).initiator_depth, 1U);
  EXPECT_GE(attributes(end.qp).responder_depth, 2U);
}

TEST_F(Query, ReturnsTheAttributesThatWereSet) {
  auto [client, server] = half_connected_pair();
  const QpAttributes found = attributes(client.qp);
  EXPECT_EQ(found.port, 1);
  EXPECT_EQ(found.pkey_index, 0);
  EXPECT_EQ(found.allow, every_remote_right);
  EXPECT_EQ(found.path, Address{server.qp.endpoint().lid});
  EXPECT_EQ(found.mtu, 1024U);
  EXPECT_EQ(found.remote_qpn, server.qp.number());
  EXPECT_EQ(found.receive_psn, first_psn);
  EXPECT_EQ(found.send_psn, first_psn);
  EXPECT_EQ(found.initiator_depth, 2U);
  EXPECT_EQ(found.responder_depth, 2U);
  EXPECT_EQ(found.min_rnr_timer, 5);
  EXPECT_EQ(found.ack_timeout, 16);
  EXPECT_EQ(found.retry_count, 6);
  EXPECT_EQ(found.rnr_retry_count, 4);
  EXPECT_EQ(found.alternate, std::nullopt);
  EXPECT_EQ(found.migration, Migration::migrated);
}

TEST_F(Query, ReturnsAGlobalRouteAndARateLimit) {
  constexpr std::uint32_t one_lane_mbps = 2500;
  End client{device()};
  End server{peer()};
  const Endpoint target = server.qp.endpoint();
  QpChange change = to_receive(target);
  change.path = {target.lid, 1, 0, one_lane_mbps, GlobalRoute{target.gid, 0, 1, 0xab, 0xcdef1}};
  client.qp.modify(change);
  client.qp.modify(to_send());
  server.qp.modify(to_receive(client.qp.endpoint()));
  EXPECT_EQ(attributes(client.qp).path, change.path);
  EXPECT_TRUE(carries_a_write(client, server));
}

TEST_F(Assume, IsAllowedOnlyOnTheWayToReadyToSend) {
  End end{device()};
  QpChange change = to_receive(end.qp.endpoint());
  change.assume = init;
  EXPECT_REFUSED(end.qp.modify(change), "assume");
  change.assume.reset();
  end.qp.modify(change);
  change = to_send();
  change.assume = ready_to_receive;
  end.qp.modify(change);
  EXPECT_TRUE(is_in(end.qp, ready_to_send));
}

}  // namespace
}  // namespace barehca::conformance
