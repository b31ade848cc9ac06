#include <numeric>

#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr auto write_done = static_cast<CqeOpcode>(WqeOpcode::write);

/// With entries of 32 bytes and of 64.
class Traffic : public Behaviour, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    connect_pair(usual_layout().set(init_hca.wide_cqes, GetParam()).set(init_hca.wide_eqes, GetParam()));
  }

  std::optional<EventType> next_event() {
    const auto event = poll(eq);
    return event ? std::optional{event->get(eqe.type)} : std::nullopt;
  }
};

TEST_P(Traffic, SendsCarryDataOverManyLapsOfEveryRing) {
  for (u32 count = 0; count < 5 * send_slots; ++count) {
    const auto from = buffer(5000), to = buffer(5000);
    std::iota(bytes_of(from), bytes_of(from) + 5000, count);
    post_receive(server, to);
    Wqe wqe{WqeOpcode::send_immediate};
    wqe.control.set(send_control.immediate, count);
    send(client, wqe.add(from));

    const auto received = next_completion();
    EXPECT_EQ(received.get(cqe.opcode), CqeOpcode::received_send_immediate);
    EXPECT_EQ(received.get(cqe.immediate), count);
    EXPECT_EQ(received.get(cqe.byte_count), 5000U);
    ASSERT_EQ(std::memcmp(bytes_of(from), bytes_of(to), 5000), 0);
    const auto sent = next_completion();
    EXPECT_TRUE(sent.get(cqe.is_send));
    EXPECT_EQ(sent.get(cqe.wqe_counter), count);
    ASSERT_FALSE(poll(cq));
  }
}

TEST_P(Traffic, ARingMayBeFilledUpToItsHeadroom) {
  for (u32 lap = 0; lap < 6; ++lap) {
    for (u32 count = 0; count < usable_sends; ++count) stage(client, write_of(8).add(buffer()).add(buffer()));
    ring(client);
    settle();
    for (u32 count = 0; count < usable_sends; ++count)
      ASSERT_EQ(next_completion().get(cqe.opcode), write_done);
  }
}

TEST_P(Traffic, BlueFlameSendsInlineDataSplitAtBlocks) {
  std::array<u8, 80> message{};
  std::iota(message.begin(), message.end(), 1);
  const auto to = buffer(message.size());
  post_receive(server, to);
  const ConstBytes bytes{message};
  stage(client, Wqe{WqeOpcode::send}.add_inline(bytes.first(44)).add_inline(bytes.subspan(44)));
  write_blueflame(mark_for_blueflame(client));
  settle();
  EXPECT_EQ(next_completion().get(cqe.byte_count), message.size());
  EXPECT_EQ(std::memcmp(bytes_of(to), message.data(), message.size()), 0);
}

TEST_P(Traffic, AFlushNamesEveryWqeAndItsQueue) {
  post_receive(client, buffer());
  Wqe unsignalled = write_of(8);
  unsignalled.control.set(send_control.signalled, 0);
  ASSERT_EQ(command(Opcode::to_err_qp, {.modifier = client.number}), Status::ok);
  send(client, unsignalled);
  for (const bool is_send : {false, true}) {
    const auto entry = next_completion();
    EXPECT_EQ(entry.get(cqe.opcode), CqeOpcode::error);
    EXPECT_EQ(entry.get(cqe.syndrome), 5U);
    EXPECT_EQ(entry.get(cqe.is_send), is_send);
    EXPECT_EQ(entry.get(cqe.wqe_counter), 0U);
  }
}

TEST_P(Traffic, ACqOverflowsOnlyWhenEverySlotIsFull) {
  for (u32 count = 0; count < 1U << cq.context.get(cqc.log_size); ++count) send(client, write_of(8));
  EXPECT_EQ(next_event(), std::nullopt);
  send(client, write_of(8));
  EXPECT_EQ(next_event(), EventType::cq_error);
}

TEST_P(Traffic, AnArmingRaisesOneEventAndItsSequenceIsThenSpent) {
  ring(prepare_arming(cq, ArmCommand::any, 1));
  send(client, write_of(8));
  EXPECT_EQ(next_event(), EventType::completion);
  ring(prepare_arming(cq, ArmCommand::any, 1));
  EXPECT_EQ(next_event(), std::nullopt);
  ring(prepare_arming(cq, ArmCommand::any, 2));
  EXPECT_EQ(next_event(), EventType::completion);
}

TEST_P(Traffic, AResizeEndsTheOldRingWithAMarkerAndClearsTheNewForItsLap) {
  for (int count = 0; count < 5; ++count) send(client, write_of(8));
  TestCq smaller = plan_cq(2);
  const auto resize = [&] {
    return command(Opcode::modify_cq, smaller.context.bytes, {.modifier = cq.number});
  };
  EXPECT_EQ(resize(), Status::bad_size);
  for (int count = 0; count < 5; ++count) next_completion();
  ASSERT_EQ(resize(), Status::ok);
  EXPECT_EQ(next_completion().get(cqe.opcode), CqeOpcode::resized);

  cq.buffer = smaller.buffer;
  cq.context.set(cqc.log_size, 2);
  for (u32 count = 5; count < 15; ++count) {
    ASSERT_FALSE(poll(cq));
    send(client, write_of(8));
    EXPECT_EQ(next_completion().get(cqe.wqe_counter), count);
  }
}

TEST_P(Traffic, AnSrqIsFollowedByItsLinksAndItsLimitFiresOnce) {
  TestSrq shared = plan_srq();
  ASSERT_EQ(create(shared), Status::ok);
  TestQp sender = plan_qp(QpcService::ud, 1);
  TestQp receiver = plan_qp(QpcService::ud, 2);
  receiver.context.set(qpc.uses_srq, true).set(qpc.srqn, shared.number).set(qpc.invalid_credits, true);
  bring_to_rts(sender);
  bring_to_rts(receiver);
  srq_link.next.write(host.at(shared.buffer), 5);
  for (const u32 slot : {0, 5, 6}) post_receive(shared, slot, buffer(64));
  ASSERT_EQ(command(Opcode::arm_srq, {.input = 2, .modifier = shared.number}), Status::ok);

  Wqe wqe = Wqe{WqeOpcode::send}.add(datagram_to(receiver.number)).add(buffer());
  wqe.control.set(send_control.signalled, 0);
  for (const u32 slot : {0, 5, 6}) {
    send(sender, wqe);
    const auto entry = next_completion();
    EXPECT_EQ(entry.get(cqe.wqe_counter), slot);
    EXPECT_EQ(entry.get(cqe.remote_qpn), sender.number);
    EXPECT_EQ(next_event() == EventType::srq_limit, slot == 5);
  }
}

TEST_P(Traffic, AnEntryEditedInIcmCountsAfterSyncTpt) {
  constexpr u32 index = 0x100;
  ASSERT_EQ(command(Opcode::hw2sw_mpt, {.modifier = index, .opcode_modifier = 1}), Status::ok);
  u8* entry = icm_bytes(icm::mpt + u64{index} * Mpt::size);
  mpt.remote_read.write(entry, false);
  mpt.status.write(entry, Mpt::card_owns);
  ASSERT_EQ(command(Opcode::sync_tpt), Status::ok);
  send(client, write_of(8));
  EXPECT_EQ(next_completion().get(cqe.opcode), write_done);
  send(client, Wqe{WqeOpcode::read}.add(remote(buffer())).add(buffer()));
  EXPECT_EQ(next_completion().get(cqe.syndrome), 0x13U);
}

TEST_P(Traffic, TheLastDoorbellInPlainMemoryRecoversThoseThatItOverwrote) {
  std::vector<u8> page(page_bytes);
  stage(client, write_of(8));
  stage(server, write_of(8));
  card->collect_doorbells(uar * page_bytes, page);
  settle();
  EXPECT_FALSE(poll(cq)) << "no doorbell was rung";

  store_be<u32>(&page[send_doorbell_offset], server.number << 8);
  prepare_arming(cq, ArmCommand::any, 1).copy_to(&page[cq_doorbell_offset]);
  card->collect_doorbells(uar * page_bytes, page);
  settle();
  EXPECT_EQ(page, std::vector<u8>(page_bytes));
  const u32 first = next_completion().get(cqe.qpn);
  EXPECT_NE(next_completion().get(cqe.qpn), first);
  EXPECT_EQ(next_event(), EventType::completion);
}

INSTANTIATE_TEST_SUITE_P(WideEntries, Traffic, testing::Bool());

}  // namespace
}  // namespace barehca::model::mlx4
