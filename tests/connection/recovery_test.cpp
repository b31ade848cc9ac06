// Messages that are lost, repeated or late, programs that are slow, and peers that forget.
#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

class EachMessage : public Connections, public testing::WithParamInterface<Message> {
 protected:
  /// Each program must see each event once.
  void live_a_life() {
    Sides sides = establish();
    EXPECT_TRUE(carries_both_ways(sides));
    sides.client.connection.disconnect();
    server.expect(disconnected, Cause::peer);
    server.expect(time_wait_ended, Cause::peer);
    client.expect(disconnected, Cause::local);
    client.expect(time_wait_ended, Cause::local);
  }
};

TEST_P(EachMessage, MayBeLostThreeTimes) {
  u32 lost = 0;
  server.intercept = client.intercept = [&](const Packet& packet) {
    if (packet.kind() != GetParam() || lost == 3) return false;
    ++lost;
    return true;
  };
  live_a_life();
  EXPECT_TRUE(stays_quiet());
  EXPECT_EQ(lost, 3);
  EXPECT_GE(client.counters().retransmissions + server.counters().retransmissions, 3);
}

TEST_P(EachMessage, MayComeTwiceAndOnceMoreWhenAllIsOver) {
  std::function<void()> repeat;
  const auto repeater = [&](const Host& from, const Host& to) {
    return [&](const Packet& packet) {
      if (packet.kind() != GetParam() || repeat) return false;
      repeat = [&, packet] { from.send(packet, to); };
      repeat();
      return false;
    };
  };
  server.intercept = repeater(client, server);
  client.intercept = repeater(server, client);
  live_a_life();
  EXPECT_GE(client.counters().duplicates + server.counters().duplicates, 1);
  repeat();
  EXPECT_TRUE(stays_quiet());
}

INSTANTIATE_TEST_SUITE_P(Connections, EachMessage,
                         testing::Values(Message::req, Message::rep, Message::rtu, Message::dreq,
                                         Message::drep),
                         [](const auto& message) { return testing::PrintToString(value_of(message.param)); });

constexpr ConnectionOptions hasty{.message_timeout = 100ms, .message_retries = 3};

std::function<bool(const Packet&)> losing(Message kind) {
  return [kind](const Packet& packet) { return packet.kind() == kind; };
}

TEST_F(ScriptedPeer, ThatIsSilentGetsEveryRetryAndThenWordThatWeGaveUp) {
  const Connection asking = server.manager.connect({.number = Qpn{77}}, client.target(), hasty);
  const Packet first = hear(Message::req);
  EXPECT_FALSE(server.manager.next_event(390ms));
  EXPECT_EQ(server.manager.next_event(20ms).value().cause, Cause::timed_out);
  for (int retry = 0; retry < 3; ++retry) EXPECT_EQ(hear(Message::req).mad.bytes, first.mad.bytes);
  const Packet goodbye = hear(Message::rej);
  EXPECT_EQ(goodbye.get(rej::reason), 4);
  EXPECT_EQ(goodbye.get(rej::node), value_of(server.device.info().node_guid));
  EXPECT_EQ(server.counters().retransmissions, 3);
}

TEST_F(Connections, EndOnBothSidesIfTheClientsLastWordNeverArrives) {
  server.intercept = losing(Message::rtu);
  const Sides sides{ask(hasty), answer()};
  client.expect(established);
  server.expect(unreachable, Cause::timed_out);
  client.expect(disconnected, Cause::peer);
}

TEST_F(Connections, DataOrADisconnectionStandsInForTheClientsLastWord) {
  server.intercept = losing(Message::rtu);
  Sides told{ask(), answer()};
  client.expect(established);
  told.server.connection.establish();
  server.expect(established);

  Sides brief{ask(), answer()};
  client.expect(established);
  brief.client.connection.disconnect();
  server.expect(established);
  server.expect(disconnected, Cause::peer);
}

TEST_F(Connections, ADisconnectionEndsEvenIfThePeerIsSilent) {
  Sides sides = establish(hasty);
  server.intercept = losing(Message::dreq);
  sides.client.connection.disconnect();
  client.expect(disconnected, Cause::timed_out);
  client.expect(time_wait_ended, Cause::timed_out);
}

TEST_F(Connections, ALostRejectionIsRepeatedWithItsDataAfterTheRequestIsDestroyed) {
  client.intercept = losing(Message::rej);
  const Side asking = ask();
  server.expect(request).request.reject("full");
  run_for(10ms);
  EXPECT_EQ(server.counters().open, 0);
  EXPECT_EQ(server.counters().remembered, 1);
  client.intercept = nullptr;
  EXPECT_EQ(client.expect(rejected, Cause::peer).private_data, padded("full", 148));
  EXPECT_TRUE(within(patience, [&] { return server.counters().remembered == 0; }));
  EXPECT_TRUE(stays_quiet());
}

TEST_F(Connections, ALostAnswerToALookupIsRepeatedWithoutAskingTheProgramAgain) {
  const Listener lookups = server.manager.listen({.service_id = 53, .transport = Transport::ud});
  client.intercept = losing(Message::sidr_rep);
  Connection lookup =
      client.manager.connect({.transport = Transport::ud}, {.gid = server.target().gid, .service_id = 53});
  server.expect(request).request.accept({.transport = Transport::ud, .number = Qpn{77}, .qkey = 5});
  EXPECT_TRUE(stays_quiet());
  client.intercept = nullptr;
  lookup.wait_established(patience);
  EXPECT_EQ(lookup.info().peer_qpn, Qpn{77});
}

TEST_F(Connections, EitherProgramMayThinkForFarLongerThanThePeerRetries) {
  Sides sides{ask(hasty)};
  run_for(30s);
  sides.server = answer();
  run_for(30s);
  client.expect(established);
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(Connections, ARequestThatNobodyAnswersEndsAfterSixtyNineSeconds) {
  const Side asking = ask();
  const Connection pending = server.expect(request).request;
  EXPECT_FALSE(server.manager.next_event(68s));
  EXPECT_EQ(server.manager.next_event(1s).value().cause, Cause::timed_out);
  client.expect(rejected, Cause::peer);
}

TEST_F(ScriptedPeer, IsAskedForPatienceWhenItRepeatsARequest) {
  tell(request_packet(9));
  tell(request_packet(9));
  const Packet receipt = hear(Message::mra);
  EXPECT_EQ(receipt.get(remote_id), 9);
  EXPECT_EQ(receipt.get(mra::subject), 0);
  EXPECT_EQ(receipt.get(mra::service_timeout), 24);
  EXPECT_EQ(server.counters().open, 1);
}

TEST_F(ScriptedPeer, CannotKeepUsWaitingForEver) {
  const Connection asking = server.manager.connect({.number = Qpn{77}}, client.target(), hasty);
  const Packet stall = answer_to(hear(Message::req), Message::mra).set(mra::service_timeout, 31);
  for (int round = 0; round < 6; ++round) {
    tell(stall);
    EXPECT_FALSE(server.manager.next_event(10s));
  }
  tell(stall);
  EXPECT_EQ(server.manager.next_event(15s).value().cause, Cause::timed_out);
}

TEST_F(ScriptedPeer, ThatOffersAQueuePairAgainEndsItsOldConnectionAndSucceedsAtTheRetry) {
  Side old;
  be_accepted(old);
  const Packet anew = request_packet(2).set(req::qpn, peer_qpn);
  tell(anew);
  EXPECT_EQ(server.expect(disconnected, Cause::stale).connection, old.connection.id());
  EXPECT_EQ(hear(Message::dreq).get(dreq::remote_qpn), peer_qpn);
  EXPECT_EQ(hear(Message::rej).get(rej::reason), 10);
  tell(anew);
  EXPECT_EQ(server.expect(request).request.info().peer_qpn, Qpn{peer_qpn});
}

TEST_F(Connections, AQueuePairConnectsAgainThoughItsDisconnectionNeverArrived) {
  Sides sides = establish(hasty);
  server.intercept = losing(Message::dreq);
  sides.client.connection = {};
  sides.client.qp.modify({.state = QpState::reset});
  sides.client.connection = client.manager.connect(sides.client.qp, server.target());
  server.expect(disconnected, Cause::stale);
  sides.server = {};
  sides.server = answer();
  client.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
}

TEST_F(ScriptedPeer, IsToldOfConnectionsThatWeDoNotHave) {
  tell(Packet::of(Message::dreq).set(local_id, 5).set(remote_id, 6).set(transaction, 7));
  const Packet confirmed = hear(Message::drep);
  EXPECT_EQ(confirmed.get(local_id), 6);
  EXPECT_EQ(confirmed.get(remote_id), 5);
  EXPECT_EQ(confirmed.get(transaction), 7);
  tell(reply_to(confirmed));
  EXPECT_EQ(hear(Message::rej).get(rej::reason), 6);
}

}  // namespace
}  // namespace barehca::test
