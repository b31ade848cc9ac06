// How many reads and atomics each side may have in flight.
#include <numeric>

#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

/// A side's initiator depth, and its responder resources.
using Depths = std::pair<u32, u32>;

Depths depths_in(const ConnectionEvent& event) { return {event.initiator_depth, event.responder_resources}; }

/// As the card has them.
Depths depths_in(QueuePair& qp) {
  const QpAttributes attributes = qp.query().attributes.value();
  return {attributes.initiator_depth, attributes.responder_depth};
}

/// Posts them in one burst, each of several packets so that they are all in flight together. Returns how many
/// bring the right bytes.
u32 reads_that_succeed(u32 count, Host& reader, QueuePair& qp, Host& peer) {
  constexpr u32 words = 1024, bytes = words * sizeof(u64);
  std::ranges::fill(reader.memory, 0);
  std::iota(peer.memory.begin(), peer.memory.end(), 1);
  std::vector<Read> reads(count);
  for (u64 i = 0; i < count; ++i)
    reads[i] = {
        .id = i, .into = reader.region.slice(i * bytes, bytes), .from = peer.region.remote(i * bytes)};
  check(qp.post(reads));
  u32 good = 0;
  for (u32 i = 0; i < count; ++i) {
    const Completion done = reader.cq.wait(patience);
    const u64 first = done.id * words;
    good += done.ok() && std::memcmp(&reader.memory[first], &peer.memory[first], bytes) == 0;
  }
  return good;
}

class DefaultDepths : public Connections, public testing::WithParamInterface<std::string> {
 protected:
  DefaultDepths() : Connections{{.model = GetParam()}} {}
};

TEST_P(DefaultDepths, AreSixteenEachWayAndNoneOfSixteenReadsIsRefused) {
  Sides sides = establish();
  EXPECT_EQ(depths_in(sides.client.qp), Depths(16, 16));
  EXPECT_EQ(depths_in(sides.server.qp), Depths(16, 16));
  EXPECT_EQ(reads_that_succeed(16, client, sides.client.qp, server), 16);
  EXPECT_EQ(reads_that_succeed(16, server, sides.server.qp, client), 16);
}

// This shows that the test above can fail.
TEST_P(DefaultDepths, OverrunAQueuePairThatIsProgrammedWithLess) {
  Sides sides{ask(), {server.make_qp(), server.expect(request).request}};
  QpChange to_receive = sides.server.connection.step_to(QpState::ready_to_receive);
  EXPECT_EQ(std::exchange(to_receive.responder_depth, 8), 16);
  sides.server.qp.modify(to_receive);
  sides.server.connection.accept({.number = sides.server.qp.number()});
  client.expect(established);
  EXPECT_LT(reads_that_succeed(16, client, sides.client.qp, server), 16);
}

INSTANTIATE_TEST_SUITE_P(Connections, DefaultDepths, testing::ValuesIn(list_models()),
                         [](const auto& card) { return card.param; });

struct Bargain {
  const char* name;
  Depths responder_limits;  ///< The client's and the server's. Every card's initiator limit is 128.
  ConnectionOptions asked;
  ConnectionOptions answered;
  Depths in_request;  ///< This and the next are the server's.
  Depths agreed;
};

void PrintTo(const Bargain& bargain, std::ostream* out) { *out << bargain.name; }

ConnectionOptions naming(std::optional<u32> initiator_depth, std::optional<u32> responder_resources) {
  return {.initiator_depth = initiator_depth, .responder_resources = responder_resources};
}

const std::vector<Bargain> bargains{
    {"NoneNamedAndTheServerIsDeeper", {4, 64}, {}, {}, {4, 64}, {4, 64}},
    {"NoneNamedAndTheClientIsDeeper", {32, 1}, {}, {}, {32, 1}, {32, 1}},
    {"TheClientNamesZeros", {16, 16}, naming(0, 0), {}, {0, 0}, {0, 0}},
    {"TheClientWillNotRead", {16, 16}, naming(0, {}), {}, {16, 0}, {16, 0}},
    {"TheClientWillNotBeRead", {16, 16}, naming({}, 0), {}, {0, 16}, {0, 16}},
    {"TheClientNamesOneAndEight", {16, 16}, naming(1, 8), {}, {8, 1}, {8, 1}},
    {"TheServerWillNotRead", {16, 16}, {}, naming(0, {}), {16, 16}, {0, 16}},
    {"TheServerWillNotBeRead", {16, 16}, {}, naming({}, 0), {16, 16}, {16, 0}},
    {"TheServerNamesOneAndEight", {16, 16}, {}, naming(1, 8), {16, 16}, {1, 8}},
    {"TheServerNamesMoreThanTheClientAllows", {16, 16}, naming(2, 4), naming(128, 16), {4, 2}, {4, 2}},
    {"TheClientNamesMoreThanTheServerHas", {16, 2}, naming(64, 8), {}, {8, 2}, {8, 2}},
};

class Bargains : public Connections, public testing::WithParamInterface<Bargain> {
 protected:
  Bargains()
      : Connections{{.client_responder_depth = GetParam().responder_limits.first,
                     .server_responder_depth = GetParam().responder_limits.second}} {}
};

TEST_P(Bargains, ReachBothEventsAndBothQueuePairs) {
  const Bargain& bargain = GetParam();
  const auto [server_reads, client_reads] = bargain.agreed;
  Sides sides{ask(bargain.asked), {server.make_qp()}};
  ConnectionEvent asked = server.expect(request);
  EXPECT_EQ(depths_in(asked), bargain.in_request);
  asked.request.accept(sides.server.qp, bargain.answered);
  EXPECT_EQ(depths_in(client.expect(established)), Depths(client_reads, server_reads));
  EXPECT_EQ(depths_in(server.expect(established)), Depths(server_reads, client_reads));
  EXPECT_EQ(depths_in(sides.client.qp), Depths(client_reads, server_reads));
  EXPECT_EQ(depths_in(sides.server.qp), Depths(server_reads, client_reads));

  // Those past the depth wait their turn.
  EXPECT_TRUE(client_reads == 0 || reads_that_succeed(32, client, sides.client.qp, server) == 32);
  EXPECT_TRUE(server_reads == 0 || reads_that_succeed(32, server, sides.server.qp, client) == 32);
  EXPECT_TRUE(carries_both_ways(sides));
}

INSTANTIATE_TEST_SUITE_P(Connections, Bargains, testing::ValuesIn(bargains),
                         [](const auto& bargain) { return bargain.param.name; });

TEST_F(Connections, AgreeOnAnyDepthThoughCardsRoundItUp) {
  Sides sides = establish(naming(3, 5));
  EXPECT_EQ(sides.server.connection.info().responder_resources, 3);
  EXPECT_EQ(depths_in(sides.client.qp), Depths(4, 8));
  EXPECT_EQ(reads_that_succeed(32, client, sides.client.qp, server), 32);
  EXPECT_EQ(reads_that_succeed(32, server, sides.server.qp, client), 32);
}

TEST_F(ScriptedPeer, IsToldEachOfTheDevicesLimitsInItsOwnFieldUnlessTheCallerNamesZero) {
  const Limits& limits = server.device.info().limits;
  ASSERT_EQ(Depths(limits.initiator_depth, limits.responder_depth), Depths(128, 16));
  const auto sent_for = [&](const ConnectionOptions& options) {
    const Connection asking = server.manager.connect({.number = Qpn{77}}, client.target(), options);
    run_for(10ms);
    const Packet sent = std::exchange(heard, {}).back();
    return Depths(sent.get(req::initiator_depth), sent.get(req::responder_resources));
  };
  EXPECT_EQ(sent_for({}), Depths(128, 16));
  EXPECT_EQ(sent_for(naming(0, {})), Depths(0, 16));
  EXPECT_EQ(sent_for(naming({}, 0)), Depths(128, 0));
}

TEST_F(ScriptedPeer, ThatNamesNoDepthsGetsTheDevicesLimitsInItsRequestEvent) {
  const Listener lookups = server.manager.listen({.service_id = 53, .transport = Transport::ud});
  tell(Packet::of(Message::sidr_req).set(local_id, 1).set(sidr_req::pkey, 0xffff).set(sidr_req::service, 53));
  EXPECT_EQ(depths_in(server.expect(request)), Depths(128, 16));
}

TEST_F(ScriptedPeer, CannotRaiseADepthPastTheDevicesLimitOrTheCallersWish) {
  tell(request_packet().set(req::initiator_depth, 255).set(req::responder_resources, 255));
  Side accepted = answer();
  const Packet sent = hear(Message::rep);
  EXPECT_EQ(Depths(sent.get(rep::initiator_depth), sent.get(rep::responder_resources)), Depths(128, 16));
  EXPECT_EQ(depths_in(accepted.qp), Depths(128, 16));

  QueuePair qp = server.make_qp();
  const Connection asking = server.manager.connect(qp, client.target(), naming(2, 4));
  tell(reply_to(hear(Message::req))
           .set(rep::qpn, 99)
           .set(rep::initiator_depth, 255)
           .set(rep::responder_resources, 255));
  EXPECT_EQ(depths_in(server.expect(established)), Depths(2, 4));
  EXPECT_EQ(depths_in(qp), Depths(2, 4));
}

}  // namespace
}  // namespace barehca::test
