// The barriers of commands, events and arming, on model cards.
#include <gtest/gtest.h>

#include "lib/model/core/card.hpp"
#include "lib/model/embedded/control.hpp"
#include "lib/verbs/device_object.hpp"
#include "tests/driver/rings/observer.hpp"

namespace barehca {
namespace {

using namespace std::chrono_literals;
using enum Order;

class ControlOrder : public testing::TestWithParam<std::string> {
 protected:
  ControlOrder() {
    device.port(1).wait_active(10s);
    qp.connect(qp.endpoint());
    while (device.next_event(1s)) continue;
  }

  static std::vector<Order> barriers_of(const std::function<void()>& action) {
    std::vector<Order> seen;
    const BarrierObserver observer{[&](Order order) { seen.push_back(order); }};
    action();
    return seen;
  }

  [[nodiscard]] u64 commands_begun() const {
    u64 count = 0;
    model::embedded::Control::of(*device.model()).with_card([&](model::Card& card) {
      count = card.command_faults().commands();
    });
    return count;
  }

  Device device = Device::open("model:" + GetParam() + ",stepped");
  ProtectionDomain pd = device.create_pd();
  CompletionQueue cq = device.create_cq();
  QueuePair qp = pd.create_rc({.cq = cq, .allow = Access::remote_write});
};

TEST_P(ControlOrder, AMailboxIsWrittenBeforeItsCommandAndReadAfterIt) {
  const u64 before = commands_begun();
  std::vector<std::pair<Order, u64>> seen;
  const BarrierObserver observer{[&](Order order) { seen.emplace_back(order, commands_begun() - before); }};
  EXPECT_EQ(qp.state(), QpState::ready_to_send);
  EXPECT_EQ(seen, (decltype(seen){{memory_before_register, 0}, {owner_before_contents, 1}}));
}

TEST_P(ControlOrder, AnArmingsRecordIsWrittenBeforeItsDoorbell) {
  EXPECT_EQ(barriers_of([&] { cq.arm(); }), std::vector{memory_before_register});
}

TEST_P(ControlOrder, AnEventIsReadThenHandedBackThenCounted) {
  cq.arm();
  check(qp.post(Write{}));
  device.model()->advance(1ms);
  std::vector expected{owner_before_contents, contents_before_handback};
  if (GetParam() == "tavor") {
    expected.resize(5, memory_before_register);  // its doorbells disarm the CQ, count, and arm the EQ
  } else if (device.info().family == "mthca") {
    expected.push_back(handback_before_counter);
  }
  EXPECT_EQ(barriers_of([&] { detail::object_of(device).loop.collect_events(); }), expected);
  EXPECT_EQ(cq.acknowledge(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Cards, ControlOrder, testing::ValuesIn(list_models()),
                         [](const auto& card) { return card.param; });

}  // namespace
}  // namespace barehca
