// Breaks each rule on doorbells and WQEs.
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u64 send_at = Script::uar * page_bytes + send_doorbell_offset;
constexpr u64 arm_at = Script::uar * page_bytes + cq_doorbell_offset;

BREACH(hca_rules.doorbell_halves, HalvesReversed) { card->write_bar(uar_bar, send_at + 4, 4, 0); }

BREACH(hca_rules.doorbell_halves, HalvesInterleaved) {
  card->write_bar(uar_bar, send_at, 4, 0);
  card->write_bar(uar_bar, arm_at, 4, 0);
}

BREACH(hca_rules.doorbell_halves, LoneHalf) {
  open();
  card->write_bar(uar_bar, send_at, 4, 0);
  command(Opcode::close_hca);
}

BREACH(rules.doorbell_receive, TavorReceiveDoorbell) { card->write_bar(uar_bar, send_at + 8, 8, 0); }

BREACH(hca_rules.doorbell_object, DoorbellWithTheIndexAlone) {
  connect_pair();
  ring(stage(client, {plain_send()}).set(send_doorbell.qpn, client.number & 0xffff));
}

BREACH(hca_rules.doorbell_object, SendInInit) {
  ready();
  TestQp qp = plan_qp();
  modify(qp, Opcode::rst2init_qp);
  send(qp, plain_send());
}

BREACH(hca_rules.doorbell_page, DoorbellOnAnotherPage) {
  ready();
  ring(record_arming(cq, ArmCommand::any, 1), uar + 1);
}

BREACH(rules.doorbell_counter, CountOfZero) {
  connect_pair();
  ring(stage(client, {plain_send()}).set(send_doorbell.count, 0));
}

BREACH(rules.doorbell_counter, CounterAfterTheBatch) {
  connect_pair();
  ring(stage(client, {plain_send()}).set(send_doorbell.counter, 1));
}

BREACH(rules.doorbell_record, DoorbellBeforeItsRecord) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send()});
  doorbell_record.counter.write(record(client.context.get(qpc.sq_record)), 0);
  ring(doorbell);
}

BREACH(rules.doorbell_record, ArmingUnlikeItsRecord) {
  ready();
  ring(record_arming(cq, ArmCommand::any, 1).set(cq_doorbell.sequence, 2));
}

BREACH(rules.doorbell_link, DoorbellDescribesTheLastWqe) {
  connect_pair();
  ring(stage(client, {plain_send(), plain_send().add(buffer())}).set(send_doorbell.units, 3));
}

BREACH(rules.doorbell_link, WrongSurvivorInPlainMemory) {
  connect_pair();
  std::array<u8, page_bytes> page{};
  stage(client, {plain_send()}).set(send_doorbell.fence, true).copy_to(&page[send_doorbell_offset]);
  card->collect_doorbells(uar * page_bytes, page);
}

BREACH(hca_rules.doorbell_arm, TavorSolicitedCommand) {
  ready();
  ring(record_arming(cq, ArmCommand{3}, 1));
}

BREACH(rules.wqe_link, WholeSlotCleared) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send()});
  std::fill_n(send_slot(client, 0), WqeLink::size, 0);
  ring(doorbell);
}

BREACH(rules.wqe_link, LinkWithoutBitSeven) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send()});
  wqe_link.always_one.write(send_slot(client, 7), false);
  ring(doorbell);
}

BREACH(rules.wqe_link, ReceiveRingNotLinked) {
  connect_pair();
  wqe_link.address_64.write(receive_slot(server, 7), 1);
  exchange();
}

BREACH(hca_rules.wqe_size, WqeLargerThanItsStride) {
  connect_pair();
  const auto doorbell = stage(client, {plain_send(), plain_send()});
  wqe_link.units.write(send_slot(client, 0), stride / wqe_unit + 1);
  ring(doorbell);
}

BREACH(hca_rules.wqe_size, FullSlotOf512Bytes) {
  activate();
  TestQp qp = plan_qp();
  qp.context.set(qpc.log_sq_size, 0).set(qpc.log_sq_stride, 5);
  bring_to_rts(qp, qp.number);
  const auto doorbell = stage(qp, {plain_send()}).set(send_doorbell.units, 32);
  std::copy_n(send_slot(qp, 7), WqeLink::size, send_slot(qp, 0));
  wqe_link.units.write(send_slot(qp, 0), 32);
  ring(doorbell);
}

BREACH(hca_rules.wqe_size, WriteWithNoRemoteAddress) {
  connect_pair();
  send(client, Wqe{WqeOpcode::write});
}

BREACH(hca_rules.wqe_opcode, ReadOnUc) {
  activate();
  TestQp qp = plan_qp(QpcService::uc);
  bring_to_rts(qp, qp.number);
  send(qp, Wqe{WqeOpcode::read}.add(Image<RemoteSegment>{}));
}

BREACH(rules.wqe_flags, FlagBitZeroClear) {
  connect_pair();
  send(client, Wqe{WqeOpcode::send, send_control.signalled.mask()});
}

BREACH(hca_rules.wqe_segments, InlineHeaderNotCounted) {
  connect_pair();
  send(client, Wqe{WqeOpcode::send}.add(
                   Image<DataSegment>{}.set(data_segment.is_inline, true).set(data_segment.length, 13)));
}

BREACH(hca_rules.wqe_segments, ShortAtomicResult) {
  connect_pair();
  send(client,
       Wqe{WqeOpcode::fetch_add}.add(Image<RemoteSegment>{}).add(Image<AtomicSegment>{}).add(buffer(4)));
}

BREACH(hca_rules.wqe_zero_length, EmptyGatherEntry) {
  connect_pair();
  send(client, plain_send().add(buffer(0)));
}

BREACH(rules.wqe_edited, SlotReusedBeforeItsCompletion) {
  connect_pair();
  client = plan_qp();
  client.set_path(client.path().set(qp_path.ack_timeout, 0));
  bring_to_rts(client, 0x9999);
  send(client, plain_send());
  buffer().copy_to(send_slot(client, 0) + wqe_unit);
  command(Opcode::to_err_qp, {.modifier = client.number});
}

BREACH(rules.wqe_list_end, MoreEntriesThanDeclared) {
  connect_pair();
  post_receive(server, {buffer(), buffer(), buffer()});
  send(client, plain_send());
}

BREACH(rules.srq_link, SrqLinkWithoutBitZero) {
  activate();
  TestSrq srq = plan_srq();
  create(srq);
  TestQp qp = plan_qp();
  qp.context.set(qpc.uses_srq, true).set(qpc.srqn, srq.number).set(qpc.invalid_credits, true);
  bring_to_rts(qp, qp.number);
  wqe_link.opcode.write(slot(srq, 0), 0);
  post_receive(srq, 0);
  send(qp, plain_send());
}

BREACH(rules.address_vector, VectorWithoutItsMagicWord) {
  activate();
  TestQp qp = plan_qp(QpcService::ud);
  bring_to_rts(qp, 0);
  send(qp, Wqe{WqeOpcode::send}.add(datagram_to(qp.number).set(ud_segment.gid_last_word, 0)));
}

BREACH(rules.address_vector, GidIndexOfTheOtherPort) {
  activate();
  TestQp qp = plan_qp(QpcService::ud);
  bring_to_rts(qp, 0);
  send(qp, Wqe{WqeOpcode::send}.add(
               datagram_to(qp.number).set(ud_segment.has_grh, true).set(ud_segment.gid_index, 32)));
}

}  // namespace
}  // namespace barehca::model::mthca
