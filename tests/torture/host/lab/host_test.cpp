// What only a real kernel, or a real EAL with VFIO, can do to a driver.
#include <gtest/gtest.h>
#include <linux/capability.h>
#include <rte_eal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <barehca/device.hpp>

#include "tests/lab/guest.hpp"
#include "tests/lab/kernel_counts.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::lab {
namespace {

constexpr std::uint64_t mib = 1 << 20;

/// Root may lock any amount otherwise.
bool give_up_unlimited_locking() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

void expect_an_entry_for_each_huge_page(Device& device) {
  constexpr std::uint64_t pages = 16;
  constexpr std::uint64_t bytes = pages * 2 * mib;
  void* const pool =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
  ASSERT_NE(pool, MAP_FAILED);
  const std::uint64_t before = device.usage().translation_entries;
  {
    const MemoryRegion region = device.create_pd().register_memory(pool, bytes);
    EXPECT_EQ(device.usage().translation_entries - before, pages);
  }
  ::munmap(pool, bytes);
}

void expect_a_refusal_at_the_limit(Device& device) {
  constexpr std::uint64_t fitting = 3;
  std::vector<char> memory(mib);
  const rlimit limit{pinned_bytes() + fitting * mib + mib / 2, RLIM_INFINITY};
  ASSERT_EQ(::setrlimit(RLIMIT_MEMLOCK, &limit), 0);
  ProtectionDomain pd = device.create_pd();
  std::vector<MemoryRegion> regions(fitting);
  for (MemoryRegion& region : regions) region = pd.register_memory(memory);

  const std::uint64_t pinned = pinned_bytes();
  const std::string limit_text = "locked-memory limit is " + std::to_string(limit.rlim_cur / 1024) + " KiB";
  EXPECT_TRUE(test::refused([&] { pd.register_memory(memory); }, {limit_text, "is needed", "ulimit -l"}));
  EXPECT_EQ(pinned_bytes(), pinned);
  regions.pop_back();
  EXPECT_NO_THROW(pd.register_memory(memory));
}

TEST(Limits, AHugepagePoolTakesAnEntryAPageAndLockedMemoryRunsOutCleanly) {
  std::array devices{Device::open(lab_card(0)), Device::open(lab_card(1))};
  for (Device& device : devices) expect_an_entry_for_each_huge_page(device);
  ASSERT_TRUE(give_up_unlimited_locking());
  for (Device& device : devices) expect_a_refusal_at_the_limit(device);
}

// With files for its hugepages, EAL really does unmap its heap and its configuration.
TEST(EalCleanup, ADeviceOutlivesItClosesAndOpensAgain) {
  std::vector<std::string> words{"test", "-l", "0", "--no-pci", "--no-telemetry"};
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  ASSERT_GE(rte_eal_init(static_cast<int>(arguments.size()), arguments.data()), 0);
  Device device = Device::open(lab_card(0));
  ASSERT_EQ(device.usage().memory_source, "EAL hugepages");

  ASSERT_EQ(rte_eal_cleanup(), 0);
  EXPECT_EQ(device.create_pd().create_ud({.cq = device.create_cq({.depth = 1}), .sizes = {1, 1}}).state(),
            QpState::ready_to_send);
  device = {};
  EXPECT_EQ(pinned_bytes(), 0U);
  EXPECT_EQ(Device::open(lab_card(0)).usage().memory_source, "hugepages");
}

}  // namespace
}  // namespace barehca::lab
