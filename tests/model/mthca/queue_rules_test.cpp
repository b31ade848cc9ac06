// Breaks each rule on contexts, records, and the rings that the card writes.
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

BREACH(hca_rules.context_field, MtuOf4096) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.mtu, 5);
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(hca_rules.context_field, MigrationStateLeftZero) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.migration, QpcMigration::armed);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.ring_geometry, StrideOf32) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.log_sq_stride, 1);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.ring_geometry, OverlappingRings) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.sq_base, qp.context.get(qpc.rq_base) + stride);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.ring_access, CqInAnotherPd) {
  ready();
  TestCq other = plan_cq();
  other.context.set(cqc.pd, pd + 1);
  create(other);
}

BREACH(rules.ring_access, RingDeregisteredUnderAQp) {
  connect_pair();
  command(Opcode::hw2sw_mpt, {.modifier = std::rotr(memory_key, 8) & 0xffff, .opcode_modifier = 1});
  send(client, plain_send());
}

BREACH(rules.ring_owner, NewCqWithASoftwareSlot) {
  ready();
  const TestCq other = plan_cq();
  cqe.card_owns.write(host.at(other.context.get(cqc.start) + 63 * Cqe::size), false);
  create(other);
}

BREACH(rules.ring_owner, CqeNotHandedBack) {
  connect_pair();
  for (u32 count = 2; count <= 66; count += 2) {
    exchange();
    doorbell_record.counter.write(record(cq.context.get(cqc.consumer_record)), count);
  }
}

BREACH(hca_rules.ring_consumer, CqConsumerAheadOfTheCard) {
  connect_pair();
  doorbell_record.counter.write(record(cq.context.get(cqc.consumer_record)), 1);
  exchange();
}

BREACH(hca_rules.ring_consumer, EqConsumerMaskedToTheRing) {
  activate();
  write(register_at(query_fw.eq_set_ci_address) + 8 * eq.number, 0);
}

BREACH(hca_rules.ring_overrun, NineSendsInARingOfEight) {
  connect_pair();
  ring(stage(client, std::vector(9, plain_send())));
}

BREACH(hca_rules.ring_overrun, SpareSrqWqePosted) {
  ready();
  TestSrq srq = plan_srq();
  create(srq);
  for (u32 index = 0; index < 8; ++index) post_receive(srq, index);
  command(Opcode::query_srq, {.modifier = srq.number});
}

BREACH(rules.record_index, RecordOfTwoQueues) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.sq_record, cq.context.get(cqc.arm_record));
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.record_index, RecordPastItsUar) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.rq_record, records_per_uar);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.record_groups, RecordsInTheWrongGroups) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.sq_record, 9).set(qpc.rq_record, 8);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.record_tag, CounterStoreWipesTheTag) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send()});
  doorbell_record.number.write(record(client.context.get(qpc.sq_record)), 0);
  ring(doorbell);
}

BREACH(rules.record_counter, CounterKeptOverAReset) {
  connect_pair();
  exchange();
  command(Opcode::to_rst_qp, {.modifier = server.number, .opcode_modifier = 3});
  modify(server, Opcode::rst2init_qp);
}

BREACH(rules.record_counter, CounterOfMoreThan16Bits) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send()});
  doorbell_record.counter.write(record(client.context.get(qpc.sq_record)), 0x10001);
  ring(doorbell);
}

BREACH(hca_rules.srq_credits, QpOnAnSrqWithCredits) {
  ready();
  const TestSrq srq = plan_srq();
  create(srq);
  TestQp qp = plan_qp();
  qp.context.set(qpc.uses_srq, true).set(qpc.srqn, srq.number);
  modify(qp, Opcode::rst2init_qp);
}

BREACH(rules.qp_rdb, RelativeRdbAddress) {
  ready();
  TestQp qp = plan_qp();
  qp.context.set(qpc.rdb_address, qp.context.get(qpc.rdb_address) - icm::rdb);
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(rules.qp_rdb, SharedRdbSlots) {
  connect_pair();
  TestQp qp = plan_qp();
  qp.context.set(qpc.rdb_address, server.context.get(qpc.rdb_address) + 96);
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(rules.qp_special, OddSpecialBase) {
  ready();
  command(Opcode::conf_special_qp, {.modifier = 0x401});
}

BREACH(rules.qp_special, Qp1AsAnOrdinaryDatagramQp) {
  ready();
  command(Opcode::conf_special_qp, {.modifier = 0x402, .opcode_modifier = 1});
  modify(plan_qp(QpcService::ud, 0x402), Opcode::rst2init_qp);
}

BREACH(hca_rules.static_rate, RateInTheVerbsEncoding) {
  ready();
  TestQp qp = plan_qp();
  qp.set_path(qp.path().set(qp_path.static_rate, 6));
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(hca_rules.eq_overflow, EqConsumerNeverWritten) {
  ready();
  for (int count = 0; count < 65; ++count) {
    post(words_for(Opcode::nop, {.event = true}));
    settle();
  }
}

BREACH(rules.eq_interrupt, ArmingAnEqWithNoInterrupt) {
  ready();
  arm(eq);
  post(words_for(Opcode::nop, {.event = true}));
}

}  // namespace
}  // namespace barehca::model::mthca
