#include <gtest/gtest.h>

#include <barehca/barehca.hpp>

namespace barehca {
namespace {

using namespace std::chrono_literals;

class EventQueue : public testing::TestWithParam<std::string> {};

TEST_P(EventQueue, WakesOnceForEachEventOnEveryLapOfItsRing) {
  constexpr std::uint64_t smallest_ring = 8192;
  Device device = Device::open("model:" + GetParam() + ",stepped", {.profile = {.completion_queues = 1}});
  device.port(1).wait_active(10s);
  auto pd = device.create_pd();
  auto cq = device.create_cq();
  auto qp = pd.create_rc({.cq = cq, .allow = Access::remote_write});
  qp.connect(qp.endpoint());
  for (std::uint64_t id = 0; id < 2 * smallest_ring + 100; ++id) {
    cq.arm();
    check(qp.post(Write{.id = id}));
    ASSERT_TRUE(cq.sleep(1s)) << id;
    ASSERT_EQ(check(cq.wait(1s)).id, id);
    ASSERT_EQ(cq.acknowledge(), 0U) << id;
  }
  EXPECT_EQ(device.model()->broken_rules(), std::vector<std::string>{});
}

INSTANTIATE_TEST_SUITE_P(Cards, EventQueue, testing::Values("sinai", "tavor", "cx3"),
                         [](const auto& card) { return card.param; });

}  // namespace
}  // namespace barehca
