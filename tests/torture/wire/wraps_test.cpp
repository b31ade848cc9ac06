// Counters that months of traffic would wrap are started just below their wraps, in driver and card alike.
// A counter that passes 2^31 or 2^32 wraps at 16 and at 24 bits in the same step.
#include "drivers/common/objects/completion_queue.hpp"
#include "drivers/common/objects/event_queue.hpp"
#include "lib/model/probe.hpp"
#include "lib/verbs/objects.hpp"
#include "tests/torture/wire/stream.hpp"

// No handle leads to a driver's event queue, so the linker's --wrap routes its collect() through here.
#define COLLECT "_ZN7barehca6common10EventQueue7collectERNS_8provider9EventSinkE"
using Collect = void(barehca::common::EventQueue*, barehca::provider::EventSink&);
Collect real_collect asm("__real_" COLLECT);
Collect note_and_collect asm("__wrap_" COLLECT);

namespace {
barehca::common::EventQueue* last_collected = nullptr;
}

void note_and_collect(barehca::common::EventQueue* queue, barehca::provider::EventSink& sink) {
  real_collect(last_collected = queue, sink);
}

namespace barehca::torture {
namespace {

using detail::object_of;
using model::Probe;

constexpr std::array wraps{u64{1} << 31, u64{1} << 32};
constexpr u32 range_16 = 1 << 16;
constexpr u32 range_24 = 1 << 24;

struct EventCounters : common::EventQueue {
  static u32& consumed(EventQueue& queue) { return queue.*&EventCounters::consumed_; }
  static u32 entries(const EventQueue& queue) { return queue.*&EventCounters::entries_; }
};

common::CompletionRing& ring_of(const CompletionQueue& cq) {
  return *static_cast<common::CompletionRing*>(object_of(cq).cq->ring());
}

/// As if that many completions had come and gone: an even number of laps.
void skip_completions(const CompletionQueue& cq, u64 count) {
  detail::CqObject& object = object_of(cq);
  model::Card& card = card_of(detail::Internals::handle(object.device));
  Probe::of(card).skip_completions(cq.number(), static_cast<u32>(count));
  ring_of(cq).consumed += static_cast<u32>(count);
  static_cast<common::Cq&>(*object.cq).purge({});  // which finds nothing, and tells the card the new count
}

/// The same for both of a QP's rings. The card's counters have 16 bits, so a multiple of that is none to it.
void skip_requests(const End& end, u64 count) {
  const common::CompletionRing& cq = ring_of(end.cq);
  common::QpRings& rings = *cq.qps[value_of(end.qp.number()) & cq.qp_mask];
  for (common::WorkRing* ring : std::initializer_list<common::WorkRing*>{&rings.send, &rings.receive}) {
    ring->posted += count;
    ring->limit += count;
  }
}

using Wraps = OnEveryCard;

TEST_P(Wraps, RequestsCompletionsAndPacketsAreCountedThroughThem) {
  constexpr u32 beyond = 3'000;
  for (const u64 wrap : wraps) {
    for (const Traffic traffic : every_traffic) {
      const auto age = [&](End& end) {
        skip_completions(end.cq, wrap - range_16);
        skip_requests(end, wrap - range_16);
        object_of(end.qp).first_psn = range_24 - beyond;
      };
      Stream stream{bed, traffic, age};
      stream.move(range_16 + beyond);
      EXPECT_EQ(stream.client.qp.counters().sends_finished, wrap + beyond);
      EXPECT_EQ(ring_of(stream.client.cq).consumed, static_cast<u32>(wrap + beyond));
      if (traffic == Traffic::datagrams) continue;
      EXPECT_EQ(conformance::attributes(stream.server.qp).receive_psn, range_16);
    }
  }
}

class AtTheWrap : public OnEveryCard {
 protected:
  /// `action` gets a stream whose completions wait on both sides of a wrap, and which must then go on.
  void straddle(const std::function<void(Stream&)>& action) {
    for (const u64 wrap : wraps) {
      Stream stream{bed, Traffic::rc_sends};
      const u32 two_laps = 2 * (stream.server.cq.depth() + 1);
      const auto before = static_cast<u32>(1 + random.below(Stream::longest_burst - 1));
      skip_completions(stream.server.cq, wrap - two_laps);
      stream.move(two_laps - before);
      stream.start(Stream::longest_burst);
      action(stream);
      stream.move(2 * two_laps);
    }
  }
};

TEST_P(AtTheWrap, ACqGrowsAndShrinks) {
  for (const u32 depth : {Stream::longest_burst, 32 * Stream::longest_burst}) {
    straddle([&](Stream& stream) {
      stream.server.cq.resize(depth);
      stream.finish();
    });
  }
}

TEST_P(AtTheWrap, AnArmedCqWakesAtTheNextCompletionAndNoSooner) {
  straddle([](Stream& stream) {
    stream.finish();
    stream.server.cq.arm();
    EXPECT_FALSE(stream.server.cq.sleep(1ms));
    stream.move(1);
    EXPECT_TRUE(stream.server.cq.sleep(1ms));
  });
}

TEST_P(AtTheWrap, ADestroyedQueuePairTakesOnlyItsOwnCompletionsAway) {
  straddle([](Stream& stream) {
    QueuePair other = stream.server.pd.create_rc({.cq = stream.server.cq});
    check(other.post(conformance::receives(stream.server.memory, Stream::longest_burst)));
    other.modify({.state = QpState::error});
    other = {};
    stream.finish();
  });
}

TEST_P(Wraps, EventsAreCountedThroughThem) {
  Stream stream{bed, Traffic::writes};
  for (const u64 wrap : wraps) {
    bed.client.progress();
    u32& consumed = EventCounters::consumed(*last_collected);
    const u32 two_laps = 2 * EventCounters::entries(*last_collected);
    const auto skipped = static_cast<u32>(wrap - two_laps - round_down(consumed, two_laps));
    Probe::of(card_of(bed.client)).skip_events(skipped);
    consumed += skipped;
    for (u32 event = 0; event < two_laps; ++event) {
      stream.client.cq.arm();
      stream.move(1);
      ASSERT_TRUE(stream.client.cq.sleep(1ms)) << "at " << consumed;
    }
    EXPECT_LT(consumed - static_cast<u32>(wrap), two_laps);
  }
}

RUN_ON_EVERY_CARD(Wraps);
RUN_ON_EVERY_CARD(AtTheWrap);

}  // namespace
}  // namespace barehca::torture
