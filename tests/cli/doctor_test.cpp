// The checks of barehca doctor, on a host of the test's own making. tests/lab has them on a real one.
#include <algorithm>

#include "apps/barehca/setup/checks.hpp"
#include "tests/unit/pci/fake_host.hpp"

namespace barehca::cli::setup {
namespace {

const std::string card_folder = "/sys/bus/pci/devices/0000:03:00.0";
const std::string nodes = "/sys/devices/system/node";
const std::string hugepages = "/hugepages/hugepages-2048kB/";

class Doctor : public testing::Test {
 protected:
  /// Everything but what `card` lacks is in order.
  void set_up_host(const test::FakeDevice& card = {.address = "0000:03:00.0"}) const {
    fake.add(card);
    fake.write(card_folder + "/current_link_speed", "2.5 GT/s PCIe\n");
    fake.write(card_folder + "/reset_method", "bus\n");
    fake.write("/dev/vfio/vfio", "");
    fake.write("/dev/vfio/7", "");
    set_hugepages("/sys/kernel/mm", 64, 64);
  }

  void set_hugepages(const std::string& where, int reserved, int free) const {
    fake.write(where + hugepages + "nr_hugepages", std::to_string(reserved));
    fake.write(where + hugepages + "free_hugepages", std::to_string(free));
  }

  void add_two_nodes() const {
    fake.write(nodes + "/node0/cpu0", "");
    fake.write(nodes + "/node1/cpu1", "");
    fake.write(nodes + "/node1/cpulist", "1\n");
  }

  [[nodiscard]] std::vector<Finding> findings() const {
    return examine(fake.host(), {fake.host().find({.bus = 3}).value(), chip, unsupported}, user);
  }

  [[nodiscard]] Finding finding(std::string_view check) const {
    const std::vector<Finding> all = findings();
    return all.at(static_cast<std::size_t>(std::ranges::find(all, check, &Finding::check) - all.begin()));
  }

  /// "iommu:problem group:unknown"
  [[nodiscard]] std::string all_but_ok() const {
    std::string text;
    for (const Finding& each : findings()) {
      if (each.verdict == Verdict::ok) continue;
      text += fmt::format("{}{}:{}", text.empty() ? "" : " ", each.check, verdict_names.of(each.verdict));
    }
    return text;
  }

  test::FakeHost fake;
  std::string chip = "MT25204 InfiniHost III Lx (Sinai)";
  std::string unsupported;
  User user{.name = "ada", .cpus = {0, 1}};
};

testing::AssertionResult says(const std::string& text, std::string_view words) {
  if (text.find(words) != std::string::npos) return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << "no \"" << words << "\" in: " << text;
}

TEST_F(Doctor, AHostThatIsSetUpNeedsNoFix) {
  set_up_host();
  EXPECT_EQ(all_but_ok(), "");
  EXPECT_TRUE(is_ready(findings()));
  for (const Finding& each : findings()) EXPECT_EQ(each.fix + each.command, "") << each.check;
}

TEST_F(Doctor, NoSetUpIsOfferedForACardThatCannotBeDriven) {
  set_up_host({.address = "0000:03:00.0", .driver = "mlx5_core"});
  unsupported = "0000:03:00.0 (ConnectX-5): barehca has no driver for this family; use Linux's mlx5 driver";
  EXPECT_EQ(all_but_ok(), "card:problem");
  EXPECT_EQ(finding("card").fix, "use Linux's mlx5 driver");
}

TEST_F(Doctor, TheFirmwareIsBlamedOnlyIfItHidesTheIommu) {
  set_up_host({.address = "0000:03:00.0", .driver = "ib_mthca", .group = std::nullopt});
  EXPECT_EQ(all_but_ok(), "iommu:problem group:unknown binding:problem permissions:unknown");
  EXPECT_FALSE(is_ready(findings()));
  EXPECT_TRUE(says(finding("iommu").fix, "firmware set-up"));
  fake.write("/sys/firmware/acpi/tables/DMAR", "");
  EXPECT_FALSE(says(finding("iommu").fix, "firmware set-up"));
  EXPECT_TRUE(says(finding("iommu").fix, "intel_iommu=on"));
}

TEST_F(Doctor, ACardIsNotItsOwnSibling) {
  set_up_host({.address = "0000:03:00.0", .driver = "ib_mthca"});
  EXPECT_EQ(all_but_ok(), "binding:problem permissions:unknown");
  EXPECT_EQ(finding("binding").command, "barehca bind 0000:03:00.0");
}

TEST_F(Doctor, TheSiblingIsNamedAndNotTheBridge) {
  set_up_host();
  fake.add({.address = "0000:00:01.0", .driver = "pcieport", .class_code = 0x060400});
  EXPECT_EQ(all_but_ok(), "");
  fake.add({.address = "0000:04:00.0", .driver = "nvme"});
  EXPECT_EQ(all_but_ok(), "group:problem");
  EXPECT_TRUE(says(finding("group").detail, "0000:04:00.0, which is bound to nvme"));
}

TEST_F(Doctor, AHolderIsNamed) {
  set_up_host();
  fake.link("/proc/42/fd/5", "/dev/vfio/7");
  EXPECT_TRUE(says(finding("binding").detail, "in use by process 42"));
}

TEST_F(Doctor, AMissingNodeIsAProblem) {
  set_up_host({.address = "0000:03:00.0", .group = 8});
  EXPECT_EQ(all_but_ok(), "permissions:problem");
  EXPECT_TRUE(says(finding("permissions").detail, "/dev/vfio/8 does not exist"));
}

TEST_F(Doctor, TheBusResetIsAdvisedWhereOfferedAndRequiredOnPciX) {
  set_up_host();
  fake.write(card_folder + "/reset_method", "pm\n");
  EXPECT_EQ(all_but_ok(), "");
  fake.write(card_folder + "/reset_method", "pm bus\n");
  EXPECT_EQ(all_but_ok(), "reset:advice");
  EXPECT_EQ(finding("reset").command, "echo bus >" + card_folder + "/reset_method");
  std::filesystem::remove(fake.host().path(card_folder + "/current_link_speed"));
  EXPECT_EQ(all_but_ok(), "reset:problem");
}

TEST_F(Doctor, HugepagesThatAreInUseAreNotCountedOnOrTakenAway) {
  set_up_host();
  set_hugepages("/sys/kernel/mm", 1000, 4);
  EXPECT_EQ(all_but_ok(), "hugepages:advice");
  EXPECT_EQ(finding("hugepages").command, "echo 1060 >/sys/kernel/mm" + hugepages + "nr_hugepages");
}

TEST_F(Doctor, HugepagesAndCpusAreJudgedOnTheCardsNode) {
  set_up_host({.address = "0000:03:00.0", .node = 1});
  add_two_nodes();
  set_hugepages(nodes + "/node1", 0, 0);
  EXPECT_EQ(all_but_ok(), "hugepages:advice numa:advice");
  EXPECT_EQ(finding("hugepages").command, "echo 64 >" + nodes + "/node1" + hugepages + "nr_hugepages");
  EXPECT_TRUE(says(finding("numa").fix, "taskset -c 1"));
  user.cpus = {1};
  EXPECT_EQ(finding("numa").verdict, Verdict::ok);
}

TEST_F(Doctor, AnUnknownNodeMattersOnlyAmongSeveral) {
  set_up_host();
  add_two_nodes();
  EXPECT_EQ(all_but_ok(), "numa:advice");
  EXPECT_TRUE(says(finding("numa").fix, card_folder + "/numa_node"));
}

TEST_F(Doctor, TheLockedMemoryThatIsNeededDependsOnTheCard) {
  set_up_host();
  user.locked_memory_limit = 16 * mebibyte;
  EXPECT_EQ(all_but_ok(), "locked_memory:advice");
  chip = "MT27500 ConnectX-3";
  EXPECT_EQ(all_but_ok(), "locked_memory:problem");
  EXPECT_TRUE(says(finding("locked_memory").detail, "limit is 16384 KiB and at least 32768 KiB is needed"));
  EXPECT_TRUE(says(finding("locked_memory").command, "'ada - memlock unlimited'"));
}

TEST_F(Doctor, AnOddUserNameStaysOutOfCommands) {
  set_up_host();
  user = {.name = "o'brien", .locked_memory_limit = 0};
  EXPECT_EQ(finding("locked_memory").command, "");
  EXPECT_TRUE(says(finding("locked_memory").fix, "ulimit -l"));
}

}  // namespace
}  // namespace barehca::cli::setup
