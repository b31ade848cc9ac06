// Bursts, the ends of rings, refused posts and failed requests.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Bursts = Fixture;
using Refusals = Fixture;
using Failures = Fixture;
using Counters = Fixture;

testing::AssertionResult stops_at(Posted posted, std::uint32_t count, Refusal why) {
  if (posted.count == count && posted.why == why) return testing::AssertionSuccess();
  return testing::AssertionFailure() << posted.count << " posted, then '" << describe(posted.why) << "'";
}

void send_burst(End& client, End& server, std::uint32_t count, std::uint64_t first_id) {
  fill(client.memory.bytes(0, count * 8), first_id);
  ASSERT_TRUE(stops_at(server.qp.post(receives(server.memory, count, first_id)), count, Refusal::none));
  ASSERT_TRUE(stops_at(client.qp.post(sends(client.memory, count, first_id)), count, Refusal::none));
  ASSERT_TRUE(complete_in_order(client.cq, first_id, count));
  ASSERT_TRUE(complete_in_order(server.cq, first_id, count));
  ASSERT_TRUE(same(server.memory.bytes(0, count * 8), client.memory.bytes(0, count * 8)));
}

void write_burst(End& client, End& server, std::uint32_t count, std::uint64_t first_id) {
  fill(client.memory.bytes(0, count * 8), ~first_id);
  ASSERT_TRUE(stops_at(client.qp.post(writes(client, server, count, first_id)), count, Refusal::none));
  ASSERT_TRUE(complete_in_order(client.cq, first_id, count));
  ASSERT_TRUE(same(server.memory.bytes(0, count * 8), client.memory.bytes(0, count * 8)));
}

TEST_F(Bursts, MayBeLongerThanOneDoorbellAnnounces) {
  auto [client, server] = connected_pair({.sizes = {512, 512}});
  for (const std::uint32_t count : {255U, 256U, 511U, 512U}) {
    SCOPED_TRACE(count);
    ASSERT_NO_FATAL_FAILURE(write_burst(client, server, count, count));
    ASSERT_NO_FATAL_FAILURE(send_burst(client, server, count, count));
  }
}

TEST_F(Bursts, CrossTheEndOfTheRingAtEveryPlace) {
  auto [client, server] = connected_pair({.sizes = {12, 12}});
  const std::uint32_t depth = std::min(client.qp.sizes().send_depth, server.qp.sizes().receive_depth);
  constexpr std::uint32_t places = 65;  // a ring may have more slots than it grants
  for (const auto burst : {write_burst, send_burst}) {
    for (std::uint32_t place = 0; place < places; ++place) {
      SCOPED_TRACE(place);
      ASSERT_NO_FATAL_FAILURE(burst(client, server, depth, 100 * place));
      ASSERT_NO_FATAL_FAILURE(burst(client, server, 1, 100 * place + 99));
    }
  }
}

TEST_F(Bursts, OutlastSixteenBitCounters) {
  constexpr std::uint32_t count = 999;
  auto [client, server] = connected_pair({.sizes = {1000, 1000}});
  std::uint64_t posted = 0;
  for (; posted < 0x10000 + count; posted += count)
    ASSERT_NO_FATAL_FAILURE(send_burst(client, server, count, posted));
  EXPECT_EQ(client.qp.counters().sends_finished, posted);
  EXPECT_EQ(server.qp.counters().receives_finished, posted);
}

TEST_F(Bursts, MayMixFlagsAndEmptyRequests) {
  auto [client, server] = connected_pair({.sizes = {.inline_bytes = 8}});
  auto burst = writes(client, server, 12);
  const auto skipped = server.memory.copy(5 * 8, 8);
  burst[1].flags = Flags::unsignalled;
  burst[2].flags = Flags::fence;
  burst[3] = {3, inline_bytes(client.memory.bytes(24, 8).data(), 8), burst[3].to, Flags::inline_data};
  burst[5].from.length = 0;
  burst[8].flags = Flags::with_immediate;
  burst[8].immediate = 88;
  check(server.qp.post(Receive{1, Slice{}}));
  check(client.qp.post(burst));
  EXPECT_TRUE(completes(client.cq, 0));
  EXPECT_TRUE(complete_in_order(client.cq, 2, 10));
  EXPECT_EQ(next(server.cq).immediate, 88U);
  EXPECT_TRUE(same(server.memory.bytes(0, 40), client.memory.bytes(0, 40)));
  EXPECT_TRUE(same(server.memory.bytes(40, 8), skipped));
  EXPECT_TRUE(same(server.memory.bytes(48, 48), client.memory.bytes(48, 48)));
}

// Lists with an empty slice or a fence take the general code, and the others a quicker one.
TEST_F(Bursts, MayMixOperationsAndGatherLists) {
  constexpr std::uint32_t count = 12, most_slices = 5, room = 64;
  auto [client, server] = connected_pair({.sizes = {count, count, most_slices}});
  constexpr std::array operations{Operation::write, Operation::send, Operation::read};
  for (std::uint32_t round = 0; round < 6; ++round) {
    fill(client.memory.bytes(0, count * room), 2 * round);
    fill(server.memory.bytes(0, count * room), 2 * round + 1);
    std::vector<std::vector<Slice>> lists(count);
    std::vector<Request> burst;
    for (std::uint32_t i = 0; i < count; ++i) {
      for (std::uint32_t part = 0; part <= (i + round) % most_slices; ++part)
        lists[i].push_back(client.memory.slice(i * room + part * 12, (i + 2 * part + round) % 11));
      burst.push_back({i, operations[i % 3], i == round ? Flags::fence : Flags::none, lists[i].data(),
                       static_cast<std::uint32_t>(lists[i].size()), 0, server.memory.remote(i * room)});
      if (burst[i].operation == Operation::send)
        check(server.qp.post(Receive{i, server.memory.slice(i * room, room)}));
    }
    check(client.qp.post(burst[0]));
    check(client.qp.post(std::span{burst}.subspan(1)));
    ASSERT_TRUE(complete_in_order(client.cq, 0, count));
    for (std::uint32_t i = 0; i < count; ++i) {
      std::uint32_t bytes = 0;
      for (std::uint32_t part = 0; part < lists[i].size(); bytes += lists[i][part++].length) {
        const std::uint32_t length = lists[i][part].length;
        EXPECT_TRUE(same(client.memory.bytes(i * room + part * 12, length),
                         server.memory.bytes(i * room + bytes, length)));
      }
      if (burst[i].operation != Operation::send) continue;
      EXPECT_EQ(next(server.cq).bytes, bytes);
    }
  }
}

TEST_F(Bursts, MayBeEmpty) {
  auto [client, server] = connected_pair();
  EXPECT_TRUE(stops_at(client.qp.post(std::vector<Write>{}), 0, Refusal::none));
  EXPECT_TRUE(stops_at(client.qp.post(std::vector<Receive>{}), 0, Refusal::none));
  EXPECT_TRUE(carries_a_write(client, server));
}

TEST_F(Refusals, FullSendQueueTakesWhatFits) {
  auto [client, server] = connected_pair({.sizes = {.send_depth = 8}});
  const std::uint32_t depth = client.qp.sizes().send_depth;
  const auto burst = writes(client, server, depth + 3);
  EXPECT_TRUE(stops_at(client.qp.post(burst), depth, Refusal::queue_full));
  EXPECT_TRUE(stops_at(client.qp.post(burst[depth]), 0, Refusal::queue_full));
  ASSERT_TRUE(complete_in_order(client.cq, 0, 2));
  EXPECT_TRUE(stops_at(client.qp.post(std::span{burst}.subspan(depth)), 2, Refusal::queue_full));
  EXPECT_TRUE(complete_in_order(client.cq, 2, depth));
}

TEST_F(Refusals, TooManySegmentsStopsABurstAtThatRequest) {
  auto [client, server] = connected_pair();
  const std::uint32_t gather = client.qp.sizes().gather;
  const std::vector slices(gather + 1, client.memory.slice(0, 1));
  std::vector<Request> burst(4,
                             {0, Operation::write, Flags::none, slices.data(), 1, 0, server.memory.remote()});
  burst[1].id = 1;
  burst[2].local_count = gather + 1;
  EXPECT_TRUE(stops_at(client.qp.post(burst), 2, Refusal::too_many_segments));
  EXPECT_TRUE(complete_in_order(client.cq, 0, 2));
  EXPECT_TRUE(carries_a_write(client, server));

  const std::uint32_t scatter = server.qp.sizes().scatter;
  const std::vector into(scatter + 1, server.memory.slice(0, 1));
  const ScatterReceive lists[] = {{0, into.data(), scatter}, {1, into.data(), scatter + 1}};
  EXPECT_TRUE(stops_at(server.qp.post(lists), 1, Refusal::too_many_segments));
}

TEST_F(Refusals, OversizeInlineStopsABurstAtThatRequest) {
  auto [client, server] = connected_pair({.sizes = {.inline_bytes = 32}});
  auto burst = writes(client, server, 9);
  burst[5].from = inline_bytes(client.memory.bytes(0, 1).data(), client.qp.sizes().inline_bytes + 1);
  burst[5].flags = Flags::inline_data;
  EXPECT_TRUE(stops_at(client.qp.post(burst), 5, Refusal::inline_too_large));
  EXPECT_TRUE(complete_in_order(client.cq, 0, 5));
  EXPECT_TRUE(carries_a_write(client, server));
}

TEST_F(Refusals, SliceOfTwoGibibytesIsTooLarge) {
  auto [client, server] = connected_pair();
  auto burst = writes(client, server, 9);
  burst[6].from.length = 1U << 31;
  EXPECT_TRUE(stops_at(client.qp.post(burst), 6, Refusal::too_large));
  EXPECT_TRUE(stops_at(client.qp.post(burst[6]), 0, Refusal::too_large));
  EXPECT_TRUE(stops_at(client.qp.post(Receive{0, burst[6].from}), 0, Refusal::too_large));
  EXPECT_TRUE(complete_in_order(client.cq, 0, 6));
}

TEST_F(Refusals, GatherListPastTheMessageLimitIsTooLarge) {
  auto [client, server] = connected_pair({.sizes = {.gather = 3}});
  std::vector slices(3, client.memory.slice(0, 1));
  for (Slice& slice : slices) slice.length = 3U << 29;  // their sum wraps 32 bits
  const Request request{0, Operation::write, Flags::none, slices.data(), 3, 0, server.memory.remote()};
  EXPECT_TRUE(stops_at(client.qp.post(request), 0, Refusal::too_large));
  EXPECT_TRUE(stops_at(client.qp.post(std::array{request, request}), 0, Refusal::too_large));
  EXPECT_TRUE(carries_a_write(client, server));
}

TEST_F(Refusals, QueuesTakeNothingBeforeTheirTime) {
  End end{device()};
  const Slice slice = end.memory.slice(0, 8);
  EXPECT_TRUE(stops_at(end.qp.post(Send{1, slice}), 0, Refusal::wrong_state));
  EXPECT_TRUE(stops_at(end.qp.post(sends(end.memory, 3)), 0, Refusal::wrong_state));
  EXPECT_TRUE(stops_at(end.qp.post(Receive{1, slice}), 1, Refusal::none));
  end.qp.modify({.state = QpState::reset});
  EXPECT_TRUE(stops_at(end.qp.post(Receive{1, slice}), 0, Refusal::wrong_state));
  EXPECT_REFUSED(check(end.qp.post(Receive{1, slice})), describe(Refusal::wrong_state));
}

TEST_F_IF(Refusals, TransportsTakeOnlyTheirOwnOperations, offers(Capability::uc | Capability::ud)) {
  Pair rc = connected_pair();
  Pair uc = connected_pair({Transport::uc});
  End ud{device(), {Transport::ud}};
  const Slice slice = rc.client.memory.slice(0, 8);
  const Remote remote = rc.server.memory.remote();
  const auto invalid = [](Posted posted) { return stops_at(posted, 0, Refusal::invalid); };
  EXPECT_TRUE(invalid(rc.client.qp.post(Datagram{1, slice})));
  EXPECT_TRUE(invalid(rc.client.qp.post(Read{1, slice, remote, Flags::inline_data})));
  EXPECT_TRUE(invalid(rc.client.qp.post(FetchAdd{1, rc.client.memory.slice(0, 4), remote})));
  EXPECT_TRUE(invalid(rc.client.qp.post(Request{.operation = Operation::receive})));
  EXPECT_TRUE(invalid(uc.client.qp.post(Read{1, slice, remote})));
  EXPECT_TRUE(invalid(uc.client.qp.post(CompareSwap{1, slice, remote})));
  EXPECT_TRUE(invalid(ud.qp.post(Write{1, slice, remote})));
  EXPECT_TRUE(invalid(ud.qp.post(Send{1, slice})));
  EXPECT_TRUE(invalid(ud.qp.post(Datagram{1, slice, Destination{}})));
}

TEST_F(Failures, GiveOneCompletionForEachRequest) {
  auto [client, server] = connected_pair();
  auto burst = writes(client, server, 20);
  for (Write& write : burst) write.flags = Flags::unsignalled;
  burst[3].to = server.memory.remote(Plan{}.bytes);
  check(client.qp.post(burst));

  const Completion failed = client.cq.wait(patience);
  EXPECT_EQ(failed.id, 3U);
  EXPECT_EQ(failed.status, Status::remote_access_error);
  EXPECT_EQ(failed.operation, Operation::send);
  EXPECT_EQ(failed.qpn, client.qp.number());
  EXPECT_REFUSED(check(failed), describe(Status::remote_access_error));
  EXPECT_TRUE(complete_in_order(client.cq, 4, 16, Status::flushed));
  settle();
  EXPECT_TRUE(is_empty(client.cq));
  EXPECT_TRUE(raises(peer(), EventKind::qp_access_violation, server.qp));
  EXPECT_EQ(server.qp.state(), QpState::error);
}

TEST_F(Failures, ShortReceiveFailsBothSides) {
  auto [client, server] = connected_pair();
  const auto beyond = server.memory.copy(99, 16);
  check(server.qp.post(Receive{1, server.memory.slice(0, 99)}));
  check(client.qp.post(Send{2, client.memory.slice(0, 100)}));
  const Completion failed = server.cq.wait(patience);
  EXPECT_EQ(failed.id, 1U);
  EXPECT_EQ(failed.status, Status::local_length_error);
  EXPECT_EQ(failed.operation, Operation::receive);
  EXPECT_TRUE(completes(client.cq, 2, Status::remote_invalid_request));
  EXPECT_TRUE(same(server.memory.bytes(99, 16), beyond));
}

TEST_F(Failures, SendWaitsForALateReceive) {
  auto [client, server] = connected_pair();
  check(client.qp.post(Send{1, client.memory.slice(0, 100)}));
  settle();
  EXPECT_TRUE(is_empty(client.cq));
  check(server.qp.post(Receive{2, server.memory.slice(0, 100)}));
  EXPECT_TRUE(completes(client.cq, 1));
  EXPECT_TRUE(completes(server.cq, 2));
  EXPECT_TRUE(same(server.memory.bytes(0, 100), client.memory.bytes(0, 100)));
}

TEST_F(Failures, SendGivesUpOnAPeerWithoutReceives) {
  auto [client, server] = connected_pair({.connect = {.rnr_retry_count = 2, .min_rnr_timer = 1}});
  check(client.qp.post(Send{1, client.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(client.cq, 1, Status::rnr_retries_exceeded));
  EXPECT_EQ(server.qp.state(), QpState::ready_to_send);
}

TEST_F(Failures, WriteGivesUpOnAPeerThatIsGone) {
  auto [client, server] = connected_pair({.connect = {.ack_timeout = 8, .retry_count = 1}});
  server.qp = {};
  check(client.qp.post(writes(client, server, 2)));
  EXPECT_TRUE(completes(client.cq, 0, Status::retries_exceeded));
  EXPECT_TRUE(completes(client.cq, 1, Status::flushed));
}

TEST_F_IF(Failures, MisalignedAtomicIsAnInvalidRequest, offers(Capability::atomics)) {
  auto [client, server] = connected_pair();
  check(client.qp.post(FetchAdd{1, client.memory.slice(0, 8), server.memory.remote(4), 1}));
  EXPECT_TRUE(completes(client.cq, 1, Status::remote_invalid_request));
  EXPECT_TRUE(raises(peer(), EventKind::qp_invalid_request, server.qp));
}

TEST_F(Failures, WaitThrowsAtItsTimeout) { EXPECT_REFUSED(device().create_cq().wait(1ms)); }

TEST_F(Counters, FollowEachQueuePair) {
  auto [client, server] = connected_pair();
  auto burst = sends(client.memory, 4);
  burst[0].flags = Flags::unsignalled;
  check(server.qp.post(receives(server.memory, 6)));
  check(client.qp.post(burst));
  EXPECT_FALSE(client.qp.post(Datagram{}));
  ASSERT_TRUE(complete_in_order(server.cq, 0, 4));
  ASSERT_TRUE(complete_in_order(client.cq, 1, 2));

  const QpCounters sender = client.qp.counters();
  EXPECT_EQ(sender.sends_posted, 4U);
  EXPECT_EQ(sender.sends_finished, 3U);
  EXPECT_EQ(sender.receives_posted, 0U);
  EXPECT_EQ(sender.failed_completions, 0U);
  EXPECT_EQ(sender.refused_posts, 1U);

  server.qp.modify({.state = QpState::error});
  ASSERT_TRUE(completes(server.cq, 4, Status::flushed));
  const QpCounters receiver = server.qp.counters();
  EXPECT_EQ(receiver.sends_posted, 0U);
  EXPECT_EQ(receiver.receives_posted, 6U);
  EXPECT_EQ(receiver.receives_finished, 5U);
  EXPECT_EQ(receiver.failed_completions, 1U);
  EXPECT_EQ(receiver.refused_posts, 0U);
}

}  // namespace
}  // namespace barehca::conformance
