// What barehca top shows of devices that this process holds.
#include <gtest/gtest.h>
#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>

#include "apps/barehca/top/holders.hpp"
#include "apps/barehca/top/screen.hpp"
#include "tests/cli/loopback.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::cli::top {
namespace {

using test::Loopback;
using test::patience;

Json look(const std::string& device = "", Seconds timeout = patience) {
  return ask_holders({device, static_cast<u32>(::getpid())}, timeout);
}

Json numbered(const Json& parts, u64 number) {
  for (const Json& part : parts) {
    if (part.at("number") == number) return part;
  }
  return {};
}

class TopOn : public testing::TestWithParam<std::string> {};

TEST_P(TopOn, ShowsHowFullEachQueueIs) {
  Loopback held{"model:" + GetParam()};
  held.post_receives(5);
  held.send(3);
  check(held.receive_cq.wait(patience));
  check(held.sender.post(Receive{.into = held.region.slice()}));
  check(held.sender.post(Send{.from = held.region.slice(0, 1), .flags = Flags::unsignalled}));

  // The last send is on its way, and no poll will tell when it has arrived.
  Json device;
  const auto waiting = [&] {
    return numbered(device["completion_queues"], held.receive_cq.number())["waiting"];
  };
  const auto deadline = Clock::now() + patience;
  do {
    device = look().at(0);
  } while (waiting() != 3 && Clock::now() < deadline);
  EXPECT_EQ(waiting(), 3);

  Json sender = numbered(device["queue_pairs"], value_of(held.sender.number()));
  EXPECT_EQ(sender["transport"], "rc");
  EXPECT_EQ(sender["state"], "ready_to_send");
  EXPECT_EQ(sender["sends_finished"], 3);
  EXPECT_EQ(sender["sends_outstanding"], 1);
  EXPECT_EQ(sender["receives_outstanding"], 1);
  EXPECT_EQ(sender["send_depth"], held.sender.sizes().send_depth);
  Json receiver = numbered(device["queue_pairs"], value_of(held.receiver.number()));
  EXPECT_EQ(receiver["srq"], held.srq.number());
  EXPECT_EQ(receiver["receives_finished"], 1);
  EXPECT_EQ(numbered(device["shared_receive_queues"], held.srq.number())["outstanding"], 4);
  EXPECT_EQ(device["ports"][0]["state"], "active");
  EXPECT_EQ(device["ports"][0]["lid"], value_of(held.device.port(1).info().lid));
  EXPECT_GT(device["ports"][0]["sent_packets"], 0);
  EXPECT_TRUE(device["failure"].is_null());
  EXPECT_EQ(held.device.model()->broken_rules(), std::vector<std::string>{});
}

INSTANTIATE_TEST_SUITE_P(Top, TopOn, testing::Values("sinai", "tavor", "cx3"));

TEST(Top, ShowsEachDeviceOnceAndNeitherCompanionsNorSteppedModels) {
  const Device sinai = Device::open("model:sinai");
  const Device stepped = Device::open("model:sinai,stepped");
  Device arbel = Device::open("model:arbel");
  EXPECT_EQ(look().size(), 2U);
  EXPECT_EQ(look(" Model:ARBEL ").at(0).at("ports").size(), 2U);
  arbel = {};
  EXPECT_TRUE(test::refused([] { look("model:arbel"); }, {"has no model:arbel open"}));
}

TEST(Top, LooksWhileTrafficRunsAndQueuesComeAndGo) {
  Loopback held{"model:sinai"};
  auto looking = std::async(std::launch::async, [] { return std::array{look(), look()}; });
  while (looking.wait_for(Seconds{0}) != std::future_status::ready) {
    const CompletionQueue cq = held.device.create_cq({.depth = 1});
    const QueuePair passing = held.pd.create_ud({.cq = cq});
    held.post_receives(1);
    held.send(1);
    check(held.receive_cq.wait(patience));
  }
  const auto sent = [&](const Json& devices) {
    return numbered(devices.at(0).at("queue_pairs"), value_of(held.sender.number())).at("sends_finished");
  };
  const auto [first, second] = looking.get();
  EXPECT_LE(sent(first), sent(second));
  EXPECT_LE(sent(second), held.sender.counters().sends_finished);
  EXPECT_EQ(look().at(0).at("queue_pairs").size(), 2U);
}

TEST(Top, AProgramThatMakesItsOwnProgressAnswersOnlyThen) {
  Device device = Device::open("model:sinai", {.progress = Progress::manual});
  EXPECT_TRUE(test::refused([] { look("", Seconds{1}); }, {"no whole answer", "Device::progress()"}));
  auto looking = std::async(std::launch::async, [] { return look(); });
  while (looking.wait_for(std::chrono::milliseconds{1}) != std::future_status::ready) device.progress();
  EXPECT_EQ(looking.get().size(), 1U);
}

TEST(Top, StillAnswersAfterTheCardHasDied) {
  Device device = Device::open("model:sinai");
  device.model()->fail_card();
  while (device.next_event(patience).value().kind != EventKind::device_fatal) continue;
  const Json devices = look();
  EXPECT_TRUE(devices[0]["ports"][0]["sent_packets"].is_null());
  const std::string screen = draw_screen(devices, Json::array());
  EXPECT_NE(screen.find("catastrophic", screen.find("STOPPED")), std::string::npos) << screen;
}

TEST(Top, TheScreenHasRatesAndPutsTheBusiestFirst) {
  Loopback held{"model:sinai"};
  std::vector<QueuePair> more;
  while (more.size() < 18) more.push_back(held.pd.create_rc({.cq = held.send_cq}));
  const Json before = look();
  Json after = before;
  after[0]["time_us"] = before[0]["time_us"].get<u64>() + 2'000'000;
  after[0]["queue_pairs"].back()["sends_finished"] = 86420;
  after[0]["process"] = "\x1b[2J";

  const std::string screen = draw_screen(after, before);
  EXPECT_NE(screen.find("86420  43210"), std::string::npos) << screen;
  EXPECT_NE(screen.find("and 8 more"), std::string::npos) << screen;
  EXPECT_EQ(screen.find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace barehca::cli::top
