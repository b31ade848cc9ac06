// Breaks each rule of Tavor mode, and the shared rules where that mode checks them in its own way.
#include "tests/model/mthca/tavor_fixture.hpp"

namespace barehca::model::mthca {
namespace {

using tavor::CqCommand;
using tavor::EqCommand;
using tavor::tavor_rules;
using Breach = BreachOf<TavorScript>;

TEST(RuleTable, EveryRuleOfTavorModeIsBrokenByATest) {
  for (const Rule& rule : rules_of<tavor::Rules>()) {
    EXPECT_GT(std::ranges::count(Breach::covered(), rule.name), 0) << rule.name;
  }
}

BREACH(tavor_rules.ddr, DdrBeforeSysEn) { card->write_bar(tavor::ddr_bar, 0, 8, 1); }

BREACH(tavor_rules.ddr, WriteToFirmware) {
  enable();
  card->write_bar(tavor::ddr_bar, 127 << 20, 8, 1);
}

BREACH(tavor_rules.ddr, ReadOfAQpContext) {
  start();
  card->read_bar(tavor::ddr_bar, qpc_at, 4);
}

BREACH(tavor_rules.ddr, WriteToAReservedMttSegment) {
  start();
  card->write_bar(tavor::ddr_bar, first_free_mtt - 8, 8, 1);
}

BREACH(firmware_rules.command_order, QueryBeforeSysEn) { command(Opcode::query_fw); }

BREACH(firmware_rules.command_order, SysDisWhileOpen) {
  start();
  command(Opcode::sys_dis);
}

BREACH(firmware_rules.command_unknown, IcmInTavorMode) {
  enable();
  command(Opcode::set_icm_size, {.input = page_bytes});
}

BREACH(hca_rules.table_layout, TableByOffsetInDdr) {
  enable();
  command(Opcode::init_hca, ddr_layout().set(init_hca.mtt_base, 0).bytes);
}

BREACH(hca_rules.table_layout, TableOverFirmware) {
  enable();
  command(Opcode::init_hca, ddr_layout().set(init_hca.mpt_base, ddr + (124 << 20)).bytes);
}

BREACH(firmware_rules.reserved_bits, RingSizeInATavorQp) {
  start();
  a = make_qp(QpcService::rc, 4);
  a.qp.context.set(qpc.log_sq_size, 2);
  modify(a.qp, Opcode::rst2init_qp);
}

BREACH(hca_rules.context_field, MemFreeEqState) {
  start();
  ++eq.number;
  eq.context.set(eqc.state, EqState::fired);
  create(eq);
}

BREACH(hca_rules.object_reserved, FirmwaresUarInTavorMode) {
  start();
  a = make_qp(QpcService::rc, 4);
  a.qp.context.set(qpc.uar, 0);
  modify(a.qp, Opcode::rst2init_qp);
}

BREACH(rules.mtt_range, RegionWithinASegment) {
  start();
  create(region_at(first_free_mtt + MttEntry::size));
}

BREACH(tavor_rules.doorbell_command, MemFreeArming) {
  start();
  knock(for_cq(CqCommand::arm, 0));
}

BREACH(tavor_rules.doorbell_command, UnknownEqCommand) {
  start();
  knock(for_eq(EqCommand{7}));
}

BREACH(tavor_rules.consumer, CountWithoutLessOne) {
  connect();
  knock(link_sends(a.sends, {empty_write()}));
  settle();
  knock(for_cq(CqCommand::consume, 1));
}

BREACH(tavor_rules.consumer, UnmaskedEqIndex) {
  start();
  knock(for_eq(EqCommand::set_consumer, 4));
}

BREACH(tavor_rules.consumer, EqIndexPastTheProducer) {
  start();
  knock(for_eq(EqCommand::set_consumer, 1));
}

BREACH(tavor_rules.disarm, DisarmWithoutAnEvent) {
  start();
  knock(for_eq(EqCommand::disarm_cq, cq.number));
}

BREACH(tavor_rules.doorbell_link, BatchWithoutDbd) {
  connect();
  knock(link_sends(a.sends, {empty_write()}));
  const auto doorbell = link_sends(a.sends, {empty_write()});
  tavor::needs_doorbell.write(wqe_at(a.sends, 0), false);
  knock(doorbell);
}

BREACH(tavor_rules.doorbell_link, ReceiveDoorbellSkipsAWqe) {
  connect();
  knock(link_receives(b.receives, 1));
  link_receives(b.receives, 1);
  knock(link_receives(b.receives, 1));
}

BREACH(tavor_rules.doorbell_link, WrongLastDoorbellInMemory) {
  connect();
  knock(link_sends(a.sends, {empty_write()}));
  doorbell_memory.resize(page_bytes);
  knock(link_sends(a.sends, {empty_write()}).set(tavor::send_doorbell.fence, true));
  card->collect_doorbells(uar * page_bytes, doorbell_memory);
}

BREACH(tavor_rules.chain_end, DbdWithinABatch) {
  connect();
  const auto doorbell = link_sends(a.sends, {empty_write(), empty_write()});
  tavor::needs_doorbell.write(wqe_at(a.sends, 0), true);
  knock(doorbell);
}

BREACH(tavor_rules.chain_end, ReceiveCountTooLow) {
  connect();
  knock(link_receives(b.receives, 3).set(tavor::receive_doorbell.count, 2));
}

BREACH(tavor_rules.receive_link, ReceiveCountTooHigh) {
  connect();
  knock(link_receives(b.receives, 2).set(tavor::receive_doorbell.count, 3));
}

BREACH(tavor_rules.receive_link, ReceiveLinkWithoutBitZero) {
  connect();
  wqe_link.opcode.write(wqe_at(b.receives, 0), 0);
  knock(link_receives(b.receives, 2));
}

BREACH(rules.srq_link, LastSrqWqePosted) {
  connect();
  LinkedRing shared = attach_srq();
  store_be<u32>(wqe_at(shared, 0), 0);
  knock(link_shared_receives(shared, 1));
}

BREACH(hca_rules.ring_overrun, ReceivePostedTwice) {
  connect();
  knock(link_receives(b.receives, 5));
  knock(link_receives(b.receives, 1));
}

BREACH(hca_rules.wqe_size, WqeOverItsNeighbour) {
  connect();
  knock(link_receives(b.receives, 2).set(tavor::receive_doorbell.units, stride / wqe_unit + 1));
}

BREACH(rules.wqe_edited, LinkEditedInTavorMode) {
  connect();
  knock(link_sends(a.sends, {empty_write(), empty_write()}));
  store<u64>(wqe_at(a.sends, 0), 0);
}

BREACH(tavor_rules.vector_pointer, MisalignedAddressVector) {
  connect(QpcService::ud);
  knock(link_sends(a.sends, {datagram_by(host.allocate(64) + 8)}));
}

BREACH(tavor_rules.vector_pointer, AddressVectorWithAStaleKey) {
  connect(QpcService::ud);
  memory_key += 0x100;
  knock(link_sends(a.sends, {datagram_by(host.allocate(64))}));
}

}  // namespace
}  // namespace barehca::model::mthca
