// QP states, shared receive queues and path migration.
#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

using enum Status;

struct State : ActiveFabric {
  State() { connect(Service::rc); }

  void write_and_wait(FakeQp& qp) {
    qp.post(rdma(Operation::write, 0), buffer(0, 8));
    world.run_for(1s);
  }

  /// Loads port 2 as the alternate on both sides. A round trip then arms them.
  void arm() {
    for (FakeQp* qp : {client, server}) {
      qp->modify(QpState::rts, [](QpAttributes& attributes) {
        attributes.alternate = attributes.path;
        attributes.alternate.port = 2;
        attributes.alternate.dlid += 4;
        attributes.migration = Migration::rearm;
      });
    }
    write_and_wait(*client);
    EXPECT_EQ(client->qp->attributes().migration, Migration::armed);
    EXPECT_EQ(server->qp->attributes().migration, Migration::armed);
  }

  void expect_both_migrated() const {
    EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
    for (const FakeQp* qp : {client, server}) {
      EXPECT_EQ(qp->events, Events{QpEvent::path_migrated});
      EXPECT_EQ(qp->qp->attributes().path.port, 2);
      EXPECT_EQ(qp->qp->attributes().migration, Migration::migrated);
    }
  }
};

TEST_F(State, InitDropsPacketsAndRtrAnnouncesTheFirst) {
  FakeQp& late = make_qp(b, Service::rc, attributes_to(lid_a));
  FakeQp& early = make_qp(a, Service::rc, attributes_to(lid_b));
  early.start(late.qpn, 0);
  early.post(rdma(Operation::write, 0), buffer(0, 3000));
  late.post({}, {});
  settle();
  EXPECT_TRUE(to_a.seen.empty());

  late.modify(QpState::rtr, [&](QpAttributes& attributes) { attributes.remote_qpn = early.qpn; });
  world.run_for(1s);
  EXPECT_EQ(statuses(early.sent), Statuses{success});
  EXPECT_EQ(late.events, Events{QpEvent::communication_established});
  EXPECT_EQ(to_a.kinds(), Kinds{PacketKind::acknowledge}) << "nothing is sent before RTS";
}

TEST_F(State, DrainsWhatWasStartedAndHoldsTheRest) {
  to_a.lose = {0};
  client->post(rdma(Operation::write, 0), buffer(0, 8));
  settle();
  client->modify(QpState::sqd, [](QpAttributes& attributes) { attributes.announce_drain = true; });
  EXPECT_EQ(client->qp->state(), QpState::draining);
  EXPECT_TRUE(client->events.empty());

  write_and_wait(*client);
  EXPECT_EQ(client->qp->state(), QpState::sqd);
  EXPECT_EQ(client->events, Events{QpEvent::send_queue_drained});
  EXPECT_EQ(client->sent.size(), 1U);

  client->modify(QpState::rts);
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
}

TEST_F(State, AnIdleQpDrainsAtOnceAndStillResponds) {
  server->modify(QpState::sqd);
  EXPECT_EQ(server->qp->state(), QpState::sqd);
  write_and_wait(*client);
  EXPECT_EQ(statuses(client->sent), Statuses{success});
  EXPECT_TRUE(server->events.empty());
}

TEST_F(State, ErrorFlushesEverythingEvenWhatComesLater) {
  to_b.deaf = true;
  client->post({}, {}, true);
  client->post_receive({});
  settle();
  client->post({}, {});
  client->modify(QpState::error);
  EXPECT_EQ(statuses(client->sent), Statuses(2, flushed));
  EXPECT_EQ(statuses(client->received), Statuses(1, flushed));

  client->post({}, {});
  world.run_for(10s);
  client->post_receive({});
  world.run_for(200ms);
  EXPECT_EQ(statuses(client->sent), Statuses(3, flushed));
  EXPECT_EQ(statuses(client->received), Statuses(2, flushed));
  EXPECT_EQ(to_b.seen.size(), 1U);
}

TEST_F(State, AFrontEndsFaultRaisesAnEvent) {
  client->post_receive({});
  client->qp->fail();
  settle();
  EXPECT_EQ(client->events, Events{QpEvent::catastrophic_error});
  EXPECT_EQ(statuses(client->received), Statuses{flushed});
}

TEST_F(State, DestroyingABusyQpLeavesNothingBehind) {
  client->post(rdma(Operation::write, 0), buffer(0, 500'000));
  client->post(rdma(Operation::read, 0), buffer(0, 500'000));
  while (to_a.seen.empty()) ASSERT_TRUE(world.run(world.now(), 1));
  client->qp.reset();
  server->qp.reset();
  settle();
  EXPECT_TRUE(client->sent.empty());
  EXPECT_FALSE(world.next_due());
}

TEST_F(State, AHaltedCardDoesNothingMore) {
  client->post(rdma(Operation::write, 0), buffer(0, 500'000));
  while (to_a.seen.empty()) ASSERT_TRUE(world.run(world.now(), 1));
  a.port_events.clear();
  a.inject_catastrophic_error(0);
  world.run_for(10s);
  EXPECT_TRUE(client->sent.empty() && a.port_events.empty());
  EXPECT_EQ(b.engine.port_state(1), PortState::down);
}

TEST_F(State, QpsShareAnSrqWhichIsNotFlushedWithThem) {
  FakeQp::ReceiveQueue srq;
  std::vector<FakeQp*> senders, receivers;
  for (u32 i = 0; i < 2; ++i) {
    senders.push_back(&make_qp(a, Service::rc, attributes_to(lid_b)));
    receivers.push_back(&make_qp(b, Service::rc, attributes_to(lid_a), &srq));
    senders[i]->start(receivers[i]->qpn, 0);
    receivers[i]->start(senders[i]->qpn, 0);
  }
  for (u64 tag = 0; tag < 3; ++tag)
    srq.emplace_back(ReceiveRequest{.tag = tag}, buffer(tag * 200'000, 200'000));
  senders[0]->post({}, buffer(0, 200'000));
  senders[1]->post({}, buffer(0, 8));
  while (receivers[1]->received.empty()) ASSERT_TRUE(world.run(world.now(), 1));
  EXPECT_EQ(receivers[1]->received.at(0).tag, 1U) << "the later receive completes first";

  receivers[0]->modify(QpState::error);
  EXPECT_EQ(statuses(receivers[0]->received), Statuses{flushed});
  EXPECT_EQ(receivers[0]->events, Events{QpEvent::last_wqe_reached});
  EXPECT_EQ(srq.size(), 1U);
}

TEST_F(State, MigratesWhenRetriesRunOut) {
  arm();
  cable.unplug();
  write_and_wait(*client);
  expect_both_migrated();
}

TEST_F(State, MigratesOnRequestAndThePeerFollows) {
  arm();
  client->modify(QpState::rts, [](QpAttributes& attributes) { attributes.migration = Migration::migrated; });
  const u64 before = cable.packets();
  write_and_wait(*client);
  expect_both_migrated();
  EXPECT_EQ(cable.packets(), before);
}

TEST_F(State, StaysInRearmUntilThePeerHasAnAlternate) {
  client->modify(QpState::rts, [](QpAttributes& attributes) { attributes.migration = Migration::rearm; });
  write_and_wait(*client);
  EXPECT_EQ(client->qp->attributes().migration, Migration::rearm);
}

TEST_F(State, AMigrationRequestFromTheWrongPathFails) {
  arm();
  server->modify(QpState::rts, [](QpAttributes& attributes) { attributes.alternate.dlid = 0x99; });
  client->modify(QpState::rts, [](QpAttributes& attributes) { attributes.migration = Migration::migrated; });
  write_and_wait(*client);
  EXPECT_EQ(server->events.at(0), QpEvent::path_migration_failed);
  EXPECT_EQ(client->sent.back().status, retry_exceeded);
}

}  // namespace
}  // namespace barehca::model::transport
