// A program with an EAL, asked through its telemetry socket as dpdk-telemetry.py would ask it.
#include <gtest/gtest.h>
#include <rte_eal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/descriptor.hpp"
#include "tests/cli/loopback.hpp"

namespace barehca {
namespace {

using Json = nlohmann::json;

class Telemetry : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    ::setenv("RUNTIME_DIRECTORY", folder.c_str(), 1);
    static std::vector<std::string> words{"telemetry_test",
                                          "--no-huge",
                                          "--no-pci",
                                          "--no-shconf",
                                          "--lcores=0@" + std::to_string(::sched_getcpu()),
                                          "-m128",
                                          "--log-level=lib.eal:error"};
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) arguments.push_back(word.data());
    ASSERT_GE(rte_eal_init(static_cast<int>(arguments.size()), arguments.data()), 0);
  }

  static void TearDownTestSuite() {
    rte_eal_cleanup();
    std::filesystem::remove_all(folder);
  }

  void SetUp() override {
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder + "/dpdk/rte/dpdk_telemetry.v2").copy(address.sun_path, sizeof address.sun_path - 1);
    const timeval timeout{.tv_sec = test::patience.count()};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    ASSERT_EQ(::connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_TRUE(receive().contains("version"));
  }

  [[nodiscard]] Json ask(const std::string& question) const {
    EXPECT_GT(::send(socket_.get(), question.data(), question.size(), 0), 0);
    return receive().at(question.substr(0, question.find(',')));
  }

 private:
  [[nodiscard]] Json receive() const {
    constexpr std::size_t longest_answer = 16384;
    std::string text(longest_answer + 1, '\0');
    EXPECT_GT(::recv(socket_.get(), text.data(), longest_answer, 0), 0);
    return Json::parse(text.c_str());
  }

  static inline std::string folder = testing::TempDir() + "barehca-XXXXXX";
  Descriptor socket_{::socket(AF_UNIX, SOCK_SEQPACKET, 0)};
};

TEST_F(Telemetry, ShowsADeviceItsPortsAndItsQueues) {
  test::Loopback held{"model:arbel"};
  held.post_receives(5);
  held.send(3);
  const std::string sender = std::to_string(value_of(held.sender.number()));

  EXPECT_EQ(ask("/barehca/list"), Json::array({0}));
  Json info = ask("/barehca/info,0");
  EXPECT_EQ(info["device"], "model:arbel");
  EXPECT_EQ(info["memory"], "EAL ordinary pages");
  EXPECT_EQ(ask("/barehca/ports,0"), Json::array({1, 2}));
  EXPECT_EQ(ask("/barehca/port,0,1")["state"], "active");
  EXPECT_EQ(ask("/barehca/queue_pairs,0").size(), 2U);
  EXPECT_EQ(ask("/barehca/queue_pair,0," + sender)["sends_finished"], 3);
  EXPECT_EQ(ask("/barehca/completion_queue,0," + std::to_string(held.send_cq.number()))["depth"],
            held.send_cq.depth());
  EXPECT_EQ(ask("/barehca/shared_receive_queue, 0, " + std::to_string(held.srq.number()))["outstanding"], 5);
}

TEST_F(Telemetry, ListsMoreQueuesThanOneAnswerHolds) {
  constexpr std::size_t count = 520;
  Device device = Device::open("model:sinai");
  std::vector<CompletionQueue> queues;
  while (queues.size() < count) queues.push_back(device.create_cq({.depth = 1}));
  const Json first = ask("/barehca/completion_queues,0");
  const Json rest =
      ask("/barehca/completion_queues,0," + std::to_string(first.back().get<std::uint64_t>() + 1));
  EXPECT_LT(first.size(), count);
  EXPECT_EQ(first.size() + rest.size(), count);
}

TEST_F(Telemetry, AnswersNullToABadQuestionAndForgetsAClosedDevice) {
  Device device = Device::open("model:sinai");
  for (const char* question : {"/barehca/info", "/barehca/info,1", "/barehca/info,x", "/barehca/port,0",
                               "/barehca/port,0,2", "/barehca/port,0,-1", "/barehca/ports,0,1,1"}) {
    EXPECT_TRUE(ask(question).is_null()) << question;
  }
  device = {};
  EXPECT_EQ(ask("/barehca/list"), Json::array());
  EXPECT_TRUE(ask("/barehca/info,0").is_null());
}

}  // namespace
}  // namespace barehca
