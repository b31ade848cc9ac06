// The rules of registers, commands and contexts, each broken on purpose.
#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

// Registers and bring-up.

BREACH(rules.virtual_function, RegisterOfAVirtualFunction) {
  use_card("cx3", {"virtual-function"});
  EXPECT_EQ(card->read_config(0, 4), 0x100415b3U);
  read(ownership_offset);
}

BREACH(rules.ownership, CommandWithoutOwnership) { command(Opcode::query_fw); }

BREACH(rules.ownership_release, OwnershipTakenRightAfterItsRelease) {
  read(ownership_offset);
  write(ownership_offset, 0);
  read(ownership_offset);
}

BREACH(rules.flash_semaphore, ResetAfterOneBusyRead) {
  read(ownership_offset);
  EXPECT_NE(read(flash_semaphore_offset), 0U);
  write(reset_offset, 1);
}

BREACH(hca_rules.reset_silence, ConfigurationWriteDuringReset) {
  read(ownership_offset);
  take_flash_semaphore();
  write(reset_offset, 1);
  enable_pci();
}

BREACH(hca_rules.special_config, SpecialConfigurationWord) { card->read_config(0x58, 4); }
BREACH(hca_rules.unknown_register, SendDoorbellOfAnInfiniHost) {
  card->write_bar(uar_bar, uar * page_bytes + 0x10, 8, 1);
}

BREACH(rules.toggle, FirstCommandWithToggleClear) {
  read(ownership_offset);
  toggle = true;
  command(Opcode::query_fw);
}

BREACH(rules.toggle, ToggleRepeated) {
  run_firmware();
  toggle = !toggle;
  command(Opcode::nop);
}

BREACH(firmware_rules.command_unknown, AttachedMemoryOfAnInfiniHost) {
  read(ownership_offset);
  command(Opcode{0xff8});
}

BREACH(firmware_rules.command_order, PortQueriedBeforeFirmwareRuns) {
  read(ownership_offset);
  command(Opcode::query_port, {.modifier = 1});
}

BREACH(hca_rules.table_layout, TableWithinTheCmptTable) {
  map_tables();
  command(Opcode::init_hca, usual_layout().set(init_hca.mtt_base, icm::cmpt_part / 2).bytes);
}

BREACH(hca_rules.context_field, InitHcaWithoutVersion) {
  map_tables();
  command(Opcode::init_hca, usual_layout().set(init_hca.version, 0).bytes);
}

BREACH(hca_rules.context_field, WideCqesOnAConnectX2) {
  use_card("cx2");
  map_tables();
  command(Opcode::init_hca, usual_layout().set(init_hca.wide_cqes, true).bytes);
}

BREACH(firmware_rules.icm_unmapped, ReservedEqsWithoutCmpt) {
  map_tables();
  unmap_icm(3 * icm::cmpt_part);
  command(Opcode::init_hca, usual_layout().bytes);
}

BREACH(hca_rules.object_leaked, CloseWithObjects) {
  ready();
  command(Opcode::close_hca);
}

// Ports.

BREACH(rules.port_type, EthernetPortOpened) {
  use_card("cx3", {"port2-ethernet"});
  open();
  command(Opcode::init_port, {.modifier = 2});
}

BREACH(rules.port_type, EthernetOnlyPortSwitched) {
  use_card("cx3", {"port2-ethernet-only"});
  open();
  set_port_limits(2, 4, 1);
}

BREACH(rules.mad_keys, ReceivedPacketWithoutKeyCheck) {
  open();
  command(Opcode::mad_ifc, std::array<u8, 1>{}, {.modifier = 1, .opcode_modifier = 5});
}

// Regions.

BREACH(hca_rules.mpt_key, KeyInWireForm) {
  open();
  auto entry = plan_region();
  command(Opcode::sw2hw_mpt, entry.set(mpt.key, std::rotl(entry.get(mpt.key), 8)).bytes, {.modifier = 0x100});
}

BREACH(hca_rules.mpt_physical, PhysicalRegionWithRemoteAccess) {
  open();
  create(plan_region().set(mpt.physical, true));
}

BREACH(hca_rules.context_field, PageSizeAsOnAnInfiniHost) {
  open();
  create(plan_region().set(mpt.page_shift, 0));
}

BREACH(rules.mtt_range, AbsoluteMttAddress) {
  open();
  auto entry = plan_region();
  create(entry.set(mpt.mtt_offset, icm::mtt + entry.get(mpt.mtt_offset)));
}

BREACH(rules.mtt_range, ReservedMtts) {
  open();
  create(plan_region().set(mpt.mtt_offset, 0));
}

BREACH(hca_rules.mtt_entry, RingLongerThanItsMtts) {
  ready();
  TestCq queue = plan_cq(7);
  queue.context.set(cqc.log_size, 8);
  create(queue);
}

BREACH(hca_rules.mtt_changed, MttsFreedBeforeTheirCq) {
  ready();
  store<u64>(icm_bytes(icm::mtt + cq.context.get(cqc.mtt_offset)), 0);
  command(Opcode::hw2sw_cq, {.modifier = cq.number});
}

BREACH(firmware_rules.pages_touched, LiveMptEdited) {
  ready();
  mpt.pd.write(icm_bytes(icm::mpt + 0x100 * u64{Mpt::size}), pd + 1);
  command(Opcode::hw2sw_mpt, {.modifier = 0x100});
}

// EQs and CQs.

BREACH(hca_rules.object_reserved, EqOfAReservedUarPage) {
  open();
  TestEq queue = plan_eq(2);
  queue.number = 7;
  create(queue);
}

BREACH(hca_rules.object_state, DoorbellOfNoEq) {
  open();
  ring(plan_eq(2), true);
}

BREACH(hca_rules.object_in_use, EqDestroyedBeforeItsCq) {
  ready();
  command(Opcode::map_eq, {.input = ~u64{0}, .modifier = 1U << 31 | eq.number});
  command(Opcode::hw2sw_eq, {.modifier = eq.number});
}

BREACH(hca_rules.eq_overflow, EqNeverConsumed) {
  ready();
  for (u32 count = 0; count <= 1U << eq.context.get(eqc.log_size); ++count) {
    post(Opcode::nop, {.event = true});
    settle();
  }
}

BREACH(hca_rules.ring_consumer, EqConsumerAhead) {
  ready();
  eq.count = 1;
  ring(eq, false);
}

BREACH(hca_rules.ring_consumer, CqConsumerBeyond24Bits) {
  connect_pair();
  write_record(cq.context.get(cqc.record), 1 << 24);
  send(client, write_of(8));
}

BREACH(rules.uar, CqOnAnEqDoorbellPage) {
  ready();
  TestCq queue = plan_cq(2);
  queue.context.set(cqc.uar, eq_doorbell_pages - 1);
  create(queue);
}

BREACH(rules.ring_geometry, CqTooLarge) {
  ready();
  TestCq queue = plan_cq(2);
  queue.context.set(cqc.log_size, 23);
  create(queue);
}

BREACH(rules.ring_owner, CqNotClearedAsClaimed) {
  ready();
  create(plan_cq(2), 1);
}

BREACH(firmware_rules.command_unknown, CqClearedBySoftwareOnAConnectX2) {
  use_card("cx2");
  ready();
  create(plan_cq(2), 1);
}

BREACH(rules.record_address, RecordInsideAnother) {
  ready();
  TestSrq queue = plan_srq();
  queue.context.set(srqc.record, cq.context.get(cqc.record) + 4);
  create(queue);
}

BREACH(rules.record_address, CqRecordUnaligned) {
  ready();
  TestCq queue = plan_cq(2);
  queue.context.set(cqc.record, host.allocate(16) + 4);
  create(queue);
}

BREACH(rules.record_counter, UsedRecord) {
  ready();
  const TestQp qp = plan_qp();
  write_record(qp.context.get(qpc.record), 1);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.record_arm, ArmingWithoutItsRecord) {
  ready();
  ring(prepare_arming(cq, ArmCommand::any, 1).set(cq_doorbell.sequence, 2));
}

BREACH(hca_rules.doorbell_arm, ArmingWithCommand3) {
  ready();
  ring(prepare_arming(cq, ArmCommand{3}, 1));
}

BREACH(hca_rules.doorbell_halves, SecondHalfFirst) {
  ready();
  card->write_bar(uar_bar, uar * page_bytes + cq_doorbell_offset + 4, 4, 0);
}

// QPs.

BREACH(firmware_rules.icm_unmapped, QpWithoutItsOtherEntries) {
  ready();
  TestQp qp = plan_qp();
  qp.number = 512;
  map_icm(icm::qpc + 2 * icm::mapped);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.ring_geometry, SendStrideOf32) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.log_sq_stride, 1);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.ring_owner, SendRingWithAClearOwnerBit) {
  ready();
  const TestQp qp = plan_qp();
  wqe_header.lap.write(send_slot(qp, send_slots - 1), false);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.headroom, SendRingOf2KiB) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.log_sq_size, log2_up(prefetch_bytes / send_stride));
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.stamp, NewRingUnstamped) {
  ready();
  const TestQp qp = plan_qp();
  store<u32>(send_slot(qp, 3) + wqe_block, 0);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(hca_rules.srq_credits, SrqWithValidCredits) {
  ready();
  const TestSrq shared = plan_srq();
  create(shared);
  TestQp qp = plan_qp();
  qp.context.set(qpc.uses_srq, true).set(qpc.srqn, shared.number);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.qp_special, SpecialBlockUnaligned) {
  open();
  command(Opcode::conf_special_qp, {.modifier = 66});
}

BREACH(rules.qp_special, MlxOutsideTheBlock) {
  ready();
  modify(plan_qp(QpcService::mlx), Opcode::rst2init_qp);
}

BREACH(rules.qp_special, Qp1OnTheOtherPort) {
  ready();
  command(Opcode::conf_special_qp, {.modifier = 64});
  TestQp qp = plan_qp(QpcService::mlx, 2);
  qp.number = 66;
  EXPECT_EQ(modify(qp, Opcode::rst2init_qp), Status::ok);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(rules.schedule_queue, Qp0OnADataQueue) {
  ready();
  command(Opcode::conf_special_qp, {.modifier = 64});
  TestQp qp = plan_qp(QpcService::mlx);
  qp.number = 64;
  EXPECT_EQ(modify(qp, Opcode::rst2init_qp), Status::ok);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(hca_rules.static_rate, RateCodeOfAnInfiniHost) {
  ready();
  TestQp qp = plan_qp();
  qp_path.static_rate.write(&qp.context.bytes[Qpc::primary_path_at], 1);
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(hca_rules.context_field, MoreResponderReadsThanRdmarcEntries) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.log_responder_reads, 3);
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(firmware_rules.multicast_members, MoreMembersThanFit) {
  open();
  command(Opcode::write_mcg, Image<MgmHeader>{}.set(mgm_header.member_count, 57).bytes, {.modifier = 200});
}

}  // namespace
}  // namespace barehca::model::mlx4
