#include <set>

#include "lib/wire/packet.hpp"
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

struct Traffic : Behaviour {
  Image<ErrorCqe> poll_error() { return Image<ErrorCqe>::from(poll(cq).value().bytes.data()); }
  u8* data_of(const Image<DataSegment>& segment) { return host.at(segment.get(data_segment.address)); }

  u32 drain() {
    u32 count = 0;
    while (poll(cq)) ++count;
    return count;
  }

  std::optional<EventType> next_event() {
    settle();
    const auto event = poll(eq);
    return event ? std::optional{event->get(eqe.type)} : std::nullopt;
  }

  static Image<RemoteSegment> remote(const Image<Mpt>& region, u64 address) {
    return Image<RemoteSegment>{}
        .set(remote_segment.address, address)
        .set(remote_segment.rkey, key_of(region));
  }
};

Image<ErrorCqe> from_words(const std::array<u32, 8>& words) {
  Image<ErrorCqe> entry;
  for (std::size_t index = 0; index < words.size(); ++index)
    store_be<u32>(&entry.bytes[4 * index], words[index]);
  return entry;
}

// Two error CQEs that real Sinai cards wrote, with firmware 1.2.0.
const auto real_failed_read = from_words({0x00c8040c, 0, 0, 0, 0x026800cc, 0, 0x00001303, 0xff100000});
const auto real_failed_send = from_words({0x000014bc, 0, 0, 0, 0x026f3410, 0, 0x00009005, 0xff100000});

TEST(RealErrorCqes, AreCoveredByTheLayout) {
  EXPECT_EQ(
      real_failed_read.describe(),
      "qpn=0xc8040c syndrome=0x2 vendor_code=0x68 undefined=0xcc wqe_address=0x1303 opcode=0xff marker=0x10");
  EXPECT_EQ(
      real_failed_send.describe(),
      "qpn=0x14bc syndrome=0x2 vendor_code=0x6f undefined=0x3410 wqe_address=0x9005 opcode=0xff marker=0x10");
}

TEST_F(Traffic, AReadThatIsNotEnabledFailsAsOnARealSinai) {
  activate();
  TestQp qp = plan_qp(QpcService::rc, 0xc8040c);
  qp.context.set(qpc.send_read, false);
  bring_to_rts(qp, qp.number);
  send(qp, Wqe{WqeOpcode::read}.add(Image<RemoteSegment>{}).add(buffer()));
  auto entry = poll_error();
  entry.set(error_cqe.undefined, 0xcc);
  entry.set(error_cqe.wqe_address, entry.get(error_cqe.wqe_address) - qp.context.get(qpc.sq_base) + 0x1300);
  EXPECT_EQ(entry.bytes, real_failed_read.bytes) << entry.describe();
}

TEST_F(Traffic, AWriteGoesThroughTheMttsAndAStaleKeyFails) {
  connect_pair();
  Image<Mpt> region = plan_region();
  create(region);
  const auto source = buffer(2);
  std::ranges::copy(std::array<u8, 2>{0xaa, 0xbb}, data_of(source));
  send(client, Wqe{WqeOpcode::write}.add(remote(region, 0x7fff)).add(source));
  const u64 pages = load_be<u64>(icm_bytes(region.get(mpt.mtt_address) + MttEntry::size)) - 1;
  EXPECT_EQ(*host.at(pages + 2 * page_bytes - 1), 0xaa);
  EXPECT_EQ(*host.at(pages), 0xbb);
  EXPECT_EQ(poll(cq).value().get(cqe.opcode), static_cast<u32>(WqeOpcode::write));

  region.set(mpt.key, region.get(mpt.key) ^ 1U << 30);
  send(client, Wqe{WqeOpcode::write}.add(remote(region, 0x7000)).add(source));
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::remote_access);
}

TEST_F(Traffic, EditedMttsCountOnlyAfterSyncTpt) {
  connect_pair();
  const Image<Mpt> region = plan_region();
  create(region);
  const u64 page = host.allocate(page_bytes);
  store_be<u64>(icm_bytes(region.get(mpt.mtt_address)), page | 1);
  const auto source = buffer(1);
  *data_of(source) = 9;
  const Wqe write = Wqe{WqeOpcode::write}.add(remote(region, 0x7000)).add(source);
  send(client, write);
  EXPECT_EQ(*host.at(page), 0);
  command(Opcode::sync_tpt);
  send(client, write);
  EXPECT_EQ(*host.at(page), 9);
  EXPECT_EQ(command(Opcode::hw2sw_mpt, {.modifier = region.get(mpt.key) & 0xffff}), Status::ok);
}

TEST_F(Traffic, LocalReadIsNotImplied) {
  connect_pair();
  const Image<Mpt> region = plan_region().set(mpt.local_read, false);
  create(region);
  send(client, Wqe{WqeOpcode::send}.add(
                   buffer().set(data_segment.lkey, key_of(region)).set(data_segment.address, 0x7000)));
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::local_protection);
}

TEST_F(Traffic, UndefinedCqeFieldsHoldJunk) {
  connect_pair();
  std::set<u32> sender_byte_counts, receiver_lids;
  for (int count = 0; count < 8; ++count) {
    exchange();
    const auto received = poll(cq).value();
    EXPECT_EQ(received.get(cqe.byte_count), 64U);
    receiver_lids.insert(received.get(cqe.remote_lid));
    sender_byte_counts.insert(poll(cq).value().get(cqe.byte_count));
  }
  EXPECT_GT(sender_byte_counts.size(), 4U);
  EXPECT_GT(receiver_lids.size(), 4U);
}

TEST_F(Traffic, AWqeIsFetchedAtItsDoorbellOrLater) {
  activate();
  std::set<u32> sizes_sent;
  for (int count = 0; count < 16; ++count) {
    TestQp qp = plan_qp(QpcService::uc);
    bring_to_rts(qp, qp.number);
    post_receive(qp, {buffer()});
    ring(stage(qp, {plain_send()}));
    data_segment.length.write(send_slot(qp, 0) + wqe_unit, 32);
    settle();
    while (const auto entry = poll(cq)) {
      if (!entry->get(cqe.is_send)) sizes_sent.insert(entry->get(cqe.byte_count));
    }
  }
  EXPECT_EQ(sizes_sent, (std::set<u32>{32, 64}));
  EXPECT_EQ(world.rules().violations(), world.rules().count(rules.wqe_edited.name));
  world.rules().clear();
}

TEST_F(Traffic, CountersWrapAt16Bits) {
  connect_pair();
  const std::vector batch(7, Wqe{WqeOpcode::nop});
  for (u32 posted = 0; posted < 0x10010; posted += batch.size()) {
    ring(stage(client, batch));
    settle();
    ASSERT_EQ(drain(), batch.size()) << "after " << posted;
  }
}

TEST_F(Traffic, TwoHalvesInOrderMakeADoorbell) {
  connect_pair();
  const auto doorbell = stage(client, {Wqe{WqeOpcode::nop}});
  for (const u32 at : {0, 4}) {
    card->write_bar(uar_bar, uar * page_bytes + send_doorbell_offset + at, 4, load<u32>(&doorbell.bytes[at]));
  }
  settle();
  EXPECT_EQ(drain(), 1U);
}

TEST_F(Traffic, DoorbellsLostInPlainMemoryAreRecoveredFromRecords) {
  connect_pair();
  std::array<u8, page_bytes> page{};
  record_arming(cq, ArmCommand::any, 1);
  for (TestQp* qp : {&client, &server, &client})
    stage(*qp, {Wqe{WqeOpcode::nop}}).copy_to(&page[send_doorbell_offset]);
  card->collect_doorbells(uar * page_bytes, page);
  EXPECT_EQ(next_event(), EventType::completion);
  EXPECT_EQ(drain(), 3U);
  EXPECT_EQ(load<u64>(&page[send_doorbell_offset]), 0U);
}

TEST_F(Traffic, AnEntryFromTheLastLapFailsAReceiveThatDoesNotNeedIt) {
  connect_pair();
  post_receive(server, {buffer(), buffer().set(data_segment.lkey, memory_key + 1)});
  send(client, plain_send());
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::local_protection);
}

TEST_F(Traffic, ATransitionTakesOnlyItsOwnFields) {
  connect_pair();
  TestQp blank{.number = client.number};
  blank.context.set(qpc.min_rnr_timer, 5).set(qpc.retry_count, 1).set(qpc.qkey, 1);
  const u32 surplus = qp_transition.retry_count.mask() | qp_transition.primary_path.mask();
  EXPECT_EQ(modify(blank, Opcode::rts2rts_qp, qp_transition.min_rnr_timer.mask() | surplus), Status::ok);
  const Image<Qpc> now = query(client);
  EXPECT_EQ(now.get(qpc.min_rnr_timer), 5U);
  EXPECT_EQ(now.get(qpc.retry_count), 7U);
  EXPECT_EQ(now.get(qpc.qkey), qkey);
  EXPECT_EQ(now.part<QpPath>(Qpc::primary_path_at).get(qp_path.remote_lid), lid);
}

TEST_F(Traffic, AQpEntersErrorByItselfAndLeavesItsCqesBehind) {
  connect_pair();
  send(client, plain_send());  // finds no receive, and may not retry
  EXPECT_EQ(modify(client, Opcode::rts2rts_qp), Status::bad_qp_state);
  send(client, Wqe{WqeOpcode::send, send_control.always_one.mask()});
  EXPECT_EQ(command(Opcode::to_rst_qp, {.modifier = client.number, .opcode_modifier = 2}), Status::ok);
  EXPECT_EQ(reply<QpTransition>().part<Qpc>(QpTransition::context_at).get(qpc.state), QpcState::error);
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::rnr_retries_exceeded);
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::flushed);
  EXPECT_EQ(query(client).get(qpc.state), QpcState::reset);
}

TEST_F(Traffic, ACqHoldsOneLessThanItsSizeAndThenDies) {
  connect_pair();
  for (int count = 0; count < 63; ++count) send(client, Wqe{WqeOpcode::nop});
  EXPECT_FALSE(next_event());
  send(client, Wqe{WqeOpcode::nop});
  const auto event = poll(eq).value();
  EXPECT_EQ(event.get(eqe.type), EventType::cq_error);
  EXPECT_EQ(event.get(eqe.cq_syndrome), Eqe::cq_overrun);
  EXPECT_EQ(next_event(), EventType::qp_catastrophic);
  EXPECT_EQ(drain(), 63U);
  send(server, Wqe{WqeOpcode::nop});
  EXPECT_EQ(drain(), 0U);
}

TEST_F(Traffic, ResizeCopiesNothingAndTheCounterCarriesOn) {
  connect_pair();
  Image<ResizeCq> request;
  request.set(cq_resize.lkey, memory_key)
      .set(cq_resize.start, make_report_ring(3))
      .set(cq_resize.log_size, 1);
  const Call call{.input = inbox, .modifier = cq.number, .opcode_modifier = 1};
  exchange();
  EXPECT_EQ(command(Opcode::resize_cq, request.bytes, call), Status::bad_size);

  request.set(cq_resize.log_size, 3).copy_to(host.at(inbox));
  post(words_for(Opcode::resize_cq, call));
  for (int side = 0; side < 2; ++side) {
    ring(stage(client, {Wqe{WqeOpcode::nop}}));
    world.run_for(std::chrono::microseconds{side == 0 ? 150 : 10});
    EXPECT_TRUE(read_hcr().get(hcr.go));
  }
  EXPECT_EQ(wait(), Status::ok);
  EXPECT_EQ(drain(), 3U);
  cq.context.set(cqc.start, request.get(cq_resize.start)).set(cqc.log_size, 3);
  EXPECT_EQ(drain(), 1U);
}

TEST_F(Traffic, ArmingFiresOncePerSequenceNumberAndAtOnceIfEntriesWait) {
  connect_pair();
  ring(record_arming(cq, ArmCommand::solicited, 1));
  exchange();
  EXPECT_FALSE(next_event());
  ring(record_arming(cq, ArmCommand::any, 1));
  EXPECT_EQ(next_event(), EventType::completion);
  ring(record_arming(cq, ArmCommand::any, 1));
  EXPECT_FALSE(next_event());

  drain();
  ring(record_arming(cq, ArmCommand::solicited, 2));
  post_receive(server, {buffer()});
  send(client, Wqe{WqeOpcode::send, send_control.always_one.mask() | send_control.solicited.mask()});
  EXPECT_EQ(next_event(), EventType::completion);
}

TEST_F(Traffic, AnSrqFollowsLinksAndItsLimitFiresOnce) {
  activate();
  TestSrq srq = plan_srq();
  create(srq);
  TestQp qp = plan_qp();
  qp.context.set(qpc.uses_srq, true).set(qpc.srqn, srq.number).set(qpc.invalid_credits, true);
  bring_to_rts(qp, qp.number);
  const auto base = static_cast<u32>(srq.context.get(srqc.first_wqe));
  wqe_link.address_64.write(slot(srq, 0), (base + 5 * stride) / wqe_alignment);
  for (const u32 index : {0, 5, 6}) post_receive(srq, index);
  command(Opcode::arm_srq, {.input = 2, .modifier = srq.number});
  for (const u32 index : {0, 5, 6}) {
    send(qp, Wqe{WqeOpcode::send, send_control.always_one.mask()});
    EXPECT_EQ((poll(cq).value().get(cqe.wqe_address) - base) / stride, index);
    EXPECT_EQ(next_event() == EventType::srq_limit, index == 5);
  }

  command(Opcode::to_err_qp, {.modifier = qp.number});
  command(Opcode::to_rst_qp, {.modifier = qp.number, .opcode_modifier = 3});
  EXPECT_FALSE(poll(eq));
  EXPECT_EQ(next_event(), EventType::last_wqe_reached) << "an event may name a QP that is gone";
}

TEST_F(Traffic, Qp1SendsRawPacketsAndItsReceivesClaimAnImmediate) {
  activate();
  constexpr u32 number = 0x402, management_qkey = 0x80010000, mad_bytes = 256;
  command(Opcode::conf_special_qp, {.modifier = number, .opcode_modifier = 1});
  TestQp qp = plan_qp(QpcService::mlx, number);
  qp.context.set(qpc.qkey, management_qkey);
  bring_to_rts(qp, 0);
  auto packet = buffer(wire::max_packet_size);
  wire::write_headers({data_of(packet), wire::max_packet_size},
                      {.lrh = {.dlid = lid, .slid = lid},
                       .bth = {.transport = wire::Transport::ud, .pkey = 0xffff, .destination_qpn = 1},
                       .deth = {.qkey = management_qkey, .source_qpn = 1}},
                      mad_bytes);
  packet.set(data_segment.length, wire::lrh_size + wire::bth_size + wire::deth_size + mad_bytes);
  const auto icrc = Image<DataSegment>{}.set(data_segment.is_inline, true).set(data_segment.length, 4);
  Wqe wqe = Wqe{WqeOpcode::send, 0}.add(packet).add(icrc);
  mlx_control.remote_lid.write(wqe.body.data(), lid);

  post_receive(qp, {buffer(wire::grh_size + mad_bytes)});
  send(qp, wqe);
  const auto entry = poll(cq).value();
  EXPECT_EQ(entry.get(cqe.qpn), number);
  EXPECT_EQ(entry.get(cqe.remote_qpn), 1U);
  EXPECT_EQ(entry.get(cqe.opcode), 0x65U);
  EXPECT_EQ(entry.get(cqe.immediate) >> 16, 0U) << "the P_Key index";

  post_receive(qp, {buffer(mad_bytes)});
  send(qp, wqe);
  EXPECT_EQ(poll_error().get(error_cqe.syndrome), Syndrome::local_length);
}

TEST_F(Traffic, MulticastIsDeliveredByWalkingAChain) {
  activate();
  TestQp qp = plan_qp(QpcService::ud);
  bring_to_rts(qp, 0);
  std::map<u64, wire::Gid> buckets;
  wire::Gid group{0xff, 0x12};
  do {
    ++group[15];
    command(Opcode::mgid_hash, group);
  } while (buckets.try_emplace(read_hcr().get(hcr.output), group).second);
  EXPECT_LE(buckets.size(), 8U) << "a few groups already collide";

  const auto bucket = static_cast<u32>(read_hcr().get(hcr.output));
  std::array<u8, 256> head{}, tail{};
  store(&tail[MgmHeader::gid_at], group);
  Image<MgmMember>{}
      .set(mgm_member.valid, true)
      .set(mgm_member.qpn, qp.number)
      .copy_to(&tail[MgmHeader::size]);
  store(&head[MgmHeader::gid_at], buckets[bucket]);
  mgm_header.next_index.write(head.data(), 5000);
  auto destination =
      datagram_to(wire::multicast_qpn).set(ud_segment.remote_lid, 0xc001).set(ud_segment.has_grh, true);
  store(&destination.bytes[UdSegment::gid_at], group);
  const Wqe wqe = Wqe{WqeOpcode::send, send_control.always_one.mask()}.add(destination);
  post_receive(qp, {buffer()});

  command(Opcode::write_mgm, tail, {.modifier = 5000});
  send(qp, wqe);
  EXPECT_FALSE(poll(cq));
  command(Opcode::write_mgm, head, {.modifier = bucket});
  send(qp, wqe);
  EXPECT_EQ(poll(cq).value().get(cqe.byte_count), wire::grh_size);
}

}  // namespace
}  // namespace barehca::model::mthca
