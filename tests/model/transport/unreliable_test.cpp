// UC, UD and multicast.
#include "lib/model/transport/rules.hpp"
#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

using enum Status;

struct Uc : ActiveFabric {
  Uc() { connect(Service::uc); }
};

struct Ud : ActiveFabric {
  Ud() { connect(Service::ud); }

  [[nodiscard]] SendRequest to_server() const { return datagram_to(lid_b, server->qpn); }

  /// Whether one more datagram reaches the server.
  bool arrives(const SendRequest& request, u32 size = 8) {
    const std::size_t before = server->received.size();
    server->post_receive(buffer(0, 4096));
    client->post(request, buffer(0, size));
    settle();
    return server->received.size() > before;
  }

  u16 violations(u32 offset) { return load_be<u16>(&smp(b, get, port_info_id)[mad_data + offset]); }
};

wire::Gid gid_of(u64 guid) {
  wire::Gid gid{0xfe, 0x80};
  store_be<u64>(&gid[8], guid);
  return gid;
}

TEST_F(Uc, SendsAndWritesWithNoAcks) {
  server->post_receive(buffer(0, 4096));
  client->post({}, buffer(0, 3000));
  client->post(rdma(Operation::write, 8192), buffer(8192, 3000));
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
  EXPECT_EQ(server->received.at(0).wire_opcode, 0x22);
  EXPECT_EQ(b.bytes(0, 3000), a.bytes(0, 3000));
  EXPECT_EQ(b.bytes(8192, 3000), a.bytes(8192, 3000));
  EXPECT_TRUE(to_a.seen.empty());
}

TEST_F(Uc, ALostPacketLosesItsMessageAndTheReceiveIsReused) {
  to_b.lose = {1};
  server->post_receive(buffer(0, 4096));
  client->post({}, buffer(0, 3000));
  client->post({}, buffer(5000, 2000));
  settle();
  ASSERT_EQ(server->received.size(), 1U);
  EXPECT_EQ(b.bytes(0, server->received[0].byte_count), a.bytes(5000, 2000));
}

TEST_F(Uc, ABadKeyOrNoReceiveIsSilent) {
  const std::vector<u8> before = b.memory;
  client->post(rdma(Operation::write, 0, 99), buffer(0, 3000));
  client->post({}, buffer(0, 8));
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{success, success}));
  EXPECT_EQ(server->qp->state(), QpState::rts);
  EXPECT_TRUE(b.memory == before);
}

TEST_F(Uc, ASendErrorStopsOnlyTheSendQueueUntilItIsResumed) {
  client->post_receive(buffer(0, 8));
  client->post(rdma(Operation::read, 0), buffer(0, 8));
  settle();
  client->post({}, {});
  server->post({}, {});
  settle();
  EXPECT_EQ(client->qp->state(), QpState::sqe);
  EXPECT_EQ(statuses(client->received), Statuses{success});

  client->modify(QpState::rts);
  client->post({}, {});
  settle();
  EXPECT_EQ(statuses(client->sent), (Statuses{local_qp_operation, flushed, success}));
}

TEST_F(Ud, LeavesJunkWhereThereIsNoGrh) {
  const std::vector<u8> before = b.bytes(0, 40);
  SendRequest request = to_server();
  request.path.service_level = 5;
  ASSERT_TRUE(arrives(request, 101));
  const Completion& completion = server->received[0];
  EXPECT_EQ(completion.byte_count, 141U);
  EXPECT_EQ(completion.source_qpn, client->qpn);
  EXPECT_EQ(completion.source_lid, lid_a);
  EXPECT_EQ(completion.service_level, 5);
  EXPECT_FALSE(completion.has_grh);
  EXPECT_NE(b.bytes(0, 40), before);
  EXPECT_EQ(b.bytes(40, 101), a.bytes(0, 101));
}

TEST_F(Ud, DeliversAGrhThatNamesThePort) {
  SendRequest request = to_server();
  request.path.has_grh = true;
  request.path.dgid = gid_of(guid_b + 2);
  EXPECT_FALSE(arrives(request));
  request.path.dgid = gid_of(guid_b + 1);
  ASSERT_TRUE(arrives(request));
  EXPECT_TRUE(server->received[0].has_grh);
  EXPECT_EQ(load<wire::Gid>(&b.memory[8]), gid_of(guid_a + 1));
}

TEST_F(Ud, PathBitsSelectWithinTheLmc) {
  for (FakeCard* card : {&a, &b}) edit_port(*card, 1, [](u8* info) { info[34] = 2; });
  SendRequest request = datagram_to(lid_b + 3, server->qpn);
  request.path.source_path_bits = 1;
  ASSERT_TRUE(arrives(request));
  EXPECT_EQ(server->received[0].destination_path_bits, 3);
  EXPECT_EQ(server->received[0].source_lid, lid_a + 1);
}

TEST_F(Ud, CountsWrongQKeys) {
  SendRequest request = to_server();
  request.qkey = 1;
  EXPECT_FALSE(arrives(request));
  EXPECT_EQ(violations(48), 1);
  b.engine.reset_qkey_violations(1);
  EXPECT_EQ(violations(48), 0);
}

TEST_F(Ud, TwoLimitedMembersCannotTalk) {
  smp(a, set, 0x16, 0, {0x7f, 0xff});
  EXPECT_TRUE(arrives(to_server()));
  smp(b, set, 0x16, 0, {0x7f, 0xff});
  EXPECT_FALSE(arrives(to_server()));
  EXPECT_EQ(violations(46), 1);
}

TEST_F(Ud, Bit31MeansTheQpsOwnQKeyAndChangingItWarns) {
  SendRequest request = to_server();
  request.qkey = 0x80000000;
  EXPECT_TRUE(arrives(request));
  EXPECT_TRUE(arrives(to_server()));
  expect_report(transport_rules.qkey_change);
}

TEST_F(Ud, ServiceLevelsMapToLanes) {
  smp(a, set, 0x17, 0, {0x2f});
  SendRequest request = to_server();
  EXPECT_TRUE(arrives(request));
  EXPECT_EQ(to_b.seen.back().lrh.virtual_lane, 2);
  request.path.service_level = 1;
  EXPECT_FALSE(arrives(request));
}

TEST_F(Ud, LengthErrorsOnBothSides) {
  server->post_receive(buffer(0, 256));
  client->post(to_server(), buffer(0, 256));
  client->post(to_server(), buffer(0, 1025));
  settle();
  EXPECT_EQ(statuses(server->received), Statuses{local_length});
  EXPECT_EQ(statuses(client->sent), (Statuses{success, local_length}));
}

TEST_F(Ud, APacketOverTheNeighbourMtuIsDropped) {
  edit_port(a, 1, [](u8* info) { info[36] = 0x20; });
  EXPECT_TRUE(arrives(to_server(), 512));
  EXPECT_FALSE(arrives(to_server(), 513));
  expect_report(transport_rules.port_mtu);
}

TEST_F(Ud, IndicesMustExist) {
  SendRequest request = to_server();
  request.path.has_grh = true;
  request.path.gid_index = 32;
  EXPECT_FALSE(arrives(request));
  expect_report(transport_rules.path_index);
  make_qp(a, Service::ud, {.path = {.pkey_index = 64}});
  expect_report(transport_rules.path_index);
  make_qp(a, Service::ud, {.path = {.port = 3}});
  expect_report(transport_rules.path_index);
}

TEST_F(Ud, MulticastReachesMembersOnBothCardsAndNoOthers) {
  const wire::Gid group{0xff, 0x12, 0x40, 0x1b};
  FakeQp& outsider = make_qp(b, Service::ud, attributes_to(0));
  outsider.start(0, 0);
  outsider.post_receive(buffer(0, 4096));
  client->post_receive(buffer(8192, 4096));
  a.groups.emplace(group, client->qpn);
  b.groups.emplace(group, server->qpn);
  SendRequest request = datagram_to(0xc001, wire::multicast_qpn);
  request.path.has_grh = true;
  request.path.dgid = group;
  EXPECT_TRUE(arrives(request));
  EXPECT_EQ(a.bytes(8192, 48), b.bytes(0, 48));
  EXPECT_TRUE(outsider.received.empty());
}

}  // namespace
}  // namespace barehca::model::transport
