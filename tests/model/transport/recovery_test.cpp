// Reliable connections on a bad cable, and with a bad peer.
#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

using enum Status;
using enum PacketKind;

struct Recovery : ActiveFabric {
  Recovery() { connect(Service::rc); }

  /// Headers as `from` would send them to its peer.
  static wire::Headers forged(const FakeQp& from, u16 slid, PacketKind kind) {
    const QpAttributes attributes = from.qp->attributes();
    return {.lrh = {.dlid = attributes.path.dlid, .slid = slid},
            .bth = {.kind = kind,
                    .migrated = true,
                    .pkey = 0xffff,
                    .destination_qpn = attributes.remote_qpn,
                    .psn = first_psn}};
  }
};

TEST_F(Recovery, AGapGetsOneNakAndIsResentFromThere) {
  to_b.lose = {1};
  client->post(rdma(Operation::write, 0), buffer(0, 4096));
  settle();
  EXPECT_EQ(to_b.kinds(), (Kinds{write_first, write_middle, write_middle, write_last, write_middle,
                                 write_middle, write_last}));
  ASSERT_EQ(to_a.seen.size(), 2U);
  EXPECT_EQ(to_a.seen[0].aeth.kind, wire::AckKind::nak);
  EXPECT_EQ(to_a.seen[0].bth.psn, first_psn + 1);
  EXPECT_EQ(b.bytes(0, 4096), a.bytes(0, 4096));
}

TEST_F(Recovery, ALostAckTimesOutAndTheDuplicateIsNotDelivered) {
  to_a.lose = {0};
  server->post_receive(buffer(0, 8));
  server->post_receive(buffer(8, 8));
  client->post({}, buffer(0, 8));
  world.run_for(4ms);  // the timeout is 4.19 ms
  EXPECT_TRUE(client->sent.empty());
  settle();
  EXPECT_EQ(statuses(client->sent), Statuses{success});
  EXPECT_EQ(server->received.size(), 1U);
}

TEST_F(Recovery, AReadResumesAtTheLostResponse) {
  to_a.lose = {2};
  client->post(rdma(Operation::read, 100), buffer(0, 5000));
  settle();
  ASSERT_EQ(to_b.kinds(), Kinds(2, read_request));
  EXPECT_EQ(to_b.seen[1].reth.address, 100U + 2048);
  EXPECT_EQ(to_b.seen[1].reth.length, 5000U - 2048);
  EXPECT_EQ(to_a.seen.at(5).bth.kind, read_response_first);
  EXPECT_EQ(a.bytes(0, 5000), b.bytes(100, 5000));
}

TEST_F(Recovery, AnAckDoesNotCompleteAnAtomicWhoseResponseWasLost) {
  store<u64>(b.memory.data(), 5);
  to_a.lose = {0};
  SendRequest add = rdma(Operation::fetch_add, 0);
  add.swap_or_add = 1;
  client->post(add, buffer(0, 8));
  client->post(rdma(Operation::write, 64), buffer(64, 8));
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
  EXPECT_EQ(load<u64>(a.memory.data()), 5U);
  EXPECT_EQ(load<u64>(b.memory.data()), 6U);
}

TEST_F(Recovery, GivesUpAfterItsRetries) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.retries = 3; });
  server->qp.reset();
  client->post({}, {});
  world.run_for(1s);
  EXPECT_EQ(to_b.seen.size(), 4U);
  EXPECT_EQ(statuses(client->sent), Statuses{retry_exceeded});
}

TEST_F(Recovery, TimeoutZeroWaitsForEver) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.path.ack_timeout = 0; });
  to_b.deaf = true;
  client->post({}, {});
  settle();
  EXPECT_FALSE(world.next_due());
  EXPECT_TRUE(client->sent.empty());
}

TEST_F(Recovery, AStalledProcessLosesNoRetry) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.retries = 0; });
  settle();
  client->post(rdma(Operation::write, 0), buffer(0, 8));
  world.run(world.now(), 1);
  ASSERT_EQ(cable.packets(), 1U);
  world.run(world.now() + 10s);
  EXPECT_EQ(statuses(client->sent), Statuses{success});
}

TEST_F(Recovery, APulledCableExceedsTheRetries) {
  cable.unplug();
  client->post({}, {});
  world.run_for(1s);
  EXPECT_EQ(statuses(client->sent), Statuses{retry_exceeded});
}

TEST_F(Recovery, WaitsForAReceiveAsLongAsTheNakSays) {
  client->post(rdma(Operation::write_immediate, 0), buffer(0, 2000));
  world.run_for(12'700us);
  EXPECT_EQ(to_a.seen.size(), 10U);
  EXPECT_EQ(to_a.seen.back().aeth.kind, wire::AckKind::rnr_nak);
  server->post_receive({});
  settle();
  EXPECT_EQ(statuses(client->sent), Statuses{success});
  EXPECT_EQ(b.bytes(0, 2000), a.bytes(0, 2000));
}

TEST_F(Recovery, GivesUpAfterItsRnrRetries) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.path.rnr_retries = 2; });
  client->post({}, {});
  world.run_for(1s);
  EXPECT_EQ(to_b.seen.size(), 3U);
  EXPECT_EQ(statuses(client->sent), Statuses{rnr_retry_exceeded});
  EXPECT_EQ(server->qp->state(), QpState::rts);
}

TEST_F(Recovery, ARegionThatVanishesDuringAReadFailsIt) {
  client->post(rdma(Operation::read, 0), buffer(0, 500'000));
  while (to_a.seen.empty()) ASSERT_TRUE(world.run(world.now(), 1));
  b.regions.clear();
  settle();
  EXPECT_EQ(statuses(client->sent), Statuses{remote_access});
}

TEST_F(Recovery, AResponseOfTheWrongSizeIsBad) {
  to_b.deaf = true;
  client->post(rdma(Operation::read, 0), buffer(0, 8));
  settle();
  to_a.receive(build_packet(forged(*server, lid_b, read_response_only), b.bytes(0, 12)));
  EXPECT_EQ(statuses(client->sent), Statuses{bad_response});
}

TEST_F(Recovery, IgnoresStrangersAndStaleNumbers) {
  server->post_receive(buffer(0, 8));
  const wire::Headers genuine = forged(*client, lid_a, send_only);
  std::vector<wire::Headers> wrong(5, genuine);
  wrong[0].lrh.slid = lid_a + 1;
  wrong[1].lrh.dlid = lid_b + 1;
  wrong[2].bth.destination_qpn ^= 0x800000;
  wrong[3].bth.pkey = 0x8001;
  wrong[4].bth.transport = wire::Transport::uc;
  for (const auto& headers : wrong) to_b.receive(build_packet(headers, {}));
  EXPECT_TRUE(server->received.empty());
  to_b.receive(build_packet(genuine, {}));
  EXPECT_EQ(server->received.size(), 1U);
}

TEST_F(Recovery, RefusesPacketsThatDoNotFormAMessage) {
  for (const auto& [kind, size] : {std::pair{send_middle, 1024U},
                                   {send_first, 1020U},
                                   {send_only, 1028U},
                                   {write_only, 12U},
                                   {write_first, 1024U}}) {
    connect(Service::rc);
    server->post_receive(buffer(0, 4096));
    wire::Headers headers = forged(*client, lid_a, kind);
    headers.reth = {0, good_key, 8};
    to_b.receive(build_packet(headers, a.bytes(0, size)));
    settle();
    EXPECT_EQ(server->events, Events{QpEvent::invalid_request});
  }
}

TEST_F(Recovery, RandomPacketsStayInsideTheRegionTheyWereGiven) {
  b.regions = {{1, {.start = 4096, .length = 4096}}};
  const std::vector<u8> before = b.memory;
  Random random{7};
  for (int round = 0; round < 1500; ++round) {
    connect(round % 2 == 0 ? Service::rc : Service::uc);
    server->post_receive(buffer(4096, 2048, 1));
    server->post(rdma(Operation::read, 0), buffer(4096, 2048, 1));
    to_a.deaf = true;
    for (int count = 0; count < 8; ++count) {
      wire::Headers headers = forged(*client, lid_a, static_cast<PacketKind>(random.below(21)));
      headers.bth.transport = round % 2 == 0 ? wire::Transport::rc : wire::Transport::uc;
      headers.bth.psn = (first_psn + random.below(4) - 1) & 0xffffff;
      const auto size = static_cast<u32>(random.chance(0.5) ? 1024 : random.below(1100));
      headers.reth = {4000 + random.below(4200), 1,
                      random.chance(0.5) ? size : static_cast<u32>(random.below(5000))};
      headers.aeth = {static_cast<wire::AckKind>(random.below(4)), static_cast<u8>(random.below(32))};
      to_b.receive(build_packet(headers, a.bytes(0, wire::traits_of(headers.bth.kind).payload ? size : 0)));
      world.run_for(10us);
    }
    qps.clear();
  }
  EXPECT_NE(b.bytes(4096, 4096), std::vector<u8>(&before[4096], &before[8192]));
  std::copy_n(&before[4096], 4096, &b.memory[4096]);
  EXPECT_TRUE(b.memory == before);
}

struct BadCable : ActiveFabric, testing::WithParamInterface<Impairments> {
  static constexpr u32 rounds = 60, slot = 4096;
  static constexpr u64 sends = 0, writes = 250'000, reads = 500'000, sums = 750'000;

  /// True if the PSN does not move forward.
  static bool repeats(const wire::Headers& earlier, const wire::Headers& later) {
    return ((earlier.bth.psn - later.bth.psn) & 0xffffff) < 0x800000;
  }

  static u32 size_in(u32 round) { return round * 997 % slot; }
};

TEST_P(BadCable, RcDeliversEverythingOnceAndInOrder) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.mtu = 256; });
  cable.impair(GetParam());
  store<u64>(&b.memory[sums], 0);
  SendRequest add = rdma(Operation::fetch_add, sums);
  add.swap_or_add = 1;
  for (u32 round = 0; round < rounds; ++round) {
    const u64 at = u64{round} * slot;
    server->post_receive(buffer(sends + at, slot));
    client->post({}, buffer(sends + at, size_in(round)));
    client->post(rdma(Operation::read, reads + at), buffer(reads + at, size_in(round)));
    client->post(add, buffer(sums + 8 * round, 8));
    client->post(rdma(Operation::write, writes + at), buffer(writes + at, size_in(round)));
  }
  server->post_receive(buffer(0, slot));
  world.run_for(60s);

  EXPECT_TRUE(std::adjacent_find(to_b.seen.begin(), to_b.seen.end(), repeats) != to_b.seen.end())
      << "the cable did no harm";
  ASSERT_EQ(statuses(client->sent), Statuses(4 * rounds, success));
  ASSERT_EQ(statuses(server->received), Statuses(rounds, success));
  EXPECT_EQ(load<u64>(&b.memory[sums]), rounds);
  for (u32 round = 0; round < rounds; ++round) {
    EXPECT_EQ(server->received[round].byte_count, size_in(round));
    EXPECT_EQ(load<u64>(&a.memory[sums + 8 * round]), round);
    for (const u64 area : {sends, writes, reads}) {
      const u64 at = area + u64{round} * slot;
      EXPECT_TRUE(a.bytes(at, size_in(round)) == b.bytes(at, size_in(round))) << at;
    }
  }
  EXPECT_FALSE(world.next_due());
}

TEST_P(BadCable, UcAndUdNeverDeliverADamagedMessage) {
  cable.impair(GetParam());
  for (const auto& [service, size, skip] : {std::tuple{Service::uc, 3000U, 0U}, {Service::ud, 1000U, 40U}}) {
    connect(service);
    SendRequest request = datagram_to(lid_b, server->qpn);
    request.operation = Operation::send_immediate;
    for (u32 round = 0; round < rounds; ++round) {
      server->post_receive(buffer(u64{round} * slot, slot));
      request.immediate = round;
      client->post(request, buffer(u64{round} * slot, size));
    }
    world.run_for(1s);
    EXPECT_GT(server->received.size(), rounds / 8);
    for (const Completion& completion : server->received) {
      ASSERT_EQ(completion.byte_count, size + skip);
      EXPECT_TRUE(b.bytes(completion.tag * slot + skip, size) ==
                  a.bytes(u64{completion.immediate} * slot, size));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, BadCable,
                         testing::Values(Impairments{.loss = 0.1}, Impairments{.duplication = 0.2},
                                         Impairments{.reordering = 0.2}, Impairments{.corruption = 0.1},
                                         Impairments{0.05, 0.05, 0.05, 0.05}));

}  // namespace
}  // namespace barehca::model::transport
