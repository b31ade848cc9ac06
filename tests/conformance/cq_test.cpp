// Completion queues: their size, what leaves them when a QP goes, and sleeping on them.
#include <thread>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Cq = Fixture;
using Resize = Fixture;
using Purge = Fixture;
using Sleep = Fixture;

bool can_resize() { return offers(Capability::cq_resize); }

/// Leaves that many completions waiting in the client's CQ: the server sees a marker after the writes, and
/// its answer follows their acknowledgements.
void pile_up(End& client, End& server, std::uint32_t count, std::uint64_t first_id = 0) {
  check(server.qp.post(Receive{}));
  check(client.qp.post(writes(client, server, count, first_id)));
  check(client.qp.post(Send{.flags = Flags::unsignalled}));
  next(server.cq);
  EXPECT_TRUE(carries_a_write(server, client));
}

/// A connected pair whose client's CQ has this depth, whatever its QP could need.
Pair pair_with_cq(std::uint32_t depth) {
  Pair pair{End{device()}, End{peer()}};
  pair.client.cq = device().create_cq({depth});
  pair.client.qp = pair.client.pd.create_rc({.cq = pair.client.cq, .allow = Access::remote_write});
  connect(pair.client.qp, pair.server.qp);
  return pair;
}

TEST_F(Cq, HoldsAllThatWasGranted) {
  for (const std::uint32_t asked : {1U, 16U, 31U}) {
    auto [client, server] = pair_with_cq(asked);
    const std::uint32_t depth = client.cq.depth();
    EXPECT_GE(depth, asked);
    for (std::uint64_t lap = 0; lap < 2; ++lap) {
      pile_up(client, server, depth, lap);
      EXPECT_TRUE(complete_in_order(client.cq, lap, depth));
    }
  }
}

TEST_F(Cq, RefusesADepthPastTheLimit) {
  const std::uint32_t limit = device().info().limits.cq_depth;
  EXPECT_EQ(device().create_cq({limit}).depth(), limit);
  EXPECT_REFUSED(device().create_cq({limit + 1}), "depth", std::to_string(limit + 1), std::to_string(limit));
}

TEST_F(Cq, PollTakesNoMoreThanItHasRoomFor) {
  auto [client, server] = connected_pair();
  pile_up(client, server, 20);
  std::vector<Completion> found(30, {.id = 99});
  EXPECT_EQ(client.cq.poll({}), 0U);
  ASSERT_EQ(client.cq.poll(std::span{found}.first(13)), 13U);
  EXPECT_EQ(found[13].id, 99U);
  ASSERT_EQ(client.cq.poll(std::span{found}.subspan(13)), 7U);
  for (std::uint64_t id = 0; id < 20; ++id) EXPECT_EQ(found[id].id, id);
}

TEST_F(Cq, OnePollCrossesTheEndOfTheRingAtEveryPlace) {
  auto [client, server] = connected_pair();
  auto cq = device().create_cq({.depth = 7});
  auto qp = client.pd.create_rc({.cq = cq, .sizes = {.send_depth = 32}});
  auto far = server.pd.create_rc({.cq = server.cq, .allow = every_remote_right});
  connect(qp, far);
  constexpr std::uint32_t count = 5;
  for (std::uint64_t first = 0; first < 16 * count; first += count) {
    check(qp.post(writes(client, server, count, first)));
    const auto batch = next_batch(cq, count);
    for (std::uint32_t i = 0; i < count; ++i) EXPECT_EQ(batch[i].id, first + i);
  }
  EXPECT_TRUE(is_empty(cq));
}

TEST_F(Cq, OverflowRaisesAnEventAndSparesTheCard) {
  auto [client, server] = pair_with_cq(7);
  // A card may have one entry more than it grants, kept for resizing.
  check(client.qp.post(writes(client, server, client.cq.depth() + 2)));
  EXPECT_TRUE(raises(device(), EventKind::cq_error, client.cq.number()));
  settle();
}

TEST_F(Cq, KnowsWhatItsQueuesCouldNeed) {
  auto pd = device().create_pd();
  const auto both = device().create_cq({1});
  const auto receives_only = device().create_cq({1});
  EXPECT_EQ(both.demand(), 0U);
  auto first = pd.create_rc({.cq = both, .sizes = {5, 9}});
  const auto second = pd.create_rc({.cq = both, .receive_cq = &receives_only, .sizes = {33, 100}});
  EXPECT_EQ(both.demand(),
            first.sizes().send_depth + first.sizes().receive_depth + second.sizes().send_depth);
  EXPECT_EQ(receives_only.demand(), second.sizes().receive_depth);
  first = {};
  EXPECT_EQ(both.demand(), second.sizes().send_depth);
}

TEST_F_IF(Cq, CountsASharedReceiveQueueOnce, offers(Capability::srq)) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  const auto srq = pd.create_srq({.depth = 50});
  auto first = pd.create_rc({.cq = cq, .srq = &srq});
  const auto second = pd.create_rc({.cq = cq, .srq = &srq});
  EXPECT_EQ(cq.demand(), 2 * second.sizes().send_depth + srq.sizes().depth);
  first = {};
  EXPECT_EQ(cq.demand(), second.sizes().send_depth + srq.sizes().depth);
}

TEST_F_IF(Resize, FitMakesRoomForAFlushOfFullQueues, can_resize()) {
  auto [client, server] = pair_with_cq(1);
  const std::uint32_t depth = client.cq.fit();
  EXPECT_GE(depth, client.cq.demand());
  EXPECT_EQ(client.cq.depth(), depth);
  check(client.qp.post(sends(client.memory, client.qp.sizes().send_depth)));
  check(client.qp.post(receives(client.memory, client.qp.sizes().receive_depth)));
  client.qp.modify({.state = QpState::error});
  settle();
  for (std::uint64_t i = 0; i < client.cq.demand(); ++i)
    ASSERT_EQ(client.cq.wait(patience).status, Status::flushed);

  const std::uint32_t larger = client.cq.resize(4 * depth);
  EXPECT_EQ(client.cq.fit(), larger);
}

TEST_F_IF(Resize, GrowthKeepsUnreadCompletionsAndAShrinkBelowThemIsRefused, can_resize()) {
  auto [client, server] = pair_with_cq(31);
  pile_up(client, server, 20);
  const std::uint32_t grown = client.cq.resize(200);
  EXPECT_GE(grown, 200U);
  pile_up(client, server, 80, 20);
  EXPECT_REFUSED(client.cq.resize(50));
  EXPECT_REFUSED(client.cq.resize(99));
  EXPECT_EQ(client.cq.depth(), grown);
  EXPECT_TRUE(complete_in_order(client.cq, 0, 100));
  EXPECT_TRUE(is_empty(client.cq));
}

TEST_F_IF(Resize, KeepsOrderWhereverTheUnreadCompletionsLie, can_resize()) {
  constexpr std::uint32_t unread = 7;
  auto [client, server] = pair_with_cq(unread);
  for (std::uint32_t round = 0; round < 32; ++round) {
    SCOPED_TRACE(round);
    pile_up(client, server, unread, round);
    const std::uint32_t depth = std::array{31U, unread, 15U}[round % 3];
    EXPECT_LT(client.cq.resize(depth), 2 * depth);
    ASSERT_TRUE(complete_in_order(client.cq, round, unread));
    ASSERT_TRUE(is_empty(client.cq));
  }
}

TEST_F_IF(Resize, UnderTrafficLosesAndReordersNothing, can_resize()) {
  constexpr std::uint32_t burst = 30;
  auto [client, server] = pair_with_cq(2 * burst);
  check(client.qp.post(writes(client, server, burst)));
  for (std::uint64_t round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    check(client.qp.post(writes(client, server, burst, (round + 1) * burst)));
    client.cq.resize(std::array{1000U, 2 * burst, 250U}[round % 3]);
    ASSERT_TRUE(complete_in_order(client.cq, round * burst, burst));
  }
}

TEST_F_IF(Resize, RefusesADepthPastTheLimit, can_resize()) {
  const std::uint32_t limit = device().info().limits.cq_depth;
  EXPECT_REFUSED(device().create_cq().resize(limit + 1), "depth", std::to_string(limit + 1),
                 std::to_string(limit));
}

TEST_F_IF(Resize, RefusedByFirmwareGivesItsStatusAndChangesNothing, on_model()) {
  constexpr std::uint32_t resize_cq = 0x02c;  // the same on every card so far
  constexpr std::uint8_t exceeded_limits = 0x08;
  auto [client, server] = pair_with_cq(15);
  pile_up(client, server, 10);
  const std::uint32_t depth = client.cq.depth();
  const std::uint64_t pinned = device().usage().pinned_bytes;
  device().model()->fail_next_command(resize_cq, exceeded_limits);
  try {
    client.cq.resize(device().info().limits.cq_depth / 2);
    ADD_FAILURE() << "the resize succeeded";
  } catch (const Error& error) {
    EXPECT_EQ(error.firmware_status(), exceeded_limits) << error.what();
  }
  EXPECT_EQ(client.cq.depth(), depth);
  EXPECT_EQ(device().usage().pinned_bytes, pinned);
  pile_up(client, server, 5, 10);
  EXPECT_GE(client.cq.resize(1000), 1000U);
  EXPECT_TRUE(complete_in_order(client.cq, 0, 15));
}

/// Two connections whose clients report to one CQ. Their completions alternate, and wrap its ring.
void purge_one_of_two(void (*remove)(QueuePair&)) {
  auto [client, server] = pair_with_cq(15);
  End other_server{peer()};
  auto other = client.pd.create_rc({.cq = client.cq});
  connect(other, other_server.qp);
  pile_up(client, server, 10);
  ASSERT_TRUE(complete_in_order(client.cq, 0, 10));
  for (std::uint64_t id = 0; id < 7; ++id) {
    check(other.post(Write{100, client.memory.slice(0, 8), other_server.memory.remote()}));
    check(client.qp.post(Write{id, client.memory.slice(0, 8), server.memory.remote()}));
  }
  settle();
  remove(other);
  pile_up(client, server, 8, 7);  // fits only if the card was told of the freed entries
  EXPECT_TRUE(complete_in_order(client.cq, 0, 15));
  EXPECT_TRUE(is_empty(client.cq));
}

TEST_F(Purge, DestroyTakesOnlyThatQueuePairsCompletions) {
  purge_one_of_two([](QueuePair& qp) { qp = {}; });
}

TEST_F(Purge, ResetTakesOnlyThatQueuePairsCompletions) {
  purge_one_of_two([](QueuePair& qp) { qp.modify({.state = QpState::reset}); });
}

void destroy_under_traffic(Device& one, Device& other) {
  auto [client, server] = connected_pair(one, other);
  for (int round = 0; round < 20; ++round) {
    check(client.qp.post(writes(client, server, 100)));
    client.qp = {};
    client.qp = client.pd.create_rc({.cq = client.cq});
    server.qp = server.pd.create_rc({.cq = server.cq, .allow = Access::remote_write});
    connect(client.qp, server.qp);
    ASSERT_TRUE(carries_a_write(client, server));
    ASSERT_TRUE(is_empty(client.cq));
  }
}

TEST_F(Purge, SuccessorOfABusyQueuePairSeesNothingStale) { destroy_under_traffic(device(), peer()); }

// A stepped model runs only while the driver waits for it, which is in the middle of the destroy.
TEST_F_IF(Purge, CatchesCompletionsThatLandDuringTheDestroy, on_model()) {
  auto card = open_stepped_model();
  destroy_under_traffic(card, card);
}

TEST_F(Sleep, ArmedCqWakesEpollOnceAndStaysReadableUntilAcknowledged) {
  auto [client, server] = connected_pair();
  for (std::uint64_t round = 0; round < 6; ++round) {  // more than the card's sequence numbers for arming
    client.cq.arm();
    EXPECT_FALSE(readable(client.cq.descriptor()));
    check(client.qp.post(writes(client, server, 3)));
    ASSERT_TRUE(readable(client.cq.descriptor(), patience));
    ASSERT_TRUE(complete_in_order(client.cq, 0, 3));
    EXPECT_TRUE(readable(client.cq.descriptor()));
    EXPECT_EQ(client.cq.acknowledge(), 1U);
  }
  EXPECT_TRUE(carries_a_write(client, server));
  settle();
  EXPECT_FALSE(readable(client.cq.descriptor()));
  EXPECT_EQ(client.cq.acknowledge(), 0U);
}

TEST_F(Sleep, SolicitedIgnoresOtherMessages) {
  auto [client, server] = connected_pair();
  check(server.qp.post(receives(server.memory, 3)));
  server.cq.arm(Wake::solicited);
  check(client.qp.post(Send{0, client.memory.slice(0, 8)}));
  ASSERT_TRUE(completes(server.cq, 0));
  settle();
  EXPECT_FALSE(server.cq.sleep(1ms));

  check(client.qp.post(Send{1, client.memory.slice(0, 8), Flags::solicited}));
  EXPECT_TRUE(server.cq.sleep(patience));
  ASSERT_TRUE(completes(server.cq, 1));

  server.cq.arm(Wake::solicited);
  check(client.qp.post(Write{2, Slice{}, Remote{}, Flags::with_immediate | Flags::solicited}));
  EXPECT_TRUE(server.cq.sleep(patience));
}

TEST_F(Sleep, SolicitedWakesOnAFailure) {
  End end{device()};
  check(end.qp.post(Receive{1, end.memory.slice(0, 8)}));
  end.cq.arm(Wake::solicited);
  end.qp.modify({.state = QpState::error});
  EXPECT_TRUE(end.cq.sleep(patience));
}

TEST_F_IF(Sleep, ArmingOutlastsAResize, can_resize()) {
  auto [client, server] = connected_pair();
  client.cq.arm();
  client.cq.resize(4000);
  EXPECT_TRUE(carries_a_write(client, server));
  EXPECT_TRUE(client.cq.sleep(patience));
}

/// Polls, arms, polls once more and only then sleeps.
Completion poll_then_sleep(CompletionQueue& cq) {
  Completion found{};
  while (cq.poll({&found, 1}) == 0) {
    cq.arm();
    if (cq.poll({&found, 1}) == 1) break;
    if (!cq.sleep(patience)) return {.status = Status::card_error};
  }
  return found;
}

void bounce(End& end, bool serves) {
  for (std::uint64_t id = 0; id < 100; ++id) {
    if (serves) check(end.qp.post(Send{id, end.memory.slice(0, 8), Flags::unsignalled}));
    const Completion received = poll_then_sleep(end.cq);
    ASSERT_EQ(received.status, Status::success) << "no wake-up for message " << id;
    ASSERT_EQ(received.id, id);
    if (!serves) check(end.qp.post(Send{id, end.memory.slice(0, 8), Flags::unsignalled}));
  }
}

TEST_F(Sleep, TwoThreadsThatPollThenSleepMissNoWakeUp) {
  Pair pair = connected_pair();
  for (End* end : {&pair.client, &pair.server}) check(end->qp.post(receives(end->memory, 100)));
  const std::jthread server{bounce, std::ref(pair.server), false};
  bounce(pair.client, true);
}

}  // namespace
}  // namespace barehca::conformance
