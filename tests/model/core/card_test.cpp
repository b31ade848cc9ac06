#include "lib/model/core/card.hpp"

#include <gtest/gtest.h>

namespace barehca::model {
namespace {

using Messages = std::vector<std::pair<u64, u32>>;

constexpr u32 command = 0x04, memory_and_master = 0x6, power_control = 0x44, msix_control = 0x86;
constexpr u64 table = 0x82000, pending_bits = 0x82200, mapped_iova = 0x1'0000'0000;

PciProfile profile() {
  return {.vendor_id = 0x15b3,
          .device_id = 0x6274,
          .revision = 0xa0,
          .bars = {{0, 1 << 20, false}, {2, 8 << 20, true}},
          .capabilities = {{Capability::power, 0x40}, {Capability::msix, 0x84}, {Capability::express, 0x60}},
          .msix = {32, 0, table, pending_bits}};
}

/// Sixteen mapped bytes, handed out three at a time.
struct SmallHost : Host {
  Bytes translate(u64 iova, u64 length, Direction /*direction*/) override {
    const u64 at = iova - mapped_iova;
    return at < memory.size() ? Bytes{&memory[at], std::min({length, u64{3}, memory.size() - at})} : Bytes{};
  }
  void send_message(u64 address, u32 data) override { messages.emplace_back(address, data); }
  void set_intx(bool asserted) override { line = asserted; }
  void bus_mastering_enabled() override { ++notices; }

  std::array<u8, 16> memory{};
  Messages messages;
  bool line = false;
  int notices = 0;
};

struct OneRegisterCard : Card {
  OneRegisterCard(World& in, Host& host) : Card{in, host, "card", profile()} {}
  [[nodiscard]] u32 port_count() const override { return 0; }
  LinkEnd& port(u32 /*number*/) override { throw std::out_of_range{"no ports"}; }
  void inject_catastrophic_error(u8 /*type*/) override {}
  u64 read_register(u32 /*bar*/, u64 /*offset*/, u32 /*width*/) override { return value; }
  void write_register(u32 /*bar*/, u64 /*offset*/, u32 /*width*/, u64 written) override { value = written; }
  void reset_function() override { value = 0; }

  u64 value = 0;
};

struct Pci : testing::Test {
  Pci() { card.write_config(command, 2, memory_and_master); }

  World world;
  SmallHost host;
  OneRegisterCard card{world, host};
};

TEST_F(Pci, IdentityAndCapabilitiesAreReadOnly) {
  card.write_config(0, 4, 0);
  card.write_config(0x40, 2, 0);
  EXPECT_EQ(card.read_config(0, 4), 0x627415b3U);
  EXPECT_EQ(card.read_config(8, 4), 0x0c0600a0U);
  EXPECT_EQ(card.read_config(0x34, 1), 0x40U);
  EXPECT_EQ(card.read_config(0x40, 2), 0x8401U);
  EXPECT_EQ(card.read_config(0x84, 4), 0x001f6011U);
  EXPECT_EQ(card.read_config(0x60, 2), 0x0010U);
  EXPECT_EQ(card.read_config(0xff, 4), 0U);
}

TEST_F(Pci, BarsShowTheirSizes) {
  for (u32 offset = 0x10; offset < 0x28; offset += 4) card.write_config(offset, 4, 0xffffffff);
  EXPECT_EQ(card.read_config(0x10, 4), 0xfff00004U);
  EXPECT_EQ(card.read_config(0x18, 4), 0xff80000cU);
  EXPECT_EQ(card.read_config(0x20, 4), 0U);
  EXPECT_EQ(card.config().bar_address(2), 0xffffffffff800000U);
}

TEST_F(Pci, RegistersNeedDecodingAndAlignment) {
  card.write_bar(0, 2, 4, 1);
  card.write_bar(0, 1 << 20, 4, 1);
  card.write_bar(4, 0, 4, 1);
  EXPECT_EQ(world.rules().count(pci_rules.bad_access.name), 3U);
  card.write_config(command, 2, 0);
  EXPECT_EQ(card.read_bar(0, 0, 4), 0xffffffffU);
  EXPECT_EQ(world.rules().count(pci_rules.memory_disabled.name), 1U);
  EXPECT_EQ(card.value, 0U);
}

TEST_F(Pci, ComingBackFromD3Resets) {
  card.write_bar(0, 0, 8, 5);
  card.write_config(power_control, 2, 3);
  EXPECT_EQ(card.value, 5U);
  EXPECT_FALSE(card.config().bus_mastering());
  card.write_config(power_control, 2, 0);
  EXPECT_EQ(card.value, 0U);
  EXPECT_EQ(card.read_config(command, 2), 0U);
}

TEST_F(Pci, AMaskedVectorWaitsInItsPendingBit) {
  card.write_config(msix_control, 2, 0x8000);
  card.write_bar(0, table + 32, 8, 0x1fee00000);
  card.write_bar(0, table + 40, 4, 77);
  card.config().raise_msix(2);
  EXPECT_EQ(card.read_bar(0, pending_bits, 8), 4U);
  card.write_config(msix_control, 2, 0xc000);
  card.write_bar(0, table + 44, 4, 0);
  EXPECT_TRUE(host.messages.empty());
  card.write_config(msix_control, 2, 0x8000);
  EXPECT_EQ(host.messages, (Messages{{0x1fee00000, 77}}));
  EXPECT_EQ(card.read_bar(0, pending_bits, 4), 0U);
}

TEST_F(Pci, DisabledIntxStillShowsInTheStatus) {
  card.config().set_intx(true);
  EXPECT_TRUE(host.line);
  card.write_config(command, 2, 0x400);
  EXPECT_FALSE(host.line);
  EXPECT_EQ(card.read_config(6, 2), 0x18U);
  card.write_config(command, 2, 0);
  EXPECT_TRUE(host.line);
  card.write_config(msix_control, 2, 0x8000);
  EXPECT_FALSE(host.line);
}

TEST_F(Pci, DmaCrossesPiecesAndReportsFaultsWithTheirCause) {
  const std::array<u8, 8> bytes{1, 2, 3, 4, 5, 6, 7, 8};
  std::array<u8, 8> back{};
  EXPECT_TRUE(card.dma_write(mapped_iova + 8, bytes) && card.dma_read(mapped_iova + 8, back));
  EXPECT_EQ(back, bytes);
  EXPECT_EQ(host.notices, 1);

  const Card::Cause cause{card, "QUERY_FW"};
  EXPECT_FALSE(card.dma_write(mapped_iova + 9, bytes));
  card.write_config(command, 2, 0);
  EXPECT_FALSE(card.dma_read(mapped_iova, back));
  ASSERT_EQ(world.rules().reports().size(), 2U);
  EXPECT_EQ(
      world.rules().reports()[0].text(),
      "card: violation dma.unmapped in QUERY_FW: had the card write 1 bytes at IOVA 0x100000010; expected: " +
          std::string{pci_rules.dma_unmapped.statement});
  EXPECT_EQ(world.rules().count(pci_rules.dma_without_mastering.name), 1U);
}

TEST_F(Pci, ARemovedCardReadsAsAllOnesAndBlamesNobody) {
  card.remove();
  card.write_config(command, 2, memory_and_master);
  EXPECT_EQ(card.read_config(0, 4), 0xffffffffU);
  EXPECT_EQ(card.read_bar(0, 0, 8), ~u64{0});
  EXPECT_TRUE(card.dma_piece(mapped_iova, 1, Direction::read).empty());
  EXPECT_EQ(world.rules().violations(), 0U);
}

}  // namespace
}  // namespace barehca::model
