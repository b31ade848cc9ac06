#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

using BringUp = Behaviour;

TEST_F(BringUp, EveryProfileOpensAndClosesTwice) {
  for (const char* profile : {"cx2", "cx3"}) {
    Queues other{profile, {.quirks = {"old-firmware"}}};
    other.connect_pair();
    EXPECT_EQ(other.world.rules().violations(), 0U) << profile;
  }
  open();
  close();
  open();
  close();
}

TEST_F(BringUp, AsksForWhatTheRealCardDid) {
  use_card("cx2");
  size_icm(u64{4530440} << 10);
  EXPECT_EQ(firmware.get(query_fw.fw_pages) * page_bytes, 6168U << 10);
  EXPECT_EQ(auxiliary_pages * page_bytes, 8936U << 10);
}

TEST_F(BringUp, OwnershipOutlastsAllButAResetOfTheBus) {
  EXPECT_EQ(read(ownership_offset), 0U);
  EXPECT_NE(read(ownership_offset), 0U);
  reset();
  EXPECT_NE(read(ownership_offset), 0U);

  const u32 power_control = card->config().find(Capability::power).value_or(0) + 4;
  card->write_config(power_control, 2, 3);
  card->write_config(power_control, 2, 0);
  EXPECT_FALSE(card->config().memory_enabled());
  enable_pci();
  EXPECT_NE(read(ownership_offset), 0U);

  card->power_on_reset();
  enable_pci();
  EXPECT_EQ(read(ownership_offset), 0U);
  write(ownership_offset, 0);
  wait_a_second();
  EXPECT_EQ(read(ownership_offset), 0U);
}

TEST_F(BringUp, AResetForgetsFirmwareAndAnswersNothingForASecond) {
  open();
  take_flash_semaphore();
  write(reset_offset, 1);
  EXPECT_EQ(card->read_config(0, 4), ~0U);
  wait_a_second();
  EXPECT_EQ(card->read_config(0, 4), 0x100315b3U);
  enable_pci();
  toggle = false;
  open();
}

TEST_F(BringUp, OnlyTheToggleBitTellsThatACommandHasEnded) {
  read(ownership_offset);
  int early_answers = 0;
  for (int count = 0; count < 40; ++count) {
    post(Opcode::nop);
    const auto first = read_hcr();
    early_answers += first.get(hcr.go) ? 0 : 1;
    EXPECT_TRUE(first.get(hcr.go) || first.get(hcr.toggle) != toggle);
    EXPECT_EQ(wait(), Status::ok);
  }
  EXPECT_GT(early_answers, 0);
}

TEST_F(BringUp, AConnectX2HasNoRoomForEightLanesOfMtu4096) {
  use_card("cx2");
  open();
  EXPECT_EQ(set_port_limits(1, 5, 8), Status::bad_size);
  EXPECT_EQ(set_port_limits(1, 5, 4), Status::ok);
  EXPECT_EQ(set_port_limits(1, 4, 8), Status::ok);
}

TEST_F(BringUp, AnEthernetPortCarriesInfiniBandOnceSwitched) {
  use_card("cx3", {"port2-ethernet"});
  connect_pair();
  send(client, write_of(8));
  EXPECT_NE(next_completion().get(cqe.opcode), CqeOpcode::error);
  ASSERT_EQ(command(Opcode::query_port, {.modifier = 2}), Status::ok);
  const auto port = reply<QueryPort>();
  EXPECT_TRUE(port.get(query_port.infiniband) && port.get(query_port.suggests_ethernet));
  EXPECT_TRUE(port.get(query_port.link_up));
}

TEST_F(BringUp, AnEthernetOnlyPortSaysSo) {
  use_card("cx2", {"port2-ethernet-only"});
  run_firmware();
  for (const u32 port : {1, 2}) {
    ASSERT_EQ(command(Opcode::query_port, {.modifier = port}), Status::ok);
    EXPECT_EQ(reply<QueryPort>().get(query_port.infiniband), port == 1);
  }
}

TEST_F(BringUp, IntxStaysUntilItsOwnPinIsCleared) {
  use_card("cx2");
  ready();
  ASSERT_EQ(command(Opcode::query_adapter), Status::ok);
  const u64 pin = u64{1} << reply<QueryAdapter>().get(query_adapter.inta_pin);
  ring(eq, true);
  post(Opcode::nop, {.event = true});
  settle();
  EXPECT_EQ(poll(eq).value_or(Image<Eqe>{}).get(eqe.command_token), token);

  const u32 bar = 2 * firmware.get(query_fw.clear_interrupt_bar);
  card->write_bar(bar, firmware.get(query_fw.clear_interrupt_offset), 8, big_endian(~pin));
  EXPECT_TRUE(host.intx);
  card->write_bar(bar, firmware.get(query_fw.clear_interrupt_offset), 8, big_endian(pin));
  EXPECT_FALSE(host.intx);
}

TEST_F(BringUp, DeadFirmwareFillsTheErrorBufferAndEndsNoCommand) {
  open();
  const u64 errors = firmware.get(query_fw.error_buffer_offset);
  EXPECT_EQ(read(errors), 0U);
  card->inject_catastrophic_error(5);
  EXPECT_EQ(read(errors) >> 24, 5U);
  post(Opcode::nop);
  wait_a_second();
  read_hcr();
  EXPECT_TRUE(read_hcr().get(hcr.go));
}

}  // namespace
}  // namespace barehca::model::mlx4
