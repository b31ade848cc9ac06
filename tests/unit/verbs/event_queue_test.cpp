#include "lib/verbs/event_queue.hpp"

#include <gtest/gtest.h>
#include <poll.h>

namespace barehca::verbs {
namespace {

bool readable(const Signal& signal) {
  pollfd watched{.fd = signal.descriptor(), .events = POLLIN};
  return poll(&watched, 1, 0) == 1;
}

TEST(EventQueue, IsReadableExactlyWhileAnEventWaits) {
  EventQueue queue;
  EXPECT_FALSE(readable(queue.waiting()));
  queue.push({EventKind::port_down, 1});
  queue.push({EventKind::port_active, 2});
  EXPECT_EQ(queue.pop(), (Event{EventKind::port_down, 1}));
  EXPECT_TRUE(readable(queue.waiting()));
  EXPECT_EQ(queue.pop(), (Event{EventKind::port_active, 2}));
  EXPECT_FALSE(readable(queue.waiting()));
  EXPECT_EQ(queue.pop(), std::nullopt);
}

TEST(EventQueue, ForgetsOnlyTheObjectThatIsGone) {
  EventQueue queue;
  {
    const EventQueue::Subscription cq{queue, Subject::cq, 7};
    {
      const EventQueue::Subscription qp{queue, Subject::qp, 7};
      queue.push({EventKind::qp_fatal, 7});
      queue.push({EventKind::cq_error, 7});
    }
    queue.push({EventKind::qp_drained, 7});
    EXPECT_EQ(queue.pop(), (Event{EventKind::cq_error, 7}));
    EXPECT_EQ(queue.pop(), std::nullopt);
    queue.push({EventKind::cq_error, 7});
  }
  EXPECT_FALSE(readable(queue.waiting()));
}

TEST(EventQueue, OverflowKeepsTheOldestSaysSoOnceAndNeverLosesAFatalError) {
  EventQueue queue;
  for (u32 i = 0; i < 2 * EventQueue::capacity; ++i) queue.push({EventKind::port_active, i});
  queue.push({EventKind::device_fatal, 0});
  for (u32 i = 0; i < EventQueue::capacity; ++i) ASSERT_EQ(queue.pop(), (Event{EventKind::port_active, i}));
  EXPECT_EQ(queue.pop(), (Event{EventKind::events_lost, 0}));
  EXPECT_EQ(queue.pop(), (Event{EventKind::device_fatal, 0}));
  EXPECT_EQ(queue.pop(), std::nullopt);
}

TEST(EventQueue, CountsTheWakeUpsOfEachCq) {
  EventQueue queue;
  EventQueue::Subscription first{queue, Subject::cq, 1};
  EventQueue::Subscription second{queue, Subject::cq, 2};
  const Signal& woken = first.wakeups();
  for (const u32 number : {1, 1, 3}) queue.wake_cq(number);
  EXPECT_EQ(woken.take(), 2);
  EXPECT_FALSE(readable(woken));
  EXPECT_FALSE(readable(second.wakeups()));
}

}  // namespace
}  // namespace barehca::verbs
