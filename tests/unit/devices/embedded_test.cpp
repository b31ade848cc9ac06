// The model as a back end of the PCI seam, with no driver on top.
#include <linux/pci_regs.h>
#include <sys/eventfd.h>

#include <future>

#include "lib/memory/dma_space.hpp"
#include "lib/model/embedded/control.hpp"
#include "lib/model/embedded/open.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::model::embedded {
namespace {

using namespace std::chrono_literals;
using test::refused;

constexpr u32 running = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;
constexpr u32 read_request_4096 = 0x5000;

OpenCard open_card(std::string_view text, const Log::Sink& log = {}) {
  return open(Options::parse(text), log).card;
}

bool broke(const Model& model, std::string_view rule) {
  return std::ranges::any_of(model.broken_rules(),
                             [&](const std::string& line) { return line.find(rule) != std::string::npos; });
}

class Embedded : public testing::Test {
 protected:
  /// What the card itself holds, behind VFIO's shadow.
  u32 real_config(u32 offset, u32 width) {
    u32 value = 0;
    control.with_card([&](Card& card) { value = card.config().read(offset, width); });
    return value;
  }

  u32 device_control() {
    u32 offset = 0;
    control.with_card(
        [&](Card& card) { offset = *card.config().find(Capability::express) + PCI_EXP_DEVCTL; });
    return offset;
  }

  bool card_writes(pci::Iova iova, u8 value) {
    bool done = false;
    control.with_card([&](Card& card) { done = card.dma_write(value_of(iova), {&value, 1}); });
    return done;
  }

  void reset_behind_the_kernels_back() {
    control.with_card([](Card& card) { card.power_on_reset(); });
  }

  std::vector<std::string> logged;
  OpenCard opened =
      open_card("sinai", [this](LogLevel, std::string_view line) { logged.emplace_back(line); });
  pci::Function& function = *opened.function;
  Control& control = Control::of(*opened.model);
};

TEST_F(Embedded, OpensWithMemoryOnAndBusMasteringOff) {
  EXPECT_EQ(function.read_config(PCI_COMMAND, 2), u32{PCI_COMMAND_MEMORY});
  EXPECT_EQ(function.bar_size(0), 1U << 20);
  EXPECT_EQ(function.mapped({2, 0x2000}), nullptr);
  EXPECT_FALSE(function.reset_from_bridge());
}

TEST_F(Embedded, TheIdsOfACardThatIsGoneStillRead) {
  control.with_card([](Card& card) { card.remove(); });
  EXPECT_EQ(function.read_config(PCI_VENDOR_ID, 4), 0x627415b3U);
  EXPECT_EQ(function.read_config(PCI_CLASS_REVISION, 4), ~0U);
  EXPECT_EQ(function.read32({0, 0}), ~0U);
}

TEST_F(Embedded, OnlyWritingTheCommandBringsLostBarsBack) {
  const u32 bar = real_config(PCI_BASE_ADDRESS_0, 4);
  reset_behind_the_kernels_back();
  EXPECT_EQ(function.read_config(PCI_BASE_ADDRESS_0, 4), bar);
  function.write_config(PCI_BASE_ADDRESS_0, 4, bar);
  EXPECT_NE(real_config(PCI_BASE_ADDRESS_0, 4), bar);
  function.write_config(PCI_COMMAND, 2, running);
  EXPECT_EQ(real_config(PCI_BASE_ADDRESS_0, 4), bar);
}

TEST_F(Embedded, TheReadRequestSizeIsForwardedOnlyWhenItChangesAndThePayloadNever) {
  const u32 at = device_control();
  function.write_config(at, 2, read_request_4096 | PCI_EXP_DEVCTL_PAYLOAD_256B);
  EXPECT_EQ(real_config(at, 2), read_request_4096);
  reset_behind_the_kernels_back();
  function.write_config(at, 2, read_request_4096);
  EXPECT_EQ(function.read_config(at, 2), read_request_4096);
  EXPECT_NE(real_config(at, 2), read_request_4096);
}

TEST_F(Embedded, AResetFromTheBridgeKeepsTheConfigurationAndRevivesTheCard) {
  const u32 bar = real_config(PCI_BASE_ADDRESS_2, 4);
  function.write_config(PCI_COMMAND, 2, running);
  function.write_config(device_control(), 2, read_request_4096);
  control.allow_reset_from_bridge();
  EXPECT_TRUE(function.reset_from_bridge());
  EXPECT_EQ(real_config(PCI_COMMAND, 2), running);
  EXPECT_EQ(real_config(PCI_BASE_ADDRESS_2, 4), bar);
  EXPECT_EQ(real_config(device_control(), 2), read_request_4096);

  control.with_card([](Card& card) { card.remove(); });
  EXPECT_TRUE(function.reset_from_bridge());
  EXPECT_EQ(function.read_config(PCI_CLASS_DEVICE, 2), 0x0c06U);
}

TEST_F(Embedded, EveryDmaIsCheckedAndAFaultIsLogged) {
  function.write_config(PCI_COMMAND, 2, running);
  const auto dma = memory::make_dma_space(function, Pages::ordinary);
  u8 target = 0;
  auto writable = dma->pin(&target, 1, true);
  const auto read_only = dma->pin(&target, 1, false);
  const pci::Iova iova = writable->iova();
  EXPECT_TRUE(card_writes(iova, 1));
  EXPECT_TRUE(control.broken_rules().empty());

  EXPECT_FALSE(card_writes(read_only->iova(), 2));
  EXPECT_FALSE(card_writes(pci::Iova{reinterpret_cast<std::uintptr_t>(&target)}, 3));
  writable.reset();
  EXPECT_FALSE(card_writes(iova, 4));
  EXPECT_EQ(target, 1);
  EXPECT_TRUE(broke(control, "dma.unmapped"));
  EXPECT_EQ(logged.size(), 3U);
}

TEST_F(Embedded, TheLimitOnMappingsIsThatOfVfio) {
  const auto dma = memory::make_dma_space(function, Pages::ordinary);
  std::vector<std::unique_ptr<memory::Pin>> pins(Iommu::mapping_limit);
  for (auto& pin : pins) pin = dma->pin(this, 1, false);
  EXPECT_TRUE(refused([&] { dma->pin(this, 1, false); }, {"65535", "dma_entry_limit"}));
  pins.pop_back();
  EXPECT_NO_THROW(dma->pin(this, 1, false));
}

TEST_F(Embedded, MappingsAreCheckedUpToTheClose) {
  alignas(memory::page_size) static const std::array<u8, 2 * memory::page_size> pages{};
  constexpr pci::Iova iova{u64{1} << 40};
  function.map_dma(pages.data(), pages.size(), iova, false);
  EXPECT_THROW(function.map_dma(pages.data(), pages.size(), iova + memory::page_size, false), Error);
  EXPECT_FALSE(function.unmap_dma(iova + memory::page_size, memory::page_size));
  EXPECT_TRUE(broke(control, "host.bad-unmap"));
  opened.function.reset();
  EXPECT_TRUE(broke(control, "host.mapping-left"));
}

TEST_F(Embedded, MsixReachesTheEventfdUntilItIsTurnedOff) {
  const auto raise = [](Card& card) { card.config().raise_msix(0); };
  function.write_config(PCI_COMMAND, 2, running);
  const int descriptor = function.enable_interrupt().value();
  eventfd_t count = 0;
  EXPECT_NE(::eventfd_read(descriptor, &count), 0);
  control.with_card(raise);
  EXPECT_EQ(::eventfd_read(descriptor, &count), 0);
  function.disable_interrupt();
  control.with_card([](Card& card) { EXPECT_FALSE(card.config().msix_enabled()); });
}

TEST_F(Embedded, TheMsixTableIsNotTheDrivers) {
  function.write32({0, 0x82000}, 1);
  EXPECT_TRUE(broke(control, "host.msix-table"));
}

TEST_F(Embedded, WaitingForTheCardSkipsAhead) {
  const Instant before = function.clock().now();
  function.clock().wait_for_card(1000h);
  EXPECT_GE(function.clock().now() - before, 1000h);
  EXPECT_TRUE(refused([&] { control.advance(1s); }, {"stepped"}));
}

TEST_F(Embedded, LongWorkAndTimersRunWithNobodyCalling) {
  std::promise<void> finished;
  std::optional<Task> task;
  u32 runs = 0;
  control.with_card([&](Card& card) {
    task.emplace(card.world(), [&] {
      if (++runs < 1000) return task->wake();
      if (runs == 1000) return task->wake_after(1ms);
      finished.set_value();
    });
    task->wake();
  });
  EXPECT_EQ(finished.get_future().wait_for(120s), std::future_status::ready);
  control.with_card([&](Card&) { task.reset(); });
}

TEST_F(Embedded, EndlessWorkStarvesNoCaller) {
  std::optional<Task> task;
  control.with_card([&](Card& card) { task.emplace(card.world(), [&] { task->wake(); }).wake(); });
  for (int i = 0; i < 100; ++i) ASSERT_EQ(function.read_config(PCI_CLASS_DEVICE, 2), 0x0c06U);
  control.with_card([&](Card&) { task.reset(); });
}

TEST(Stepped, NothingRunsBetweenStepsAndBothEndsShareOneClock) {
  const Opened opened = open(Options::parse("sinai,stepped"));
  Clock& clock = opened.card.function->clock();
  EXPECT_TRUE(clock.is_virtual());
  EXPECT_EQ(&clock, &opened.companion->function->clock());

  std::optional<Task> task;
  std::optional<Instant> ran_at;
  const Instant start = clock.now();
  Control::of(*opened.card.model).with_card([&](Card& card) {
    task.emplace(card.world(), [&] { ran_at = card.world().now(); }).wake_after(1h);
  });
  opened.card.model->advance(59min);
  EXPECT_FALSE(ran_at);
  clock.idle(2min);
  EXPECT_EQ(ran_at, start + 1h);
  EXPECT_EQ(clock.now(), start + 61min);
}

TEST(Stepped, DoorbellMemoryIsThereForTheUarBarOnly) {
  const OpenCard card = open_card("sinai,stepped,doorbell=memory");
  auto* page = static_cast<volatile u8*>(card.function->mapped({2, 0x2000}));
  ASSERT_NE(page, nullptr);
  EXPECT_EQ(card.function->mapped({2, 0x2010}), page + 0x10);
  EXPECT_EQ(card.function->mapped({0, 0x2000}), nullptr);
  EXPECT_EQ(card.function->mapped({2, card.function->bar_size(2)}), nullptr);
}

TEST(NamedCable, HasTwoEndsAndAClosedOneOpensAgain) {
  const OpenCard left = open_card("arbel,cable=x");
  Control& control = Control::of(*left.model);
  const auto has_cable = [&](u32 port) {
    return !refused([&] { control.with_cable(port, [](Cable&) {}); }, {});
  };
  EXPECT_FALSE(has_cable(1));

  OpenCard right = open_card("sinai,cable=X");
  EXPECT_TRUE(has_cable(1));
  EXPECT_FALSE(has_cable(2));
  EXPECT_TRUE(refused([] { open_card("sinai,cable=x"); }, {"both ends", "\"x\""}));
  EXPECT_NO_THROW(open_card("sinai,cable=y"));

  right.function.reset();
  EXPECT_TRUE(refused([] { open_card("sinai,cable=x,stepped"); }, {"stepped"}));
  right = open_card("arbel,cable=x");
  EXPECT_TRUE(has_cable(2));
  EXPECT_TRUE(refused([&] { control.pull_cable(3); }, {"no port 3"}));
}

TEST(NamedCable, ACaptureFileThatCannotBeMadeLeavesTheEndFree) {
  const OpenCard left = open_card("sinai,cable=x");
  EXPECT_THROW(open_card("sinai,cable=x,capture=/dev/null/packets.pcap"), Error);
  EXPECT_NO_THROW(open_card("sinai,cable=x"));
}

}  // namespace
}  // namespace barehca::model::embedded
