// What can be shown without a kernel that has VFIO. tests/lab has the rest.
#include <linux/vfio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/base/descriptor.hpp"
#include "lib/pci/vfio/diagnosis.hpp"
#include "lib/pci/vfio/function.hpp"
#include "lib/pci/vfio/window.hpp"
#include "tests/unit/pci/fake_host.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::pci::vfio {
namespace {

using test::refused;

constexpr Address card{.bus = 3};
constexpr u32 bridge_class = 0x060400;

class Vfio : public testing::Test {
 protected:
  [[nodiscard]] auto opening() const {
    return [this] { open_function(host, host.find(card).value()); };
  }

  test::FakeHost fake;
  Host host = fake.host();
};

TEST_F(Vfio, SysfsDescribesAFunction) {
  fake.add({.address = "0000:03:00.0", .id = {0x15b3, 0x6282}, .driver = "ib_mthca", .group = 12, .node = 1});
  const FunctionInfo info = host.find(card).value();
  EXPECT_EQ(info.id, (Id{0x15b3, 0x6282}));
  EXPECT_EQ(info.driver, "ib_mthca");
  EXPECT_EQ(info.iommu_group, 12U);
  EXPECT_EQ(info.numa_node, 1);
  EXPECT_FALSE(info.is_bridge);
  EXPECT_FALSE(host.find({.bus = 4}));
}

TEST_F(Vfio, MinusOneIsNoNode) {
  fake.add({.address = "0000:03:00.0", .node = -1});
  EXPECT_FALSE(host.find(card).value().numa_node);
}

TEST_F(Vfio, OnlyBusAloneCountsAsABusReset) {
  EXPECT_FALSE(host.resets_by_bus(card));
  fake.write("/sys/bus/pci/devices/0000:03:00.0/reset_method", "pm bus\n");
  EXPECT_FALSE(host.resets_by_bus(card));
  fake.write("/sys/bus/pci/devices/0000:03:00.0/reset_method", "bus\n");
  EXPECT_TRUE(host.resets_by_bus(card));
}

TEST_F(Vfio, NoIommuSaysHowToTurnItOn) {
  fake.add({.address = "0000:03:00.0", .driver = "ib_mthca", .group = std::nullopt});
  EXPECT_TRUE(refused(opening(), {"0000:03:00.0", "not behind an IOMMU", "intel_iommu=on"}));
}

TEST_F(Vfio, NoIommuModeIsNoIommu) {
  fake.add({.address = "0000:03:00.0"});
  fake.write("/sys/kernel/iommu_groups/7/name", "vfio-noiommu\n");
  EXPECT_TRUE(refused(opening(), {"not behind an IOMMU"}));
}

TEST_F(Vfio, AnotherDriverIsNamed) {
  fake.add({.address = "0000:03:00.0", .driver = "ib_mthca"});
  EXPECT_TRUE(refused(opening(), {"bound to ib_mthca", "barehca bind 0000:03:00.0"}));
}

TEST_F(Vfio, NoDriverSaysHowToBind) {
  fake.add({.address = "0000:03:00.0", .driver = ""});
  EXPECT_TRUE(refused(opening(), {"no driver", "barehca bind 0000:03:00.0"}));
}

TEST_F(Vfio, TheSiblingIsBlamedAndNotTheBridge) {
  fake.add({.address = "0000:00:01.0", .driver = "pcieport", .class_code = bridge_class});
  fake.add({.address = "0000:03:00.0"});
  fake.add({.address = "0000:04:00.0", .driver = "nvme"});
  EXPECT_TRUE(refused(opening(), {"group 7", "0000:04:00.0", "nvme"}));
}

TEST_F(Vfio, HarmlessGroupMembersAreNoObstacle) {
  fake.add({.address = "0000:00:01.0", .driver = "pcieport", .class_code = bridge_class});
  fake.add({.address = "0000:03:00.0"});
  fake.add({.address = "0000:04:00.0", .driver = ""});
  fake.add({.address = "0000:05:00.0", .driver = "pci-stub"});
  fake.add({.address = "0000:06:00.0", .driver = "nvme", .group = 8});
  EXPECT_NO_THROW(require_ready(host, host.find(card).value()));
}

TEST_F(Vfio, AMissingNodeIsNamedAndNoDescriptorLeaks) {
  fake.add({.address = "0000:03:00.0"});
  EXPECT_TRUE(refused(opening(), {"/dev/vfio/vfio does not exist", "modprobe"}));
  fake.write("/dev/vfio/vfio", "");
  const int first_free = Descriptor{::dup(STDERR_FILENO)}.get();
  EXPECT_TRUE(refused(opening(), {"/dev/vfio/7 does not exist"}));
  EXPECT_EQ(Descriptor{::dup(STDERR_FILENO)}.get(), first_free);
}

TEST_F(Vfio, ALackOfPermissionNamesTheNode) {
  EXPECT_TRUE(refused([&] { fail_to_open(host, card, "/dev/vfio/7", EACCES); },
                      {"permission", "chown", "/dev/vfio/7"}));
}

TEST_F(Vfio, TheHolderIsNamedIfItCanBeSeen) {
  const auto opening_busy = [&] { fail_to_open(host, card, host.vfio_node("7"), EBUSY); };
  fake.link("/proc/41/fd/3", "/dev/vfio/70");
  EXPECT_TRUE(refused(opening_busy, {"another process", "fuser"}));
  fake.link("/proc/42/fd/5", "/dev/vfio/7");
  fake.write("/proc/42/comm", "test\x1bpmd\n");
  EXPECT_TRUE(refused(opening_busy, {"process 42 (test\\x1bpmd)"}));
}

TEST_F(Vfio, TheLockedMemoryLimitIsGivenWithWhatIsNeeded) {
  rlimit before{};
  ASSERT_EQ(::getrlimit(RLIMIT_MEMLOCK, &before), 0);
  const rlimit low{.rlim_cur = 64 * 1024, .rlim_max = before.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_MEMLOCK, &low), 0);
  fake.write("/proc/self/status", "Name:\ttest\nVmLck:\t      32 kB\n");
  EXPECT_TRUE(refused([&] { fail_to_map(host, "card", 48 * 1024, ENOMEM); },
                      {"limit is 64 KiB", "80 KiB is needed", "ulimit -l"}));
  EXPECT_FALSE(refused([&] { fail_to_map(host, "card", 4096, ENOMEM); }, {"ulimit -l"}));
  ::setrlimit(RLIMIT_MEMLOCK, &before);
}

/// The kernel's answers, as 32-bit words.
ConstBytes bytes_of(const std::vector<u32>& words) {
  return {reinterpret_cast<const u8*>(words.data()), words.size() * sizeof(u32)};
}

constexpr u32 capability(u16 id) { return 1U << 16 | id; }

TEST(VfioInfo, ARegionIsMappedWholeOrNotAtAll) {
  const Region whole = parse_region(bytes_of({32, VFIO_REGION_INFO_FLAG_MMAP, 2, 0, 0x800000, 0, 0, 0x200}));
  EXPECT_EQ(whole.file_offset, u64{2} << 40);
  EXPECT_EQ(whole.mappable, (std::vector<Area>{{0, 0x800000}}));
  EXPECT_TRUE(parse_region(bytes_of({32, VFIO_REGION_INFO_FLAG_READ, 7, 0, 256, 0, 0, 0})).mappable.empty());
}

TEST(VfioInfo, ASparseRegionListsItsParts) {
  std::vector<u32> answer{88, VFIO_REGION_INFO_FLAG_MMAP | VFIO_REGION_INFO_FLAG_CAPS, 0, 32, 0x100000, 0, 0,
                          0};
  answer.insert(answer.end(), {capability(VFIO_REGION_INFO_CAP_TYPE), 40});
  answer.insert(answer.end(), {capability(VFIO_REGION_INFO_CAP_SPARSE_MMAP), 0, 2, 0});
  answer.insert(answer.end(), {0, 0, 0x82000, 0, 0x83000, 0, 0x7d000, 0});
  EXPECT_EQ(parse_region(bytes_of(answer)).mappable, (std::vector<Area>{{0, 0x82000}, {0x83000, 0x7d000}}));
}

TEST(VfioInfo, IovaRangesAreThoseReportedOr39Bits) {
  std::vector<u32> answer{72, VFIO_IOMMU_INFO_CAPS, 0x1000, 0, 24, 0};
  answer.insert(answer.end(), {capability(VFIO_IOMMU_TYPE1_INFO_CAP_IOVA_RANGE), 0, 2, 0});
  answer.insert(answer.end(), {0, 0, 0xfedfffff, 0, 0xfef00000, 0, 0xffffffff, 0xffff});
  EXPECT_EQ(parse_iova_ranges(bytes_of(answer)),
            (std::vector<IovaRange>{{Iova{0}, Iova{0xfedfffff}}, {Iova{0xfef00000}, Iova{0xffffffffffff}}}));
  EXPECT_EQ(parse_iova_ranges(bytes_of({24, VFIO_IOMMU_INFO_PGSIZES, 0x1000, 0, 0, 0})),
            (std::vector<IovaRange>{{Iova{0}, Iova{0x7fffffffff}}}));
}

TEST(VfioWindow, ReachesMappedAndUnmappedPartsAlikeAndNothingOutside) {
  const Descriptor file{::memfd_create("device", MFD_CLOEXEC)};
  ASSERT_EQ(::ftruncate(file.get(), 0x5000), 0);
  const Window whole_file{file.get(), {.size = 0x5000}};
  const Window window{file.get(),
                      {.file_offset = 0x1000, .size = 0x3000, .mappable = {{0, 0x1000}, {0x2000, 0x1000}}}};

  EXPECT_NE(window.mapped(0x2ffc, 4), nullptr);
  EXPECT_EQ(window.mapped(0x1000, 4), nullptr);
  for (const u32 offset : {0xffcU, 0x1a50U, 0x2ffcU}) {
    window.write(offset, offset);
    EXPECT_EQ(window.read<u32>(offset), offset);
    EXPECT_EQ(whole_file.read<u32>(0x1000 + offset), offset);
  }
  window.write(0x3000, 1U);
  EXPECT_EQ(whole_file.read<u32>(0x4000), 0U);
  EXPECT_EQ(window.read<u32>(0x3000), ~0U);
  EXPECT_EQ(window.read<u32>(~u64{3}), ~0U);
}

}  // namespace
}  // namespace barehca::pci::vfio
