// The rules of doorbells and WQEs, each broken on purpose.
#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

BREACH(hca_rules.doorbell_page, SendDoorbellOnAnotherPage) {
  connect_pair();
  stage(client, write_of(8));
  ring(client, uar + 1);
}

BREACH(hca_rules.doorbell_object, SendDoorbellWithoutTheHighBits) {
  connect_pair();
  stage(client, write_of(8));
  client.number &= 0xffff;
  ring(client);
}

BREACH(hca_rules.doorbell_object, SendInInit) {
  ready();
  TestQp qp = plan_qp();
  modify(qp, Opcode::rst2init_qp);
  send(qp, write_of(8));
}

BREACH(rules.doorbell_idle, OwnerBitOfTheWrongLap) {
  connect_pair();
  wqe_header.lap.write(stage(client, write_of(8)), true);
  ring(client);
}

BREACH(rules.headroom, OneSendTooMany) {
  connect_pair();
  for (u32 count = 0; count <= usable_sends; ++count) stage(client, write_of(8));
  ring(client);
}

BREACH(rules.stamp, SlotOfTheLastLapUnstamped) {
  connect_pair();
  for (u32 count = 0; count <= usable_sends + 1; ++count) {
    stage(client, write_of(8).add(buffer()).add(buffer()), false);
    ring(client);
    settle();
    poll(cq);
  }
}

BREACH(rules.wqe_edited, WqeChangedAfterItsDoorbell) {
  connect_pair();
  u8* slot = stage(client, write_of(8));
  ring(client);
  slot[2 * wqe_unit + 3] ^= 1;
}

BREACH(rules.blueflame, BlueFlameDiffersFromTheRing) {
  connect_pair();
  stage(client, write_of(8));
  const Bytes wqe = mark_for_blueflame(client);
  std::vector<u8> copy{wqe.begin(), wqe.end()};
  copy[wqe_unit] ^= 1;
  write_blueflame(copy);
}

BREACH(rules.blueflame, BlueFlameWithAnotherCounter) {
  connect_pair();
  stage(client, write_of(8));
  const Bytes wqe = mark_for_blueflame(client);
  wqe_header.blueflame_counter.write(wqe.data(), 1);
  write_blueflame(wqe);
}

BREACH(rules.blueflame, BlueFlameOfLessThanABlock) {
  connect_pair();
  for (int count = 0; count < 2; ++count) {
    stage(client, write_of(8));
    write_blueflame(mark_for_blueflame(client).first(3 * std::size_t{wqe_unit}));
  }
}

BREACH(hca_rules.wqe_size, WqeLargerThanItsStride) {
  connect_pair();
  wqe_header.units.write(stage(client, write_of(8)), send_stride / wqe_unit + 1);
  ring(client);
}

BREACH(hca_rules.wqe_size, WriteWithoutItsAddress) {
  connect_pair();
  send(client, Wqe{WqeOpcode::write});
}

BREACH(hca_rules.wqe_opcode, ReadOnUc) {
  activate();
  TestQp qp = plan_qp(QpcService::uc);
  bring_to_rts(qp);
  send(qp, Wqe{WqeOpcode::read}.add(remote(buffer())).add(buffer()));
}

BREACH(rules.wqe_flags, OneCompletionBitAsOnAnInfiniHost) {
  connect_pair();
  Wqe wqe = write_of(8);
  wqe.control.set(send_control.signalled, 2);
  send(client, wqe);
}

BREACH(rules.wqe_flags, ForcedLoopback) {
  connect_pair();
  Wqe wqe = write_of(8);
  wqe.control.bytes[3] |= 1;
  send(client, wqe);
}

BREACH(rules.wqe_inline, InlineDataAcrossABlock) {
  connect_pair();
  send(client, Wqe{WqeOpcode::send}.add_inline(std::array<u8, 45>{}));
}

BREACH(hca_rules.wqe_segments, AtomicWith16BytesOfResult) {
  connect_pair();
  send(client, Wqe{WqeOpcode::fetch_add}.add(remote(buffer())).add(Image<AtomicSegment>{}).add(buffer(16)));
}

BREACH(hca_rules.wqe_zero_length, GatherEntryOfNoBytes) {
  connect_pair();
  send(client, write_of(0));
}

BREACH(hca_rules.wqe_zero_length, ScatterEntryOfNoBytes) {
  connect_pair();
  post_receive(server, buffer(0));
  send(client, Wqe{WqeOpcode::send});
}

BREACH(hca_rules.ring_overrun, MoreReceivesThanSlots) {
  connect_pair();
  for (u32 count = 0; count <= receive_slots; ++count) post_receive(server, buffer());
  send(client, Wqe{WqeOpcode::send});
}

BREACH(rules.record_counter, ReceiveCountBeyond16Bits) {
  connect_pair();
  write_record(server.context.get(qpc.record), 0x10001);
  send(client, Wqe{WqeOpcode::send});
}

BREACH(rules.address_vector, DatagramOfTheOtherPort) {
  activate();
  TestQp qp = plan_qp(QpcService::ud);
  bring_to_rts(qp);
  send(qp, Wqe{WqeOpcode::send}.add(datagram_to(qp.number).set(ud_segment.port, 2)));
}

BREACH(rules.address_vector, GidIndexAsOnAnInfiniHost) {
  activate();
  TestQp qp = plan_qp(QpcService::ud, 2);
  bring_to_rts(qp);
  auto vector = datagram_to(qp.number).set(ud_segment.port, 2).set(ud_segment.has_grh, true);
  send(qp, Wqe{WqeOpcode::send}.add(vector.set(ud_segment.gid_index, 128)));
}

BREACH(rules.srq_link, SrqWqeLinkedToItself) {
  activate();
  TestSrq shared = plan_srq();
  create(shared);
  TestQp sender = plan_qp(QpcService::ud, 1);
  TestQp receiver = plan_qp(QpcService::ud, 2);
  receiver.context.set(qpc.uses_srq, true).set(qpc.srqn, shared.number).set(qpc.invalid_credits, true);
  bring_to_rts(sender);
  bring_to_rts(receiver);
  srq_link.next.write(host.at(shared.buffer), 0);
  post_receive(shared, 0, buffer(64));
  send(sender, Wqe{WqeOpcode::send}.add(datagram_to(receiver.number)));
}

}  // namespace
}  // namespace barehca::model::mlx4
