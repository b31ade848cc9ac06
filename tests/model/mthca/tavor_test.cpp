#include "tests/model/mthca/tavor_fixture.hpp"

namespace barehca::model::mthca {
namespace {

using tavor::CqCommand;
using tavor::EqCommand;

class Tavor : public TavorScript {
 protected:
  using TavorScript::TavorScript;

  void write_from_a(u32 count) {
    knock(link_sends(a.sends, std::vector<Wqe>(count, empty_write())));
    settle();
  }
  void collect() { card->collect_doorbells(uar * page_bytes, doorbell_memory); }
};

class HiddenDdr : public Tavor {
 protected:
  HiddenDdr() : Tavor{{.quirks = {"hidden-ddr"}}} {}
};

class OldTavor : public Tavor {
 protected:
  OldTavor() : Tavor{{.quirks = {"old-firmware"}}} {}
};

u32 wqe_of(const Image<Cqe>& entry) { return round_down(entry.get(cqe.wqe_address), wqe_alignment); }
Image<ErrorCqe> as_error(const Image<Cqe>& entry) { return Image<ErrorCqe>::from(entry.bytes.data()); }

TEST_F(Tavor, KeepsSixMebibytesOfFirmwareAtTheTopOfItsDdr) {
  EXPECT_EQ(card->read_config(0, 4), 0x627815b3U);
  EXPECT_EQ(card->config().bar_size(tavor::ddr_bar), 128U << 20);
  enable();
  EXPECT_EQ(reply<tavor::QueryDdr>().get(tavor::query_ddr.last), ddr + (128 << 20) - 1);
  ASSERT_EQ(command(Opcode::query_fw), Status::ok);
  EXPECT_EQ(reply<QueryFw>().get(tavor::firmware_start), ddr + (122 << 20));
  EXPECT_EQ(reply<QueryFw>().get(query_fw.log_max_commands), 6U);
  for (int lap = 0; lap < 2; ++lap) {
    EXPECT_EQ(command(Opcode::init_hca, ddr_layout().bytes), Status::ok);
    EXPECT_EQ(command(Opcode::close_hca), Status::ok);
    EXPECT_EQ(command(Opcode::sys_dis), Status::ok);
    enable();
  }
}

TEST_F(OldTavor, ReportsNoStaticRates) {
  enable();
  ASSERT_EQ(command(Opcode::query_dev_lim), Status::ok);
  EXPECT_EQ(reply<QueryDevLim>().get(dev_lim.static_rates), 0U);
  ASSERT_EQ(command(Opcode::query_fw), Status::ok);
  EXPECT_EQ(reply<QueryFw>().get(query_fw.minor), 6U);
}

TEST_F(Tavor, TranslatesByMttsWrittenThroughTheBarAndByUnrotatedKeys) {
  connect();
  const u64 page = host.allocate(page_bytes);
  card->write_bar(tavor::ddr_bar, first_free_mtt, 8, big_endian(page | 1));
  const Image<Mpt> region = region_at(first_free_mtt).set(mpt.remote_write, true);
  ASSERT_EQ(create(region), Status::ok);
  const auto source = buffer();
  *host.at(source.get(data_segment.address)) = 42;
  const auto target =
      Image<RemoteSegment>{}.set(remote_segment.address, 8).set(remote_segment.rkey, region.get(mpt.key));
  knock(link_sends(a.sends, {Wqe{WqeOpcode::write}.add(target).add(source)}));
  EXPECT_EQ(completions().size(), 1U);
  EXPECT_EQ(*host.at(page + 8), 42);
}

TEST_F(HiddenDdr, HasNoBarAndTakesMttsByCommand) {
  EXPECT_EQ(card->config().bar_size(tavor::ddr_bar), 0U);
  start();
  ASSERT_EQ(command(Opcode::query_ddr), Status::ok);
  EXPECT_TRUE(reply<tavor::QueryDdr>().get(tavor::query_ddr.hidden));
  const std::array<u64, 4> mailbox{big_endian(ddr + first_free_mtt), 0,
                                   big_endian(host.allocate(page_bytes) | 1), 0};
  EXPECT_EQ(
      command(Opcode::write_mtt, std::bit_cast<std::array<u8, sizeof mailbox>>(mailbox), {.modifier = 2}),
      Status::ok);
  EXPECT_EQ(create(region_at(first_free_mtt)), Status::ok);
}

TEST_F(Tavor, FollowsLinksRoundARingOfFiveInBatchesOfEverySize) {
  connect();
  for (const u32 count : {1, 2, 3, 4, 5, 5, 1}) {
    const u32 first = a.sends.posted;
    write_from_a(count);
    const auto done = completions();
    ASSERT_EQ(done.size(), count);
    for (u32 at = 0; at < count; ++at) EXPECT_EQ(wqe_of(done[at]), a.sends.address_of(first + at));
  }
}

TEST_F(Tavor, RunsRingsOfOneSlot) {
  connect(QpcService::rc, 1);
  for (int lap = 0; lap < 3; ++lap) {
    knock(link_receives(b.receives, 1));
    knock(link_sends(a.sends, {plain_send()}));
    EXPECT_EQ(completions().size(), 2U);
  }
}

TEST_F(Tavor, TakesAReceiveCountOfZeroAs256) {
  connect(QpcService::rc, 300);
  knock(link_receives(b.receives, 256));
  ASSERT_EQ(command(Opcode::to_err_qp, {.modifier = b.qp.number}), Status::ok);
  const auto done = completions();
  ASSERT_EQ(done.size(), 1U);
  EXPECT_EQ(as_error(done[0]).get(tavor::doorbell_count), 255U);
}

TEST_F(Tavor, WritesOneErrorCqeForAChainWithTheDoorbellsThatFollow) {
  connect();
  const Wqe unreadable = Wqe{WqeOpcode::send}.add(buffer().set(data_segment.lkey, 0x55));
  knock(link_sends(a.sends, {unreadable, empty_write()}));
  knock(link_sends(a.sends, {empty_write(), empty_write()}));
  knock(link_sends(a.sends, {empty_write()}));
  auto done = completions();
  ASSERT_EQ(done.size(), 1U);
  EXPECT_EQ(as_error(done[0]).get(error_cqe.syndrome), Syndrome::local_protection);
  EXPECT_EQ(as_error(done[0]).get(tavor::doorbell_count), 2U);

  write_from_a(2);
  done = completions();
  ASSERT_EQ(done.size(), 1U);
  EXPECT_EQ(as_error(done[0]).get(error_cqe.syndrome), Syndrome::flushed);
  EXPECT_EQ(as_error(done[0]).get(tavor::doorbell_count), 0U);
  EXPECT_EQ(wqe_of(done[0]), a.sends.address_of(5));
}

TEST_F(Tavor, FeedsAnSrqByDoorbellsAndRaisesItsLimitEvent) {
  connect();
  LinkedRing shared = attach_srq();
  knock(link_shared_receives(shared, 2));
  knock(link_shared_receives(shared, 1));
  ASSERT_EQ(command(Opcode::arm_srq, {.input = 2, .modifier = shared.owner}), Status::ok);
  knock(link_sends(a.sends, {plain_send(), plain_send()}));
  EXPECT_EQ(completions().size(), 4U);
  const auto raised = events();
  ASSERT_EQ(raised.size(), 1U);
  EXPECT_EQ(raised[0].get(eqe.type), EventType::srq_limit);
  ASSERT_EQ(command(Opcode::query_srq, {.modifier = shared.owner}), Status::ok);
  EXPECT_EQ(reply<tavor::Srqc>().get(tavor::srqc.wqe_count), 1U);
  EXPECT_EQ(reply<tavor::Srqc>().get(tavor::srqc.limit), 0U);
}

TEST_F(Tavor, FetchesAddressVectorsFromTheHostAndFromDdr) {
  connect(QpcService::ud);
  const auto vector = datagram_to(0);
  const u64 in_host = host.allocate(UdSegment::size);
  vector.copy_to(host.at(in_host));
  for (u32 at = 0; at < tavor::address_vector_bytes; at += 8)
    card->write_bar(tavor::ddr_bar, spare_at + at, 8, load<u64>(&vector.bytes[at]));
  knock(link_receives(b.receives, 2));
  knock(link_sends(a.sends, {datagram_by(in_host), datagram_by(ddr + spare_at)}));
  EXPECT_EQ(completions().size(), 4U);
}

TEST_F(Tavor, IgnoresArmingUntilTheCqIsDisarmed) {
  connect();
  write_from_a(1);
  for (int lap = 0; lap < 6; ++lap) {  // more than the EQ has slots
    knock(for_cq(CqCommand::arm_solicited));
    EXPECT_TRUE(events().empty());
    knock(for_cq(CqCommand::arm));
    EXPECT_EQ(events().size(), 1U);
    knock(for_cq(CqCommand::arm));
    EXPECT_TRUE(events().empty());
    knock(for_eq(EqCommand::disarm_cq, cq.number));
  }
}

TEST_F(Tavor, ShowsAnInterruptInTheCauseRegister) {
  connect();
  knock(for_eq(EqCommand::arm));
  knock(for_cq(CqCommand::arm));
  EXPECT_EQ(read(tavor::cause_offset + 4), 0U);
  write_from_a(1);
  EXPECT_TRUE(host.intx);
  EXPECT_EQ(read(tavor::cause_offset + 4), 1U << eq.number);
  write(tavor::clear_interrupt_offset + 4, 1U << eq.context.get(eqc.interrupt));
  write(tavor::clear_cause_offset + 4, 1U << eq.number);
  EXPECT_FALSE(host.intx);
  EXPECT_EQ(read(tavor::cause_offset + 4), 0U);
}

TEST_F(Tavor, OverflowsACqAtItsSizeLessOne) {
  connect(QpcService::rc, 5, 2);
  write_from_a(3);
  EXPECT_TRUE(events().empty());
  write_from_a(1);
  const auto raised = events();
  ASSERT_FALSE(raised.empty());
  EXPECT_EQ(raised[0].get(eqe.type), EventType::cq_error);
}

TEST_F(Tavor, CarriesAWrappedProducerIndexIntoALargerRing) {
  connect(QpcService::rc, 5, 2);
  write_from_a(3);
  completions();
  write_from_a(2);  // in slots 3 and 0
  const u64 larger = make_report_ring(4);
  Image<ResizeCq> request;
  request.set(cq_resize.start, larger).set(cq_resize.log_size, 4).set(cq_resize.lkey, memory_key);
  ASSERT_EQ(command(Opcode::resize_cq, request.bytes, {.modifier = cq.number, .opcode_modifier = 1}),
            Status::ok);
  ASSERT_EQ(command(Opcode::query_cq, {.modifier = cq.number}), Status::ok);
  EXPECT_EQ(reply<Cqc>().get(cqc.consumer), 15U);
  write_from_a(1);
  EXPECT_FALSE(cqe.card_owns.read(host.at(larger + Cqe::size)));
}

TEST_F(Tavor, RecoversDoorbellsThatWereOverwrittenInMemory) {
  connect(QpcService::rc, 5, 3);
  doorbell_memory.resize(page_bytes);
  for (const u32 posts : {1, 3, 3, 3}) {
    for (u32 done = 0; done < posts; ++done) {
      knock(link_receives(b.receives, 1));
      knock(link_sends(a.sends, {plain_send()}));
    }
    collect();
    EXPECT_EQ(completions().size(), 2 * posts);
    knock(for_cq(CqCommand::arm_solicited));  // over the consumer doorbell
  }
}

}  // namespace
}  // namespace barehca::model::mthca
