// The driver's use of memory and descriptors under real VFIO, as the guest's kernel counts them.
#include <gtest/gtest.h>

#include <barehca/barehca.hpp>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "tests/lab/guest.hpp"

namespace barehca::lab {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;

std::uint64_t number_after(const std::string& label, const char* file) {
  std::ifstream text{file};
  for (std::string word; text >> word;) {
    if (std::uint64_t number = 0; word == label && text >> number) return number;
  }
  throw std::runtime_error{label + " is not in " + file};
}

/// VFIO charges every page that it pins to the process's locked memory.
std::uint64_t pinned_bytes() { return number_after("VmLck:", "/proc/self/status") * kib; }
std::uint64_t free_hugepages() { return number_after("HugePages_Free:", "/proc/meminfo"); }

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

void expect_write(Device& from, Device& to) {
  std::vector<std::uint32_t> outbox(50'000);
  std::vector<std::uint32_t> inbox(outbox.size());
  std::iota(outbox.begin(), outbox.end(), 1);
  from.port(1).wait_active(patience);
  to.port(1).wait_active(patience);

  auto from_pd = from.create_pd();
  auto to_pd = to.create_pd();
  auto from_cq = from.create_cq();
  auto client = from_pd.create_rc({.cq = from_cq});
  auto server = to_pd.create_rc({.cq = to.create_cq(), .allow = Access::remote_write});
  client.connect(server.endpoint());
  server.connect(client.endpoint());

  const auto source = from_pd.register_memory(outbox);
  const auto target = to_pd.register_memory(inbox, Access::remote_write);
  check(client.post(Write{.from = source.slice(), .to = target.remote()}));
  check(from_cq.wait(patience));
  EXPECT_TRUE(inbox == outbox);
}

/// Every test must give back all that it took.
class Vfio : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(pinned_bytes(), 0);
    EXPECT_EQ(free_hugepages(), hugepages_before);
    EXPECT_EQ(open_descriptors(), descriptors_before);
  }

  const std::uint64_t hugepages_before = free_hugepages();
  const std::ptrdiff_t descriptors_before = open_descriptors();
};

TEST_F(Vfio, OpensAgainAfterClosing) {
  auto peer = Device::open(lab_card(1));
  for (int round = 0; round < 2; ++round) {
    auto device = Device::open(lab_card(0));
    expect_write(device, peer);
  }
}

TEST_F(Vfio, RunsOnItsOwnHugepagesOrOrdinaryPages) {
  auto ordinary = Device::open(lab_card(0), {.pages = Pages::ordinary});
  EXPECT_EQ(ordinary.usage().memory_source, "ordinary pages");
  EXPECT_EQ(free_hugepages(), hugepages_before);

  auto huge = Device::open(lab_card(1));
  EXPECT_EQ(huge.usage().memory_source, "hugepages");
  EXPECT_LT(free_hugepages(), hugepages_before);
  expect_write(huge, ordinary);
}

TEST_F(Vfio, PinsLittleWhenIdleAndMoreOnlyWhileNeeded) {
  constexpr int many = 1000;  // their rings alone outgrow the spare pages of an idle card
  auto device = Device::open(lab_card(0));
  const std::uint64_t limit = (device.info().family == "mthca" ? 16 : 32) * mib;
  const std::uint64_t idle = pinned_bytes();
  EXPECT_LE(idle, limit);
  EXPECT_EQ(idle, device.usage().pinned_bytes);
  {
    auto pd = device.create_pd();
    const auto cq = device.create_cq();
    std::vector<QueuePair> queues(many);
    for (QueuePair& queue : queues) queue = pd.create_qp(Transport::rc, {.cq = cq, .sizes = {1, 1}});
    EXPECT_GT(pinned_bytes(), idle);
  }
  EXPECT_LE(pinned_bytes(), limit);
}

}  // namespace
}  // namespace barehca::lab
