// What a card may do to a driver that is bringing it up.
#include <linux/pci_regs.h>

#include "drivers/common/firmware/config_space.hpp"
#include "drivers/mthca/layout/bring_up.hpp"
#include "drivers/mthca/layout/tavor.hpp"
#include "lib/pci/iova_allocator.hpp"
#include "tests/torture/host/bench.hpp"

namespace barehca::torture {
namespace {

/// Answers in configuration space straight after a reset, as ConnectX does, though it is not ready.
class LooksReady final : public Relay {
 public:
  LooksReady(std::unique_ptr<pci::Function> real, std::optional<Instant>& reset_at)
      : Relay{std::move(real)}, reset_at_{reset_at} {}

  u32 read_config(u32 offset, u32 width) noexcept override {
    return offset == PCI_CLASS_REVISION ? class_and_revision_ : Relay::read_config(offset, width);
  }

  void write32(pci::Register at, u32 value) noexcept override {
    if (at.bar == 0 && at.offset == reset_register && !reset_at_) reset_at_ = clock().now();
    Relay::write32(at, value);
  }

 private:
  static constexpr u64 reset_register = 0xf0010;

  std::optional<Instant>& reset_at_;
  u32 class_and_revision_ = Relay::read_config(PCI_CLASS_REVISION, 4);
};

using Start = Bench;

TEST_P(Start, ACardThatLooksReadyAtOnceIsLeftToSettleAndAFirstCommandThatHangsIsNamed) {
  std::optional<Instant> reset_at;
  std::optional<Instant> posted_at;
  hooks.on_command = [&](u16 /*opcode*/) { posted_at = now(); };
  with_card([](model::Card& card) { card.command_faults().plan({.delay = 24h}); });
  provider::Slot slot = claim();
  insert_relay<LooksReady>(slot, reset_at);

  const std::string error = error_of([&] { bring_up(std::move(slot), options); }).value_or("");
  ASSERT_TRUE(reset_at && posted_at);
  EXPECT_GE(*posted_at - *reset_at, 1s);
  EXPECT_TRUE(mentions(error, GetParam() == "tavor" ? "did not finish SYS_EN in 2000 ms"
                                                    : "did not finish QUERY_FW in 2000 ms"))
      << error;
  EXPECT_LT(now() - *posted_at, options.command_timeout + 3s);  // with the reset that follows
  hooks.on_command = {};
  EXPECT_NO_THROW(std::ignore = open_active());
}

INSTANTIATE_TEST_SUITE_P(Host, Start, families, family_name);

class TavorMemory : public Bench {
 protected:
  /// Opens the card with nothing but `memory` and a little below it for IOVAs, which go highest first.
  void expect_no_mapping_in(provider::Slot slot, pci::IovaRange memory, u64 spare_above) {
    constexpr u64 room = 1 << 30;
    slot.function->iovas().keep_within(
        {{pci::Iova{value_of(memory.first) - room}, memory.last + spare_above}});
    Device device = bring_up(std::move(slot), options);
    std::vector<u8> more_than_is_spare(spare_above + 1);
    const MemoryRegion region = device.create_pd().register_memory(more_than_is_spare);
    ASSERT_LT(hooks.mappings.begin()->first, memory.first) << "the addresses above it were not used up";
    for (const auto& [iova, bytes] : hooks.mappings) {
      EXPECT_TRUE(iova > memory.last || iova + bytes.size() <= memory.first) << std::hex << value_of(iova);
    }
  }
};

/// A host that has put BAR 4 above 4 GiB.
class HighBar final : public Relay {
 public:
  static constexpr u32 high_word = 0x7f;

  using Relay::Relay;

  u32 read_config(u32 offset, u32 width) noexcept override {
    return offset == PCI_BASE_ADDRESS_5 ? high_word : Relay::read_config(offset, width);
  }
};

TEST_P(TavorMemory, NoIovaLiesWhereTheFirmwareSaysItIs) {
  using mthca::layout::tavor::query_ddr;
  pci::IovaRange memory{};
  hooks.on_answer = [&](Answer& answer) {
    if (answer.opcode != mthca::layout::op::query_ddr.code) return;
    memory = {pci::Iova{query_ddr.start.read(answer.mailbox.data())},
              pci::Iova{query_ddr.last.read(answer.mailbox.data())}};
  };
  std::ignore = open();
  hooks.on_answer = {};
  constexpr u64 for_the_first_mailbox = 4 << 20;  // its chunk, and its own mapping
  expect_no_mapping_in(claim(), memory, for_the_first_mailbox);
}

TEST_P(TavorMemory, NorInItsBarEvenForTheFirstMailbox) {
  using mthca::layout::tavor::ddr_bar;
  provider::Slot slot = claim();
  const pci::Iova first{u64{HighBar::high_word} << 32 | common::bar_address(*slot.function, ddr_bar)};
  const pci::IovaRange bar{first, first + (slot.function->bar_size(ddr_bar) - 1)};
  insert_relay<HighBar>(slot);
  expect_no_mapping_in(std::move(slot), bar, 0);
}

INSTANTIATE_TEST_SUITE_P(Host, TavorMemory, testing::Values("tavor"), family_name);

}  // namespace
}  // namespace barehca::torture
