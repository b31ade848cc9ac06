// Packets that are malformed, that are not the peer's, or that are too many.
#include "lib/model/core/random.hpp"
#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

TEST_F(ScriptedPeer, HasEachMalformedPacketDroppedAndCounted) {
  const Listener by_port = server.manager.listen({.address = socket(":80")});
  const auto by_address = [&] { return request_packet().set(req::service, by_port.service_id()); };
  const std::vector<std::pair<const char*, Packet>> malformed{
      {"class version", request_packet().set(class_version, 1)},
      {"method", request_packet().set(method, 5)},
      {"attribute", request_packet().set(attribute, 0x0f)},
      {"request from QP1", request_packet().set(req::qpn, 1)},
      {"request from the multicast QP", request_packet().set(req::qpn, 0xffffff)},
      {"MTU 0", request_packet().set(req::mtu, 0)},
      {"MTU 8192", request_packet().set(req::mtu, 6)},
      {"LID 0", request_packet().set(req::local_lid, 0)},
      {"multicast LID", request_packet().set(req::remote_lid, 0xc000)},
      {"IP header's version", by_address().set(req::ip_version, 4).set(req::ip_header_version, 0x10)},
      {"IP version", by_address().set(req::ip_version, 5)},
      {"reply from QP0", Packet::of(Message::rep)},
      {"receipt's subject", Packet::of(Message::mra).set(mra::subject, 3)},
      {"rejection's subject", Packet::of(Message::rej).set(rej::subject, 3)},
      {"rejection's length", Packet::of(Message::rej).set(rej::detail_length, 73)},
      {"service at QP0", Packet::of(Message::sidr_rep)},
      {"lookup reply's length",
       Packet::of(Message::sidr_rep).set(sidr_rep::qpn, 9).set(sidr_rep::detail_length, 73)},
  };
  const u64 dropped_before = dropped_by(server.device);
  u64 sent = 0;
  for (const auto& [what, packet] : malformed) {
    tell(packet);
    ++sent;
    ASSERT_EQ(server.counters().malformed, sent) << what;
    ASSERT_EQ(dropped_by(server.device), dropped_before + sent) << what;
  }
  EXPECT_TRUE(stays_quiet());
  EXPECT_TRUE(heard.empty());
  EXPECT_EQ(server.counters().open + server.counters().remembered, 0);

  tell(by_address().set(req::ip_version, 4));
  EXPECT_EQ(server.expect(request).listener, by_port.id());
}

TEST_F(ScriptedPeer, IsToldWhyThePortCannotServeItsRequest) {
  const std::vector<std::pair<Packet, u64>> reasons{
      {request_packet().set(req::service, 1), 8},      {request_packet().set(req::transport, 2), 9},
      {request_packet().set(req::remote_guid, 1), 12}, {request_packet().set(req::pkey, 0x8123), 12},
      {request_packet().set(req::remote_lid, 99), 13}, {request_packet().set(req::mtu, 5), 26},
  };
  for (const auto& [packet, reason] : reasons) {
    tell(packet);
    const Packet refusal = hear(Message::rej);
    EXPECT_EQ(refusal.get(rej::reason), reason);
    EXPECT_EQ(refusal.get(remote_id), packet.get(local_id));
  }
  EXPECT_EQ(server.counters().open + server.counters().remembered, 0);
}

TEST_F(ScriptedPeer, EndsAConnectionOnlyWithItsIdsItsQueuePairAndItsPartition) {
  set_pkeys(server.device, {0xffff, 0x8123});
  set_pkeys(client.device, {0xffff, 0x8123});
  Side side;
  const Packet accepted = be_accepted(side);
  const Packet goodbye = answer_to(accepted, Message::dreq).set(dreq::remote_qpn, side.qp.number());
  tell(Packet{goodbye}.set(local_id, 2));
  tell(Packet{goodbye}.set(remote_id, accepted.get(local_id) + 1));
  tell(Packet{goodbye}.set(dreq::remote_qpn, 99));
  tell(goodbye, 1);
  tell(answer_to(accepted, Message::rej).set(rej::subject, 2), 1);
  server.send(answer_to(accepted, Message::rej).set(rej::subject, 2), server);  // from another LID
  EXPECT_TRUE(stays_quiet());
  tell(goodbye);
  server.expect(disconnected, Cause::peer);
}

TEST_F(ScriptedPeer, LeavesNothingBehindWithRandomlyDamagedPackets) {
  Side side;
  const Packet accepted = be_accepted(side);
  model::Random random{1};
  for (u32 round = 0; round < 2000; ++round) {
    const auto kind = static_cast<Message>(value_of(Message::req) + random.below(9));
    Packet packet = kind == Message::req ? request_packet(round) : answer_to(accepted, kind);
    for (u64 left = random.below(8); left > 0; --left)
      packet.set({static_cast<int>(random.below(100)), 0, 8}, random.next());
    client.send(packet, server);
    while (auto event = server.manager.next_event(10us)) {
      if (event->request) event->request.accept({.number = Qpn{77}});
    }
  }
  EXPECT_GT(server.counters().malformed, 0);
  EXPECT_GT(server.counters().open, 10);
  side = {};
  EXPECT_TRUE(within(patience, [&] { return server.counters().open + server.counters().remembered == 0; }));
}

class Flood : public ScriptedPeer {
 protected:
  static constexpr std::size_t heap_slack = 65536;

  Flood() {
    client.intercept = [](const Packet&) { return true; };
  }

  /// In bursts that the receiving QP1 has room for.
  void send_requests(
      u32 count, const std::function<void()>& after_each_burst = [] {}) {
    constexpr u32 burst = 100;
    for (u32 left = count; left > 0; left -= burst) {
      for (u32 i = 0; i < burst; ++i, ++sent)
        client.send(packet.set(local_id, sent).set(req::qpn, peer_qpn + sent), server);
      run_for(1ms);
      after_each_burst();
    }
  }

  Packet packet = request_packet();
  u32 sent = 0;
};

TEST_F(Flood, MeetsTheBacklogAndAnHonestClientIsServedAfterwards) {
  send_requests(1000);
  const std::size_t heap_before = heap_in_use();
  send_requests(9000);
  EXPECT_LT(heap_in_use(), heap_before + heap_slack);
  EXPECT_EQ(server.counters().open, 128);
  EXPECT_EQ(server.counters().backlog_drops, sent - 128);
  EXPECT_EQ(dropped_by(server.device), sent - 128);
  EXPECT_EQ(server.counters().remembered, 0);

  client.intercept = nullptr;
  Sides sides{ask()};
  run_for(10ms);
  for (int waiting = 0; waiting < 128; ++waiting) server.expect(request);
  EXPECT_FALSE(server.manager.next_event());
  sides.server = answer();
  client.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Flood, MeetsTheBacklogThatTheListenerNames) {
  for (const u32 backlog : {1, 4096}) {
    listener = {};
    listener = server.manager.listen({.service_id = service, .backlog = backlog});
    send_requests(backlog / 100 * 100 + 200);
    EXPECT_EQ(server.counters().open, backlog);
  }
}

TEST_F(Flood, ThatTheProgramRefusesIsRememberedOnlySoFar) {
  u32 refused = 0;
  const auto refuse_all = [&] {
    while (server.manager.next_event()) ++refused;
  };
  send_requests(4500, refuse_all);
  const std::size_t heap_before = heap_in_use();
  send_requests(1500, refuse_all);
  EXPECT_LT(heap_in_use(), heap_before + heap_slack);
  EXPECT_EQ(refused, sent);
  EXPECT_EQ(server.counters().open, 0);
  EXPECT_EQ(server.counters().remembered, 4096);
}

}  // namespace
}  // namespace barehca::test
