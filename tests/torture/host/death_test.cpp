// The card dies with requests outstanding.
#include <algorithm>
#include <future>
#include <thread>

#include "tests/torture/host/tour_services.hpp"

namespace barehca::torture {
namespace {

constexpr u32 stalled_depth = 8;
constexpr u8 parity_error = 5;

/// Its sends wait for ever for an acknowledgement that nobody gives.
QueuePair stalled_queue_pair(ProtectionDomain& pd, const CompletionQueue& cq) {
  QueuePair queue =
      pd.create_rc({.cq = cq, .sizes = {.send_depth = stalled_depth, .receive_depth = stalled_depth}});
  Endpoint nobody = queue.endpoint();
  nobody.qpn = Qpn{0x123456};
  queue.connect(nobody, {.ack_timeout = 0});
  return queue;
}

std::vector<Completion> poll_all(CompletionQueue& cq) {
  std::vector<Completion> all;
  std::array<Completion, 3> some{};
  while (const std::size_t count = cq.poll(some)) all.insert(all.end(), some.begin(), some.begin() + count);
  return all;
}

class Death : public Bench {
 protected:
  void SetUp() override { tour_.take_all_steps(); }

  /// The ids that each queue holds, in order.
  using Outstanding = std::map<std::pair<Qpn, Operation>, std::vector<u64>>;

  Outstanding fill(QueuePair& stalled) {
    Outstanding outstanding;
    u64 id = 1;
    const auto until_full = [&](Qpn qpn, Operation side, const auto& post) {
      for (; post(); ++id) outstanding[{qpn, side}].push_back(id);
    };
    const auto receive = [&] { return Receive{id, held_.target.slice()}; };
    until_full(stalled.number(), Operation::send, [&] {
      return stalled.post(Send{id, held_.source.slice(), id % 2 == 0 ? Flags::unsignalled : Flags::none});
    });
    until_full(stalled.number(), Operation::receive, [&] { return stalled.post(receive()); });
    until_full(held_.datagrams.number(), Operation::receive, [&] { return held_.datagrams.post(receive()); });
    until_full(held_.server.number(), Operation::receive, [&] { return held_.srq.post(receive()); });
    return outstanding;
  }

  void expect_flushed(const Outstanding& outstanding) {
    Outstanding flushed;
    for (const Completion& completion : poll_all(held_.cq)) {
      EXPECT_EQ(completion.status, Status::flushed);
      flushed[{completion.qpn, completion.operation}].push_back(completion.id);
    }
    std::ranges::sort(flushed[{held_.server.number(), Operation::receive}]);  // an SRQ promises no order
    EXPECT_EQ(flushed, outstanding);
  }

  void expect_services_to_tell(std::string_view reason) {
    EXPECT_EQ(held_.outgoing.info().cause, Cause::failed);
    u32 disconnections = 0;
    while (const std::optional<ConnectionEvent> event = held_.manager.next_event()) {
      if (event->connection == held_.outgoing.id() && event->kind == ConnectionEventKind::disconnected)
        ++disconnections;
    }
    EXPECT_EQ(disconnections, 1U);
    EXPECT_TRUE(mentions(error_of([&] { held_.membership.poll(); }).value_or(""), reason));
    EXPECT_TRUE(mentions(error_of([&] { find_own_path(tour_); }).value_or(""), reason));
    EXPECT_TRUE(tour_.channel->wait(0s));
    EXPECT_TRUE(mentions(error_of([&] { tour_.channel->receive(SIZE_MAX); }).value_or(""), "stopped"));
    be_looked_into(tour_);
    EXPECT_TRUE(mentions(tour_.snapshot, reason)) << tour_.snapshot;
  }

  /// `kill` returns at the moment from which the program should know within a second.
  void survive(const std::function<void()>& kill, std::string_view reason) {
    QueuePair stalled = stalled_queue_pair(held_.pd, held_.cq);
    constexpr u64 done_in_time = 1000;
    check(held_.client.post(Write{done_in_time, held_.source.slice(), held_.target.remote()}));
    const Outstanding outstanding = fill(stalled);
    std::ignore = events_within(held_.device, 100ms);
    held_.cq.arm();
    std::ignore = held_.cq.acknowledge();

    kill();
    EXPECT_EQ(events_within(held_.device, 1s), (std::vector{Event{EventKind::device_fatal, 0}}));
    EXPECT_GE(held_.cq.acknowledge(), 1U);
    EXPECT_EQ(check(held_.cq.wait(0s)).id, done_in_time);
    expect_flushed(outstanding);
    expect_flushed(fill(stalled));
    EXPECT_EQ(stalled.counters().sends_finished, stalled.counters().sends_posted);

    EXPECT_TRUE(mentions(error_of([&] { held_.cq.wait(patience); }).value_or(""), reason));
    EXPECT_TRUE(mentions(error_of([&] { held_.device.create_cq(); }).value_or(""), reason));
    expect_services_to_tell(reason);
    EXPECT_EQ(events_within(held_.device, 2s), std::vector<Event>{});

    stalled = {};
    tour_.close();
    EXPECT_EQ(hooks.mappings.size(), 0U);
    EXPECT_EQ(take_broken_rules(true), no_broken_rules);
    tour_.take_all_steps();
    tour_.close();
  }

  void hang_next_command() {
    with_card([](model::Card& card) { card.command_faults().plan({.delay = 24h}); });
  }

  Tour tour_{*this};
  Tour::Held& held_ = tour_.held;
};

TEST_P(Death, AFatalErrorGivesOneEventFlushesFreesAndOpensAgain) {
  survive([&] { with_card([](model::Card& card) { card.inject_catastrophic_error(parity_error); }); },
          "catastrophic error (parity error");
}

TEST_P(Death, SoDoesRemoval) {
  survive([&] { with_card([](model::Card& card) { card.remove(); }); }, "no longer answers");
}

TEST_P(Death, SoDoesACommandOfTheProgramThatSticks) {
  survive(
      [&] {
        hang_next_command();
        const Instant start = now();
        EXPECT_TRUE(error_of([&] { std::ignore = held_.client.state(); }));
        EXPECT_LT(now() - start, options.command_timeout + 10ms);
      },
      "did not finish QUERY_QP");
}

TEST_P(Death, SoDoesACommandOfTheLibraryThatSticks) {
  survive(
      [&] {
        hang_next_command();
        for (const Instant end = now() + patience; hooks.bus_mastering && now() < end; advance(10ms)) {
          held_.device.progress();
        }
      },
      "did not finish MAD_IFC");
}

// The card had completed that receive, so it must not be flushed through the other CQ.
TEST_P(Death, ASharedReceiveThatWaitsInAnotherCqKeepsItsData) {
  CompletionQueue other_cq = held_.device.create_cq();
  const QueuePair other = held_.pd.create_rc({.cq = other_cq, .srq = &held_.srq});
  check(held_.srq.post(std::array{Receive{1, held_.target.slice()}, Receive{2, held_.target.slice()}}));
  check(held_.client.post(Send{.from = held_.source.slice(), .flags = Flags::unsignalled}));
  advance(100ms);
  held_.device.model()->fail_card();
  std::ignore = events_within(held_.device, 1s);

  EXPECT_TRUE(poll_all(other_cq).empty());
  EXPECT_EQ(check(held_.cq.wait(0s)).id, 1U);
  const Completion second = other_cq.wait(0s);
  EXPECT_EQ(std::pair(second.id, second.status), std::pair(u64{2}, Status::flushed));
}

INSTANTIATE_TEST_SUITE_P(Host, Death, families, family_name);

class DeathInRealTime : public testing::TestWithParam<std::string> {};

TEST_P(DeathInRealTime, AThreadThatOnlyPollsGetsItsRequestsBack) {
  constexpr auto on_a_busy_machine = 300s;
  Device device = Device::open("model:" + GetParam());
  device.port(1).wait_active(on_a_busy_machine);
  ProtectionDomain pd = device.create_pd();
  CompletionQueue cq = device.create_cq();
  QueuePair stalled = stalled_queue_pair(pd, cq);
  check(stalled.post(Write{.id = 7}));

  auto polled = std::async(std::launch::async, [&] {
    Completion completion{};
    const auto deadline = std::chrono::steady_clock::now() + on_a_busy_machine;
    while (cq.poll({&completion, 1}) == 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
    return completion;
  });
  device.model()->fail_card();
  const Completion completion = polled.get();
  EXPECT_EQ(std::pair(completion.id, completion.status), std::pair(u64{7}, Status::flushed));
}

INSTANTIATE_TEST_SUITE_P(Host, DeathInRealTime, families, family_name);

}  // namespace
}  // namespace barehca::torture
