// The PCI seam and DMA memory on the kernel's own VFIO, with two cabled cards.
// Arguments that GoogleTest does not take start an EAL.
#include <linux/pci_regs.h>
#include <rte_eal.h>
#include <rte_malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <barehca/barehca.hpp>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "lib/memory/user_memory.hpp"
#include "lib/provider/catalog.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca {
namespace {

using test::refused;

constexpr u64 mib = u64{1} << 20;
constexpr std::chrono::seconds patience{120};

std::string card(int number) {
  const char* address = std::getenv(("LAB_CARD" + std::to_string(number)).c_str());
  if (address == nullptr) throw std::runtime_error{"run this under tools/lab, with two cards"};
  return address;
}

int descriptors_of(std::string_view name) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    if (std::filesystem::read_symlink(entry).native().find(name) != std::string::npos) ++count;
  }
  return count;
}

u64 free_hugepages() {
  u64 count = 0;
  std::ifstream{"/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages"} >> count;
  return count;
}

auto map_huge(u64 bytes, int page_shift, int flags = 0) {
  flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | page_shift << MAP_HUGE_SHIFT;
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc{};
  return std::shared_ptr<u8[]>{static_cast<u8*>(memory), [bytes](u8* start) { ::munmap(start, bytes); }};
}

struct End {
  explicit End(int number) : device{Device::open(card(number))} {}

  Device device;
  ProtectionDomain pd = device.create_pd();
  CompletionQueue cq = device.create_cq();
};

/// `meanwhile` runs after the memory is registered and before it is filled.
void expect_write_arrives(
    End& sender, End& receiver, Bytes from, Bytes to, void (*meanwhile)() = [] {}) {
  sender.device.port(1).wait_active(patience);
  receiver.device.port(1).wait_active(patience);
  const auto source = sender.pd.register_memory(from);
  const auto target = receiver.pd.register_memory(to, Access::remote_write);
  auto client = sender.pd.create_rc({.cq = sender.cq});
  auto server = receiver.pd.create_rc({.cq = receiver.cq, .allow = Access::remote_write});
  client.connect(server.endpoint());
  server.connect(client.endpoint());
  meanwhile();
  std::iota(from.begin(), from.end(), u8{1});
  std::ranges::fill(to, 0);
  check(client.post(Write{.from = source.slice(), .to = target.remote()}));
  check(sender.cq.wait(patience));
  EXPECT_TRUE(std::ranges::equal(from, to));
}

TEST(Seam, ClosingTurnsBusMasteringOffAndLeavesNoDescriptor) {
  for (int round = 0; round < 2; ++round) {
    const provider::Slot slot = provider::claim(card(0), {});
    EXPECT_EQ(slot.function->read_config(PCI_COMMAND, 2) & PCI_COMMAND_MASTER, 0U);
    slot.function->write_config(PCI_COMMAND, 2, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
    EXPECT_EQ(slot.function->bar_size(0), mib);
    EXPECT_NE(slot.function->mapped({2, 0x2000}), nullptr);
    EXPECT_EQ(slot.function->read32({0, mib}), ~0U);
    EXPECT_TRUE(slot.function->enable_interrupt());
    EXPECT_TRUE(refused([] { provider::claim(card(0), {}); }, {"already open in this process"}));
  }
  EXPECT_EQ(descriptors_of("vfio") + descriptors_of("eventfd"), 0);
}

TEST(Seam, TheBridgeResetsTheCardOnlyIfThatIsTheChosenMethod) {
  const std::string method = "/sys/bus/pci/devices/" + card(0) + "/reset_method";
  const provider::Slot slot = provider::claim(card(0), {});
  EXPECT_FALSE(slot.function->reset_from_bridge());
  std::ofstream{method} << "bus";
  EXPECT_TRUE(slot.function->reset_from_bridge());
  EXPECT_NO_THROW(slot.family->open(*slot.function, *slot.dma, *slot.type, {}));
  std::ofstream{method} << "default";
}

TEST(Seam, AddressesFitANarrowIommuAndAvoidItsReservedRegions) {
  const provider::Slot slot = provider::claim(card(0), {});
  const auto buffer = slot.dma->allocate(1);
  const u64 iova = value_of(buffer->iova());
  EXPECT_EQ(std::bit_width(iova), 39U) << "they are taken from the top of what the IOMMU reports";

  std::ifstream regions{"/sys/bus/pci/devices/" + card(0) + "/iommu_group/reserved_regions"};
  u64 first = 0;
  u64 last = 0;
  std::string kind;
  while (regions >> std::hex >> first >> last >> kind) EXPECT_TRUE(iova < first || iova > last) << kind;
  EXPECT_NE(kind, "") << "x86 reserves the interrupt window at least";
}

TEST(Seam, OwnHugepagesAreTakenAndGivenBack) {
  const u64 before = free_hugepages();
  const provider::Slot slot = provider::claim(card(0), {});
  auto buffer = slot.dma->allocate(3 * mib);
  EXPECT_EQ(slot.dma->source(), "hugepages");
  EXPECT_EQ(free_hugepages(), before - 2);
  buffer.reset();
  EXPECT_EQ(free_hugepages(), before);
}

TEST(Seam, OrdinaryPagesTakeOverWhenHugepagesRunOut) {
  const auto all = map_huge(free_hugepages() * 2 * mib, 21);
  const provider::Slot slot = provider::claim(card(0), {});
  const auto buffer = slot.dma->allocate(1);
  EXPECT_EQ(slot.dma->source(), "ordinary pages");
  EXPECT_TRUE(
      refused([] { provider::claim(card(1), {.pages = Pages::huge}).dma->allocate(1); }, {"nr_hugepages"}));
}

TEST(Seam, ASmallPinInAHugepageIsDescribedByThatPage) {
  const provider::Slot slot = provider::claim(card(0), {});
  const auto memory = map_huge(4 * mib, 21);
  for (const u64 offset : {u64{0}, u64{5000}, 2 * mib, 4 * mib - 100}) {
    const auto pin = slot.dma->pin(memory.get() + offset, 100, true);
    EXPECT_EQ(pin->page_shift(), 21U);
    EXPECT_EQ(value_of(pin->iova()) % (2 * mib), offset % (2 * mib));
  }
}

TEST(Seam, GigabytePagesAreRecognised) {
  // The guest has none to give, but the mapping knows its page size before it is touched.
  const auto memory = map_huge(1024 * mib, 30, MAP_NORESERVE);
  for (const u64 offset : {u64{0}, 2 * mib, 4 * mib + 5000, 1024 * mib - 1}) {
    EXPECT_EQ(memory::page_size_at(reinterpret_cast<std::uintptr_t>(memory.get()) + offset), 1024 * mib);
  }
}

TEST(Seam, DmaSurvivesAFork) {
  End first{0};
  End second{1};
  std::vector<u8> from(100000);
  std::vector<u8> to(from.size());
  static pid_t child = -1;
  expect_write_arrives(first, second, from, to, [] {
    child = ::fork();
    if (child == 0) ::_exit(::pause());
  });
  ASSERT_GT(child, 0);
  ::kill(child, SIGKILL);
  EXPECT_EQ(::waitpid(child, nullptr, 0), child);
}

TEST(Eal, TwoCardsShareItsContainerAndOpenAgain) {
  const std::string source = rte_eal_has_hugepages() != 0 ? "EAL hugepages" : "EAL ordinary pages";
  constexpr u64 bytes = 100000;
  std::vector<u8> plain(bytes);
  for (int round = 0; round < 2; ++round) {
    End first{0};
    End second{1};
    EXPECT_EQ(descriptors_of("/dev/vfio/vfio"), 1);
    EXPECT_EQ(first.device.usage().memory_source, source);
    EXPECT_TRUE(refused([] { Device::open(card(0)); }, {"already open in this process"}));

    // Large enough to make EAL grow its heap, and so map more, while the cards are attached.
    const std::shared_ptr<void> block{rte_malloc(nullptr, 8 * mib, 0), rte_free};
    ASSERT_NE(block, nullptr);
    const Bytes heap{static_cast<u8*>(block.get()), bytes};
    expect_write_arrives(first, second, heap, plain);
    expect_write_arrives(second, first, plain, heap);
  }
  EXPECT_EQ(descriptors_of("vfio"), 1) << "only EAL's container should be left";
}

}  // namespace
}  // namespace barehca

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool with_eal = argc > 1;
  if (with_eal && rte_eal_init(argc, argv) < 0) return 1;
  const int status = RUN_ALL_TESTS();
  if (with_eal) rte_eal_cleanup();
  return status;
}
