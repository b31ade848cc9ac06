#include <gmock/gmock.h>

#include <barehca/error.hpp>
#include <set>

#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

using namespace std::chrono_literals;
using BringUp = Behaviour;

TEST_F(BringUp, TakesARealSinaisLayoutWithOnlyItsRangesMappedAndGivesAllBack) {
  open(real_layout().set(init_hca.key_optimisation, true));
  EXPECT_EQ(firmware.get(query_fw.fw_pages) * 4, 5136U);
  EXPECT_EQ(auxiliary_pages * 4, 1240U);
  EXPECT_EQ(firmware.get(query_fw.error_buffer_address), 0x80e82a50U);
  EXPECT_EQ(command(Opcode::conf_special_qp, {.modifier = 0x400}), Status::ok);  // its contexts are unmapped

  EXPECT_EQ(command(Opcode::close_hca), Status::ok);
  EXPECT_EQ(unmap_icm(icm::srqc, icm::chunk), Status::ok);  // as Linux does: past the table's end
  EXPECT_EQ(unmap_icm(0, icm::size), Status::ok);
  EXPECT_EQ(command(Opcode::unmap_icm_aux), Status::ok);
  EXPECT_EQ(command(Opcode::unmap_fa), Status::ok);
  EXPECT_EQ(command(Opcode::sys_dis), Status::ok);
  EXPECT_EQ(command(Opcode::disable_lam), Status::ok);
  EXPECT_NE(load<u64>(icm_bytes(icm::mgm)), 0U) << "pages come back scribbled on";
  EXPECT_NE(load<u64>(host.at(firmware_area)), 0U);
  EXPECT_EQ(load<u64>(record(0)), 0U) << "but doorbell pages may be read-only";
}

TEST_F(BringUp, ReportsLimitsInTheirRawEncodings) {
  run_firmware();
  ASSERT_EQ(command(Opcode::query_dev_lim), Status::ok);
  const u8* raw = host.at(outbox);
  EXPECT_EQ(load_be<u32>(raw + 0x10), 0x0e0e0a18U);
  EXPECT_EQ(raw[0x1e], 0) << "one reserved EQ, to Linux";
  EXPECT_EQ(load_be<u32>(raw + 0x44), 0x00370347U);
  EXPECT_EQ(load_be<u16>(raw + 0x86), 64);
}

TEST_F(BringUp, TakesUsedPagesForDoorbellRecordsAndEqContexts) {
  map_tables();
  unmap_icm(icm::eqc, page_bytes);
  for (const u64 address : {icm::eqc, icm::uarc + 9 * icm::chunk}) {
    const u64 page = host.allocate(page_bytes);
    std::fill_n(host.at(page), page_bytes, 0x5a);
    EXPECT_EQ(lend(Opcode::map_icm, {{address, page}}), Status::ok);
  }
  EXPECT_EQ(command(Opcode::init_hca, real_layout().bytes), Status::ok);
}

TEST_F(BringUp, AnIdleDoorbellPageMayBeMappedAgain) {
  open();
  const u64 address = icm::uarc + uar * icm::chunk;
  const u64 page = map_icm(address, page_bytes);
  EXPECT_EQ(lend(Opcode::map_icm, {{address, page}}), Status::ok);
  EXPECT_EQ(unmap_icm(address, page_bytes), Status::ok);
}

TEST_F(BringUp, StoresContextsScrambled) {
  ready();
  const auto stored = Image<Cqc>::from(icm_bytes(icm::cqc + (cq.number & 0xfff) * Cqc::size));
  EXPECT_NE(stored.bytes, Image<Cqc>{}.bytes);
  EXPECT_NE(stored.get(cqc.start), cq.context.get(cqc.start));
}

TEST_F(BringUp, ResetForgetsBarsAndFirmwareAndTakesASecond) {
  card->write_config(0x10, 4, 0xfe000000);
  open();
  write(reset_offset, 1);
  card->firmware_clock().skip(999ms);
  EXPECT_EQ(card->read_config(0x08, 4), ~0U);
  card->firmware_clock().skip(1ms);
  EXPECT_EQ(card->read_config(0x08, 4), 0x0c0600a0U);
  EXPECT_EQ(card->read_config(0x10, 4) & ~0xfU, 0U);
  enable_pci();
  run_firmware();
}

TEST_F(BringUp, GoStaysSetForSomePollsWithJunkBesideIt) {
  std::set<int> poll_counts;
  std::set<Status> junk;
  for (int count = 0; count < 50; ++count) {
    post(words_for(Opcode::nop));
    int polls = 0;
    for (auto words = read_hcr(); words.get(hcr.go); words = read_hcr(), ++polls)
      junk.insert(words.get(hcr.status));
    poll_counts.insert(polls);
    EXPECT_EQ(read_hcr().get(hcr.status), Status::ok);
  }
  EXPECT_THAT(poll_counts, testing::ElementsAre(1, 2, 3));
  EXPECT_GT(junk.size(), 10U);
}

TEST_F(BringUp, ALateCommandStillWritesItsMailbox) {
  card->command_faults().plan({.delay = 70s});
  post(words_for(Opcode::query_fw));
  card->firmware_clock().skip(69s);
  EXPECT_TRUE(read_hcr().get(hcr.go));
  EXPECT_EQ(reply<QueryFw>().get(query_fw.fw_pages), 0U);
  card->firmware_clock().skip(1s);
  EXPECT_EQ(reply<QueryFw>().get(query_fw.fw_pages), 1284U);
}

TEST_F(BringUp, APlannedFailureDoesNothing) {
  card->command_faults().plan({.status = 0x01});
  EXPECT_EQ(command(Opcode::query_fw), Status::internal_error);
  EXPECT_EQ(reply<QueryFw>().get(query_fw.fw_pages), 0U);
}

TEST_F(BringUp, AnEventCommandIsAcceptedAtOnceAndAnsweredByAnEqe) {
  ready();
  post(words_for(Opcode::to_err_qp, {.modifier = 0x500, .event = true}));
  EXPECT_FALSE(read_hcr().get(hcr.go));
  EXPECT_FALSE(poll(eq));
  settle();
  const auto event = poll(eq).value();
  EXPECT_EQ(event.get(eqe.type), EventType::command);
  EXPECT_EQ(event.get(eqe.command_token), token);
  EXPECT_EQ(event.get(eqe.command_status), static_cast<u32>(Status::bad_qp_state));
}

TEST_F(BringUp, DeadFirmwareFillsTheErrorBufferAndKeepsGoSetWithNoEvent) {
  ready();
  const u64 errors = register_at(query_fw.error_buffer_address);
  EXPECT_EQ(read(errors), 0U);
  card->inject_catastrophic_error(5);
  EXPECT_EQ(read(errors) >> 24, 5U);
  post(words_for(Opcode::nop));
  card->firmware_clock().skip(100s);
  settle();
  EXPECT_TRUE(read_hcr().get(hcr.go));
  EXPECT_FALSE(poll(eq));
}

TEST_F(BringUp, ACardThatIsGoneReadsAsAllOnes) {
  ready();
  card->remove();
  EXPECT_EQ(read(hcr_offset + hcr.go.offset), ~0U);
}

TEST_F(BringUp, AnEqInterruptsOnceForEachArming) {
  ready();
  command(Opcode::query_adapter);
  const u32 pin = reply<QueryAdapter>().get(query_adapter.inta_pin);
  TestEq wired = plan_eq();
  wired.context.set(eqc.state, EqState::armed).set(eqc.interrupt, pin);
  create(wired);
  map_events(wired, 1U << static_cast<u32>(EventType::command));
  const auto interrupts = [&] {
    post(words_for(Opcode::nop, {.event = true}));
    settle();
    const bool asserted = host.intx;
    write(register_at(query_fw.clear_interrupt_address) + 4, 1U << pin);
    EXPECT_TRUE(poll(wired));
    return asserted;
  };
  EXPECT_TRUE(interrupts());
  EXPECT_FALSE(interrupts());
  arm(wired);
  EXPECT_TRUE(interrupts());
}

TEST_F(BringUp, AnEqSendsTheMessageOfItsVector) {
  ready();
  constexpr u32 vector = 5, data = 0x4242, enable = 0x8000;
  card->write_config(card->config().find(Capability::msix).value() + 2, 2, enable);
  const u64 entry = card->config().profile().msix.table_offset + 16 * vector;
  card->write_bar(register_bar, entry + 8, 8, data);  // and unmasked
  TestEq signalled = plan_eq();
  signalled.context.set(eqc.interrupt, Eqc::msix + vector);
  create(signalled);
  map_events(signalled, 1U << static_cast<u32>(EventType::command));
  post(words_for(Opcode::nop, {.event = true}));
  settle();
  EXPECT_THAT(host.messages, testing::IsEmpty());
  arm(signalled);
  EXPECT_THAT(host.messages, testing::ElementsAre(data));
}

TEST_F(BringUp, OnlyMappedEventTypesAreDelivered) {
  ready();
  const u64 last_wqe = u64{1} << static_cast<u32>(EventType::last_wqe_reached);
  const TestSrq srq = plan_srq();
  create(srq);
  for (const bool mapped : {true, false}) {
    TestQp qp = plan_qp();
    qp.context.set(qpc.uses_srq, true).set(qpc.srqn, srq.number).set(qpc.invalid_credits, true);
    modify(qp, Opcode::rst2init_qp);
    command(Opcode::to_err_qp, {.modifier = qp.number});
    settle();
    EXPECT_EQ(poll(eq).has_value(), mapped);
    command(Opcode::map_eq, {.input = last_wqe, .modifier = 1U << 31 | eq.number});
  }
}

struct Arbel : Behaviour {
  Arbel() : Behaviour{"arbel", {.quirks = {"old-firmware"}}} {}
};

TEST_F(Arbel, DiffersFromSinaiWhereADriverMustAsk) {
  ready();
  EXPECT_EQ(card->read_config(0x00, 4), 0x628215b3U);
  EXPECT_EQ(firmware.get(query_fw.subminor), 400U);
  EXPECT_NE(register_at(query_fw.eq_arm_address), 0x61748U);
  command(Opcode::query_dev_lim);
  const auto limits = reply<QueryDevLim>();
  EXPECT_EQ(limits.get(dev_lim.ports), 2U);
  EXPECT_EQ(limits.get(dev_lim.eqpc_entry_size), 32U);
  EXPECT_EQ(limits.get(dev_lim.static_rates), 0U);
}

TEST_F(Arbel, OldFirmwareMisreportsAFlushOfTheLastReceiveSlot) {
  ready();
  TestQp qp = plan_qp();
  modify(qp, Opcode::rst2init_qp);
  for (int count = 0; count < 8; ++count) post_receive(qp, {buffer()});
  command(Opcode::to_err_qp, {.modifier = qp.number});
  const u32 base = qp.context.get(qpc.rq_base);
  for (u32 index = 0; index < 7; ++index)
    EXPECT_EQ(poll(cq).value().get(cqe.wqe_address), base + index * stride + 3);
  EXPECT_EQ(poll(cq).value().get(cqe.wqe_address), base - 1);
}

TEST_F(BringUp, UnknownNamesAreRefusedWithTheKnownOnes) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([&] { make_card("sinia", world, host); }, ThrowsMessage<Error>(HasSubstr("sinai, arbel")));
  EXPECT_THAT([&] { make_card("sinai", world, host, {.quirks = {"old"}}); },
              ThrowsMessage<Error>(HasSubstr("old-firmware")));
}

}  // namespace
}  // namespace barehca::model::mthca
