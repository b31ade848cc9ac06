#include <barehca/barehca.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "tests/unit/verbs/error_text.hpp"

namespace barehca::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr Timeout patience = 60s;

std::string status_of(const fs::path& thread, const std::string& key) {
  std::ifstream status{thread / "status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":\t")) return line.substr(key.size() + 2);
  }
  return {};
}

std::vector<fs::path> progress_threads() {
  std::vector<fs::path> threads;
  for (const auto& thread : fs::directory_iterator{"/proc/self/task"}) {
    if (status_of(thread, "Name") == "barehca") threads.push_back(thread);
  }
  return threads;
}

Device open_active(const char* name, const DeviceOptions& options = {}) {
  Device device = Device::open(name, options);
  for (std::uint8_t port = 1; port <= device.info().ports; ++port) device.port(port).wait_active(patience);
  return device;
}

TEST(Progress, ThreadTakesNoneOfTheProgramsSignals) {
  const Device device = open_active("model:sinai");
  const auto threads = progress_threads();
  ASSERT_EQ(threads.size(), 2);  // the card's and its companion's
  for (const fs::path& thread : threads) {
    const auto blocked = std::stoull(status_of(thread, "SigBlk"), nullptr, 16);
    for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGUSR1, SIGCHLD})
      EXPECT_TRUE(blocked >> (signal - 1) & 1) << signal;
  }
}

TEST(Progress, IdleThreadWakesAFewTimesASecond) {
  Device device = open_active("model:arbel");
  const fs::path thread = progress_threads().back();
  const auto sleeps = [&] { return std::stoull(status_of(thread, "voluntary_ctxt_switches")); };
  const auto start = std::chrono::steady_clock::now();
  const auto before = sleeps();
  while (device.next_event(1s)) continue;
  const auto count = sleeps() - before;
  EXPECT_LE(count, 20 * ((std::chrono::steady_clock::now() - start) / 1s + 1));
}

TEST(Progress, ManualDeviceHasNoThreadAndItsWaitsDoTheWork) {
  const auto before = progress_threads().size();
  const Device device = open_active("model:sinai", {.progress = Progress::manual});
  EXPECT_LE(progress_threads().size(), before);
}

TEST(Progress, TwoManualDevicesComeUpOnTheProgramsCalls) {
  auto first = Device::open("model:sinai,cable=manual", {.progress = Progress::manual});
  auto second = Device::open("model:sinai,cable=manual", {.progress = Progress::manual});
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (first.port(1).info().state != PortState::active) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    first.progress();
    second.progress();
    std::this_thread::yield();
  }
}

TEST(Progress, ExtremeTimeoutsDoNotOverflow) {
  for (const char* name : {"model:sinai", "model:sinai,stepped"}) {
    auto device = Device::open(name, {.command_timeout = Timeout::max()});
    EXPECT_TRUE(device.next_event(Timeout::max()));
    device.port(1).wait_active(Timeout::max());
    auto cq = device.create_cq();
    EXPECT_FALSE(cq.sleep(Timeout::min()));
    EXPECT_THAT(error_text([&] { return cq.wait(Timeout::min()); }, std::errc::timed_out),
                HasSubstr("no completion"));
  }
}

TEST(Progress, FailureIsReportedOnceWithinASecond) {
  Device device = open_active("model:sinai,stepped");
  while (device.next_event(1s)) continue;
  device.model()->fail_card();
  EXPECT_EQ(device.next_event(1s), (Event{EventKind::device_fatal, 0}));
  EXPECT_EQ(device.next_event(10s), std::nullopt);
}

TEST(Progress, FailureEndsWaitsThatWouldLastForEver) {
  Device device = open_active("model:sinai");
  auto slept_on = device.create_cq();
  auto polled = device.create_cq();
  slept_on.arm();
  auto sleeper = std::async(std::launch::async, [&] { slept_on.sleep(Timeout::max()); });
  auto poller = std::async(std::launch::async, [&] { polled.wait(Timeout::max()); });
  device.model()->fail_card();
  EXPECT_NE(error_text([&] { sleeper.get(); }, std::errc::io_error), "");
  EXPECT_NE(error_text([&] { poller.get(); }, std::errc::io_error), "");
}

/// Its worth is mostly under ThreadSanitizer.
TEST(Threads, CreateQueryAndDestroyOnSharedParents) {
  Device device = open_active("model:arbel");
  auto pd = device.create_pd();
  auto shared_cq = device.create_cq();
  auto srq = pd.create_srq();
  auto shared_qp = pd.create_ud({.cq = shared_cq});
  const auto demand = shared_cq.demand();
  const auto work = [&](std::uint8_t number) {
    std::vector<char> bytes(5000);
    for (int round = 0; round < 20; ++round) {
      const auto region = pd.register_memory(bytes);
      auto own_cq = device.create_cq({.depth = 16});
      auto rc = pd.create_rc({.cq = own_cq, .receive_cq = &shared_cq, .srq = &srq});
      auto ud = pd.create_ud({.cq = shared_cq});
      const auto address = pd.create_address({.lid = device.port(1).info().lid});
      rc.connect(rc.endpoint());
      ud.attach({0xff, static_cast<std::uint8_t>(number % 2)});
      EXPECT_GE(own_cq.fit(), own_cq.demand());
      EXPECT_EQ(rc.state(), QpState::ready_to_send);
      EXPECT_EQ(shared_qp.state(), QpState::ready_to_send);
      EXPECT_GT(device.usage().pinned_bytes, 0);
      device.next_event();
    }
  };
  std::vector<std::future<void>> workers;
  for (const std::uint8_t number : {0, 1, 2, 3})
    workers.push_back(std::async(std::launch::async, work, number));
  for (auto& worker : workers) worker.get();
  EXPECT_EQ(shared_cq.demand(), demand);
  EXPECT_EQ(device.model()->broken_rules(), std::vector<std::string>{});
}

}  // namespace
}  // namespace barehca::test
