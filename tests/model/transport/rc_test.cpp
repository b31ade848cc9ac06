// Reliable connections on a perfect cable.
#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

using enum Status;
using enum PacketKind;

struct Rc : ActiveFabric {
  Rc() { connect(Service::rc); }

  /// On a new connection, one request must end so on both sides, with the server's memory untouched.
  void expect_refusal(const SendRequest& request, u32 length, Status status, QpEvent event,
                      const std::function<void(QpAttributes&)>& adjust = {}) {
    connect(Service::rc, adjust);
    const std::vector<u8> before = b.memory;
    client->post(request, buffer(0, length));
    client->post({}, {});
    settle();
    EXPECT_EQ(statuses(client->sent), (Statuses{status, flushed}));
    EXPECT_EQ(server->events, Events{event});
    EXPECT_EQ(server->qp->state(), QpState::error);
    EXPECT_TRUE(b.memory == before);
  }
};

TEST_F(Rc, EveryOperationCarriesEverySize) {
  for (const u32 size : {0U, 1U, 3U, 1023U, 1024U, 1025U, 2048U, 300'001U}) {
    SCOPED_TRACE(size);
    world.random().fill(a.memory);
    const std::vector<u8> original = a.bytes(5, size);
    const u8 after_end = b.memory[7 + size];
    server->post_receive(buffer(7, size + 10));
    client->post({}, buffer(5, size));
    client->post(rdma(Operation::write, 500'003), buffer(5, size));
    client->post(rdma(Operation::read, 500'003), buffer(600'001, size));
    settle();
    EXPECT_EQ(server->received.back().byte_count, size);
    EXPECT_EQ(b.memory[7 + size], after_end);
    EXPECT_TRUE(b.bytes(7, size) == original && b.bytes(500'003, size) == original);
    EXPECT_TRUE(a.bytes(600'001, size) == original);
  }
  EXPECT_EQ(statuses(client->sent), Statuses(24, success));
  EXPECT_FALSE(world.next_due()) << "an idle connection keeps no timer";
}

TEST_F(Rc, GathersAndScattersAcrossSegments) {
  const std::array<u8, 3> text{'a', 'b', 'c'};
  SegmentList from = buffer(100, 1500);
  from.add_inline(text);
  from.add(9000, 700, good_key);
  SegmentList into = buffer(0, 1);
  into.add(5000, 2500, good_key);
  server->post_receive(into);
  client->post({}, from);
  settle();
  EXPECT_EQ(b.memory[0], a.memory[100]);
  EXPECT_EQ(b.bytes(5000, 1499), a.bytes(101, 1499));
  EXPECT_EQ(b.bytes(6499, 3), (std::vector<u8>{'a', 'b', 'c'}));
  EXPECT_EQ(b.bytes(6502, 700), a.bytes(9000, 700));
}

TEST_F(Rc, SegmentsWithImmediateAndSolicitedOnTheLastPacket) {
  server->post_receive(buffer(0, 4096));
  client->post({.operation = Operation::send_immediate, .solicited = true, .immediate = 0xfeed},
               buffer(0, 2500));
  settle();
  ASSERT_EQ(to_b.kinds(), (Kinds{send_first, send_middle, send_last_immediate}));
  EXPECT_EQ(to_b.seen[0].bth.psn, 0xfffffeU);
  EXPECT_EQ(to_b.seen[2].bth.psn, 0U);
  EXPECT_FALSE(to_b.seen[1].bth.solicited || to_b.seen[1].bth.ack_request);
  const Completion& completion = server->received.at(0);
  EXPECT_TRUE(completion.solicited && completion.has_immediate);
  EXPECT_EQ(completion.immediate, 0xfeedU);
  EXPECT_EQ(completion.wire_opcode, 3);
  EXPECT_EQ(client->qp->attributes().send_psn, 1U);
  EXPECT_EQ(server->qp->attributes().receive_psn, 1U);
}

TEST_F(Rc, WriteWithImmediateConsumesAReceiveButNotItsBuffer) {
  server->post_receive({});
  SendRequest request = rdma(Operation::write_immediate, 64);
  request.immediate = 9;
  client->post(request, buffer(0, 3000));
  settle();
  EXPECT_EQ(server->received.at(0).byte_count, 3000U);
  EXPECT_EQ(server->received.at(0).immediate, 9U);
  EXPECT_EQ(b.bytes(64, 3000), a.bytes(0, 3000));
}

TEST_F(Rc, OneAckCoversABurstAndUnsignalledRequestsAreRetired) {
  for (int i = 0; i < 10; ++i) client->post(rdma(Operation::write, 0), buffer(0, 8), i < 9);
  settle();
  ASSERT_EQ(to_a.kinds(), Kinds{acknowledge});
  EXPECT_EQ(to_a.seen[0].aeth.msn, 10U);
  ASSERT_EQ(client->sent.size(), 10U);
  EXPECT_FALSE(client->sent[8].signalled);
  EXPECT_TRUE(client->sent[9].signalled);
}

TEST_F(Rc, AsksForAnAckAtTheInterval) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.ack_interval = 2; });
  client->post(rdma(Operation::write, 0), buffer(0, 5 * 1024));
  settle();
  std::vector<bool> asked;
  asked.reserve(to_b.seen.size());
  for (const auto& packet : to_b.seen) asked.push_back(packet.bth.ack_request);
  EXPECT_EQ(asked, (std::vector{false, true, false, true, true}));
}

TEST_F(Rc, AtomicsReturnWhatTheyFound) {
  store<u64>(&b.memory[64], 40);
  SendRequest add = rdma(Operation::fetch_add, 64), miss = rdma(Operation::compare_swap, 64), hit = miss;
  add.swap_or_add = 2;
  miss.compare = 40;
  hit.compare = 42;
  hit.swap_or_add = 0x0102030405060708;
  client->post(add, buffer(0, 8));
  client->post(miss, buffer(8, 8));
  client->post(hit, buffer(16, 8));
  settle();
  EXPECT_EQ((load<std::array<u64, 3>>(a.memory.data())), (std::array<u64, 3>{40, 42, 42}));
  EXPECT_EQ(load<u64>(&b.memory[64]), 0x0102030405060708U);
}

TEST_F(Rc, FenceWaitsForAnEarlierRead) {
  SendRequest write_back = rdma(Operation::write, 50'000);
  write_back.fence = true;
  client->post(rdma(Operation::read, 0), buffer(0, 4000));
  client->post(write_back, buffer(0, 4000));
  settle();
  EXPECT_EQ(b.bytes(50'000, 4000), b.bytes(0, 4000));
}

TEST_F(Rc, KeepsToItsReadDepthAndFlightLimit) {
  to_a.deaf = true;
  for (int i = 0; i < 9; ++i) client->post(rdma(Operation::read, 0), buffer(0, 8));
  settle();
  EXPECT_EQ(to_b.kinds(), Kinds(4, read_request));

  to_b.seen.clear();
  connect(Service::rc, [](QpAttributes& attributes) { attributes.messages_in_flight = 1; });
  for (int i = 0; i < 9; ++i) client->post(rdma(Operation::write, 0), buffer(0, 8));
  settle();
  EXPECT_EQ(to_b.kinds(), Kinds{write_only});

  to_a.deaf = false;
  world.run_for(1s);
  EXPECT_EQ(statuses(qps[0].sent), Statuses(9, success));
  EXPECT_EQ(statuses(client->sent), Statuses(9, success));
}

TEST_F(Rc, RefusesReadsBeyondTheRespondersDepth) {
  connect(Service::rc, [](QpAttributes& attributes) { attributes.responder_depth = 2; });
  for (int i = 0; i < 4; ++i) client->post(rdma(Operation::read, 0), buffer(0, 8));
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success, remote_invalid_request, flushed}));
}

TEST_F(Rc, APeerReachesOnlyWhatItWasGiven) {
  b.regions[1] = {.start = 4096, .length = 4096};
  b.regions[2] = {.pd = test_pd + 1, .length = 4096};
  b.regions[3] = {.length = 4096, .rights = {Right::local_read, Right::local_write}};
  for (const Operation operation : {Operation::write, Operation::read, Operation::fetch_add}) {
    for (const u32 key : {2U, 3U, 4U})
      expect_refusal(rdma(operation, 0, key), 8, remote_access, QpEvent::access_error);
    expect_refusal(rdma(operation, ~u64{7}, 1), 8, remote_access, QpEvent::access_error);
  }
  expect_refusal(rdma(Operation::write, 4097, 1), 4096, remote_access, QpEvent::access_error);
  expect_refusal(rdma(Operation::read, 4097, 1), 4096, remote_access, QpEvent::access_error);
}

TEST_F(Rc, RefusesWhatTheResponderHasNotEnabled) {
  const auto closed = [](QpAttributes& attributes) {
    attributes.allow_write = attributes.allow_read = attributes.allow_atomic = false;
  };
  for (const Operation operation : {Operation::write, Operation::read, Operation::compare_swap}) {
    expect_refusal(rdma(operation, 0), 8, remote_invalid_request, QpEvent::invalid_request, closed);
  }
  expect_refusal(rdma(Operation::fetch_add, 4), 8, remote_invalid_request, QpEvent::invalid_request);
}

TEST_F(Rc, EmptyRdmaNeedsNoKey) {
  client->post(rdma(Operation::write, 0, 0), {});
  client->post(rdma(Operation::read, 0, 0), {});
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
}

TEST_F(Rc, ABadReceiveFailsBothSides) {
  for (const auto& [receive, here, there] :
       {std::tuple{buffer(0, 1500), local_length, remote_invalid_request},
        std::tuple{buffer(0, 4096, 99), local_protection, remote_operation}}) {
    connect(Service::rc);
    server->post_receive(receive);
    server->post_receive(buffer(0, 4096));
    client->post({}, buffer(0, 1501));
    settle();
    EXPECT_EQ(statuses(server->received), (Statuses{here, flushed}));
    EXPECT_EQ(statuses(client->sent), Statuses{there});
  }
}

TEST_F(Rc, LocalErrorsCompleteInTheirTurn) {
  const std::vector<std::tuple<SendRequest, SegmentList, Status>> cases{
      {rdma(Operation::write, 0), buffer(0, 8, 99), local_protection},
      {rdma(Operation::write, 0), buffer(FakeHost::memory_size - 2000, 2001), local_protection},
      {rdma(Operation::read, 0), buffer(0, 8, 99), local_protection},
      {rdma(Operation::write, 0), buffer(0, 4097), local_length},
      {rdma(Operation::fetch_add, 0), buffer(0, 8), local_qp_operation},
      {{.fault = bind_error}, {}, bind_error},
  };
  for (const auto& [request, data, status] : cases) {
    connect(Service::rc, [](QpAttributes& attributes) {
      attributes.max_message = 4096;
      attributes.may_atomic = false;
    });
    client->post(rdma(Operation::read, 0), buffer(0, 3000));
    client->post({.operation = Operation::nop}, {});
    client->post(request, data, true);
    client->post({}, {}, true);
    settle();
    ASSERT_EQ(statuses(client->sent), (Statuses{success, success, status, flushed}));
    EXPECT_TRUE(client->sent[2].signalled && client->sent[3].signalled);
  }
}

TEST_F(Rc, LoopsBackWithinAPort) {
  FakeQp& first = make_qp(a, Service::rc, attributes_to(lid_a));
  FakeQp& second = make_qp(a, Service::rc, attributes_to(lid_a));
  first.start(second.qpn, 1);
  second.start(first.qpn, 1);
  first.post(rdma(Operation::write, 500'000), buffer(0, 400'000));
  settle();
  EXPECT_EQ(statuses(first.sent), Statuses{success});
  EXPECT_TRUE(a.bytes(500'000, 400'000) == a.bytes(0, 400'000));
  EXPECT_EQ(cable.packets(), 0U);
}

TEST_F(Rc, CarriesTwoGibibytesAndNoMore) {
  constexpr u32 largest = 1U << 31;
  a.regions[good_key].length = u64{1} << 40;
  QpAttributes attributes = attributes_to(lid_a);
  attributes.mtu = 2048;
  FakeQp& qp = make_qp(a, Service::rc, attributes);
  qp.start(qp.qpn, 0);
  qp.post(rdma(Operation::write, 0), buffer(0, largest));
  qp.post(rdma(Operation::write, 0), buffer(0, largest + 1));
  settle();
  EXPECT_EQ(statuses(qp.sent), (Statuses{success, local_length}));
  EXPECT_EQ(qp.qp->attributes().receive_psn, largest / 2048);
}

TEST_F(Rc, ManyQpsShareAPortFairly) {
  client->post(rdma(Operation::write, 0), buffer(0, 1'000'000));
  connect(Service::rc);
  client->post(rdma(Operation::write, 0), buffer(0, 8));
  while (client->sent.empty()) ASSERT_TRUE(world.run(world.now(), 1));
  EXPECT_TRUE(qps[0].sent.empty());
}

}  // namespace
}  // namespace barehca::model::transport
