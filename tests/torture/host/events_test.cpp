// The events that only faults raise, nonsense in the event queue, and a card with no interrupt.
#include <algorithm>
#include <random>

#include "drivers/common/firmware/layout.hpp"
#include "tests/torture/host/tour.hpp"

namespace barehca::torture {
namespace {

using common::eqe;
using common::Eqe;
using common::EventType;

/// A region's mapping has whole pages, and so more of the heap than the program may read.
[[gnu::no_sanitize_address, gnu::noinline]] void copy_as_the_card(u8* to, const volatile u8* from,
                                                                  u64 bytes) {
  for (u64 at = 0; at < bytes; at += sizeof(u64))
    *reinterpret_cast<u64*>(to + at) = *reinterpret_cast<const volatile u64*>(from + at);
}

class Events : public Bench {
 protected:
  void SetUp() override {
    tour_.take_all_steps();
    std::ignore = events();
  }

  std::vector<Event> events() { return events_within(held_.device, 50ms); }

  void raise_drained() {
    held_.client.modify({.state = QpState::send_drained, .notify_when_drained = true});
    advance(1ms);
    held_.client.modify({.state = QpState::ready_to_send});
  }

  [[nodiscard]] bool is_drained_event(const u8* entry) const {
    return eqe.type.read(entry) == EventType::drained && Qpn{eqe.queue.read(entry)} == held_.client.number();
  }

  /// By two events in a row, since a context with a random key or PSN can look like one. Of the mappings
  /// that hold them, the smallest is the ring's own.
  void find_ring() {
    raise_drained();
    raise_drained();
    for (const auto& [iova, memory] : hooks.mappings) {
      std::vector<u8> copy(memory.size());
      copy_as_the_card(copy.data(), memory.data(), memory.size());
      for (u64 at = Eqe::size; at < memory.size(); at += Eqe::size) {
        if (!is_drained_event(&copy[at - Eqe::size]) || !is_drained_event(&copy[at])) continue;
        if (ring_.empty() || memory.size() < ring_.size()) ring_ = memory;
      }
    }
    std::ignore = events();
    while (u8* const entry = drained_event()) eqe.queue.write(entry, 0);
  }

  [[nodiscard]] u8* drained_event() const {
    for (u64 at = 0; at < ring_.size(); at += Eqe::size) {
      if (is_drained_event(&ring_[at])) return &ring_[at];
    }
    return nullptr;
  }

  /// For an event that the model never raises: has it raise another, and rewrites that in the ring.
  void forge(EventType type, u32 number) {
    if (ring_.empty()) find_ring();
    raise_drained();
    u8* const entry = drained_event();
    ASSERT_NE(entry, nullptr) << "the event is nowhere in the card's memory";
    eqe.type.write(entry, type);
    eqe.queue.write(entry, number);
  }

  Tour tour_{*this};
  Tour::Held& held_ = tour_.held;
  Bytes ring_;
};

TEST_P(Events, ACqThatOverflowsTakesItsQueuePairDownWithQpFatal) {
  const CompletionQueue small = held_.device.create_cq({.depth = 1});
  QueuePair queue = held_.pd.create_rc({.cq = small, .allow = Access::remote_write});
  queue.connect(queue.endpoint());
  for (u32 i = 0; i <= small.depth() + 1; ++i) check(queue.post(Write{}));
  const std::vector<Event> expected{{EventKind::cq_error, small.number()},
                                    {EventKind::qp_fatal, value_of(queue.number())}};
  EXPECT_EQ(events(), expected);
  EXPECT_EQ(queue.state(), QpState::error);
  for (const std::string& broken : take_broken_rules()) EXPECT_TRUE(mentions(broken, "overflow")) << broken;
}

TEST_P(Events, APeerThatMigratesToAnotherPathThanOursRaisesQpMigrationFailed) {
  const Lid lid = held_.client.endpoint().lid;
  QueuePair mover = held_.pd.create_rc({.cq = held_.cq, .allow = Access::remote_write});
  QueuePair follower = held_.pd.create_rc({.cq = held_.cq, .allow = Access::remote_write});
  mover.connect(follower.endpoint());
  follower.connect(mover.endpoint());
  mover.modify({.alternate = AlternatePath{{lid}}, .migration = Migration::rearm});
  follower.modify({.alternate = AlternatePath{{Lid{0x777}}}, .migration = Migration::rearm});
  for (QueuePair* from : {&mover, &follower, &mover}) {
    check(from->post(Write{}));
    check(held_.cq.wait(patience));
  }
  ASSERT_EQ(follower.query().attributes->migration, Migration::armed);

  mover.modify({.migration = Migration::migrated});
  check(mover.post(Write{}));
  EXPECT_GE(std::ranges::count(events(), Event{EventKind::qp_migration_failed, value_of(follower.number())}),
            1);
}

TEST_P(Events, AProgramThatDoesNotCollectThemGetsTheFirstAndThenEventsLost) {
  constexpr u64 kept = verbs::EventQueue::capacity;
  for (u64 i = 0; i < kept + 10; ++i) {
    raise_drained();
    if (i % 1000 == 0) held_.device.progress();
  }
  held_.device.progress();
  std::vector expected(kept, Event{EventKind::qp_drained, value_of(held_.client.number())});
  expected.push_back({EventKind::events_lost, 0});
  EXPECT_TRUE(events() == expected);
}

TEST_P(Events, TheCardsOwnReportsOfAnSrqErrorAndOfAnOverflowArePassedOn) {
  forge(EventType::srq_fatal, held_.srq.number());
  forge(EventType::eq_overflow, 1);
  EXPECT_EQ(events(),
            (std::vector<Event>{{EventKind::srq_error, held_.srq.number()}, {EventKind::events_lost, 0}}));
}

TEST_P(Events, AFatalEventStopsTheCardThoughItsErrorBufferIsEmpty) {
  forge(EventType::card_fatal, 0);
  EXPECT_EQ(events_within(held_.device, 1s), (std::vector{Event{EventKind::device_fatal, 0}}));
  EXPECT_FALSE(hooks.bus_mastering);
  EXPECT_EQ(take_broken_rules(true), no_broken_rules);
}

TEST_P(Events, ThoseOfNoKnownTypeOrObjectReachNobody) {
  constexpr u32 first_unused_number = 0x800000;
  std::mt19937_64 random{seed()};
  for (u32 code = 0; code <= eqe.type.max(); ++code) {
    const auto type = static_cast<EventType>(code);
    if (type == EventType::card_fatal || type == EventType::eq_overflow) continue;
    forge(type, first_unused_number + static_cast<u32>(random() % first_unused_number));
    held_.device.progress();
  }
  EXPECT_EQ(events(), std::vector<Event>{});
  EXPECT_TRUE(logged("ignored an unexpected event of type 0xff"));
  std::ignore = take_broken_rules();  // Tavor wants each completion event acknowledged, for whichever CQ
  raise_drained();
  EXPECT_EQ(events().size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Host, Events, families, family_name);

/// As on a host that cannot deliver MSI-X.
class Deaf final : public Relay {
 public:
  using Relay::Relay;
  std::optional<int> enable_interrupt() override { return {}; }
};

class NoInterruptInRealTime : public testing::TestWithParam<std::string> {};

TEST_P(NoInterruptInRealTime, ThePortComesUpAndACqWakesAllTheSame) {
  constexpr auto on_a_busy_machine = 300s;
  provider::Slot slot = provider::claim("model:" + GetParam(), {});
  insert_relay<Deaf>(slot);
  Device device = bring_up(std::move(slot), {});
  ASSERT_EQ(detail::object_of(device).adapter->interrupt(), std::nullopt);
  device.port(1).wait_active(on_a_busy_machine);
  CompletionQueue cq = device.create_cq();
  QueuePair queue = device.create_pd().create_rc({.cq = cq, .allow = Access::remote_write});
  queue.connect(queue.endpoint(), {.ack_timeout = 0});
  for (u64 id = 0; id < 3; ++id) {
    cq.arm();
    check(queue.post(Write{.id = id}));
    ASSERT_TRUE(cq.sleep(on_a_busy_machine));
    EXPECT_EQ(check(cq.wait(on_a_busy_machine)).id, id);
  }
  EXPECT_EQ(device.model()->broken_rules(), no_broken_rules);
}

INSTANTIATE_TEST_SUITE_P(Host, NoInterruptInRealTime, families, family_name);

}  // namespace
}  // namespace barehca::torture
