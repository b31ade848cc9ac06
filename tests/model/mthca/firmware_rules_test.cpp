// Breaks each rule on registers, commands, lent memory and regions.
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

BREACH(hca_rules.special_config, SavingAllOfConfigurationSpace) { card->read_config(0x5c, 4); }

BREACH(hca_rules.reset_silence, RestoringConfigurationAtOnce) {
  write(reset_offset, 1);
  enable_pci();
}

BREACH(hca_rules.unknown_register, LittleEndianReset) { write(reset_offset, 0x01000000); }
BREACH(hca_rules.unknown_register, ReadingADoorbell) { card->read_bar(uar_bar, send_doorbell_offset, 4); }
BREACH(firmware_rules.hcr_width, WideHcrWrite) { card->write_bar(register_bar, hcr_offset, 8, 0); }

BREACH(firmware_rules.hcr_busy, PostingOverARunningCommand) {
  post(words_for(Opcode::query_fw));
  post(words_for(Opcode::nop));
}

BREACH(firmware_rules.hcr_stale, ReusingTheLastParameters) {
  command(Opcode::query_fw);
  write(hcr_offset + hcr.go.offset, hcr.go.mask() | static_cast<u32>(Opcode::nop));
}

BREACH(firmware_rules.hcr_toggle, ConnectXToggleBit) { post(words_for(Opcode::nop).set(hcr.toggle, true)); }
BREACH(firmware_rules.command_unknown, UnknownOpcode) {
  EXPECT_EQ(command(Opcode{0x777}), Status::bad_opcode);
}
BREACH(firmware_rules.command_unknown, UnknownModifier) { command(Opcode::query_fw, {.opcode_modifier = 1}); }
BREACH(firmware_rules.command_order, LimitsBeforeFirmwareRuns) { command(Opcode::query_dev_lim); }

BREACH(firmware_rules.command_order, AuxiliaryAreaTakenBackFirst) {
  map_tables();
  command(Opcode::unmap_icm_aux);
}

BREACH(firmware_rules.command_parameter, SecondPortOfASinai) {
  open();
  command(Opcode::close_ib, {.modifier = 2});
}

BREACH(firmware_rules.command_parameter, OddMttCount) {
  open();
  command(Opcode::write_mtt,
          Image<WriteMttHeader>{}.set(write_mtt_header.first_entry_address, first_mtt).bytes,
          {.modifier = 3});
}

BREACH(firmware_rules.command_event, EventWithNoEq) { post(words_for(Opcode::nop, {.event = true})); }

BREACH(firmware_rules.command_event, SeventeenCommandsAtOnce) {
  ready();
  for (int count = 0; count < 17; ++count) post(words_for(Opcode::nop, {.event = true}));
}

BREACH(firmware_rules.mailbox_alignment, UnalignedMailbox) {
  command(Opcode::query_fw, {.output = outbox + 256});
}

BREACH(firmware_rules.mailbox_alignment, NoMailboxForAClosingCq) {
  ready();
  command(Opcode::hw2sw_cq, {.modifier = cq.number, .output = 0});
}

BREACH(firmware_rules.mailbox_reused, MailboxReusedAfterATimeout) {
  open();
  card->command_faults().plan({.delay = std::chrono::seconds{90}});
  post(words_for(Opcode::mgid_hash, {.input = inbox}));
  card->firmware_clock().skip(std::chrono::seconds{60});
  ++*host.at(inbox);
  card->firmware_clock().skip(std::chrono::seconds{60});
}

BREACH(firmware_rules.reserved_bits, StrayBitInAContext) {
  ready();
  TestQp qp = plan_qp();
  qp.context.bytes[0x74] = 1;
  modify(qp, Opcode::rst2init_qp);
}

BREACH(firmware_rules.pages_alignment, BlockUnalignedOnTheBus) {
  lend(Opcode::map_fa, {{0, host.allocate(3 * page_bytes, 2 * page_bytes) + page_bytes, 1}});
}

BREACH(firmware_rules.pages_alignment, BlockUnalignedInIcm) {
  size_icm();
  lend(Opcode::map_icm, {{page_bytes, host.allocate(2 * page_bytes, 2 * page_bytes), 1}});
}

BREACH(firmware_rules.pages_large, HalfAMebibyteBlock) {
  EXPECT_EQ(lend(Opcode::map_fa, {{0, host.allocate(2 * icm::chunk, 2 * icm::chunk), 7}}), Status::ok);
}

BREACH(firmware_rules.pages_overlap, FirmwarePageLentAsIcm) {
  size_icm();
  lend(Opcode::map_icm, {{0, firmware_area}});
}

BREACH(firmware_rules.pages_total, OneFirmwarePageShort) {
  lend_fresh(Opcode::map_fa, 1283);
  command(Opcode::run_fw);
}

BREACH(firmware_rules.pages_total, OneAuxiliaryPageTooMany) {
  size_icm();
  lend(Opcode::map_icm_aux, {{0, host.allocate(page_bytes)}});
}

BREACH(firmware_rules.pages_zeroed, UsedFirmwarePage) {
  const u64 page = host.allocate(page_bytes);
  *host.at(page + page_bytes - 1) = 1;
  lend(Opcode::map_fa, {{0, page}});
}

BREACH(firmware_rules.pages_zeroed, RecycledIcmPage) {
  open();
  const u64 page = map_icm(icm::rdb, page_bytes);
  unmap_icm(icm::rdb, page_bytes);
  lend(Opcode::map_icm, {{icm::rdb, page}});
}

BREACH(firmware_rules.pages_touched, WritingTheFirmwareArea) {
  run_firmware();
  *host.at(firmware_area + 1000 * page_bytes) = 0;
  command(Opcode::unmap_fa);
}

BREACH(firmware_rules.pages_touched, WritingAContext) {
  ready();
  *icm_bytes(icm::cqc + (cq.number & 0xfff) * Cqc::size) ^= 1;
  command(Opcode::query_cq, {.modifier = cq.number});
}

BREACH(firmware_rules.pages_touched, WritingAReservedMtt) {
  open();
  *icm_bytes(icm::mtt + 15 * MttEntry::size) ^= 1;
  command(Opcode::close_hca);
}

BREACH(firmware_rules.icm_range, MappingPastTheEnd) {
  size_icm();
  lend(Opcode::map_icm, {{icm::size, host.allocate(page_bytes)}});
}

BREACH(firmware_rules.icm_range, ReplacingADoorbellPageInUse) {
  ready();
  lend(Opcode::map_icm, {{icm::uarc + uar * icm::chunk, host.allocate(page_bytes)}});
}

BREACH(firmware_rules.icm_range, ChunkOverrunsASmallTable) {
  map_tables();
  lend(Opcode::map_icm, {{icm::scratch, host.allocate(icm::chunk, icm::chunk), 6}});
}

BREACH(firmware_rules.icm_unmapped, ReservedEntriesNotBacked) {
  map_tables();
  unmap_icm(icm::eqpc, icm::chunk);
  command(Opcode::init_hca, real_layout().bytes);
}

BREACH(firmware_rules.icm_unmapped, QpWithoutItsRdb) {
  ready();
  unmap_icm(icm::rdb, icm::chunk);
  const TestQp qp = plan_qp();
  modify(qp, Opcode::rst2init_qp);
  modify(qp, Opcode::init2rtr_qp);
}

BREACH(firmware_rules.icm_in_use, UnmappingUnderAQp) {
  ready();
  modify(plan_qp(), Opcode::rst2init_qp);
  unmap_icm(icm::qpc + icm::chunk, icm::chunk);
}

BREACH(firmware_rules.icm_in_use, UnmappingReservedEntries) {
  open();
  unmap_icm(icm::qpc, icm::chunk);
}

BREACH(firmware_rules.multicast_members, GapAmongMembers) {
  open();
  std::array<u8, 256> entry{};
  mgm_member.valid.write(&entry[MgmHeader::size + MgmMember::size], true);
  command(Opcode::write_mgm, entry, {.modifier = 5000});
}

BREACH(firmware_rules.multicast_chain, LinkingBeforeWriting) {
  open();
  Image<MgmHeader> entry;
  entry.bytes[MgmHeader::gid_at] = 0xff;
  command(Opcode::write_mgm, entry.set(mgm_header.next_index, 5001).bytes, {.modifier = 5000});
}

BREACH(firmware_rules.multicast_chain, GroupInAnotherBucket) {
  open();
  Image<MgmHeader> entry;
  entry.bytes[MgmHeader::gid_at] = 0xff;
  command(Opcode::mgid_hash, ConstBytes{entry.bytes}.subspan(MgmHeader::gid_at));
  command(Opcode::write_mgm, entry.bytes, {.modifier = static_cast<u32>(read_hcr().get(hcr.output)) ^ 1});
}

BREACH(hca_rules.table_layout, ExtendedQpsAssumedToBe32Bytes) {
  map_tables();
  command(Opcode::init_hca, real_layout().set(init_hca.mgm_base, icm::eqpc + (32 << 16)).bytes);
}

BREACH(hca_rules.table_layout, UnalignedTable) {
  map_tables();
  command(Opcode::init_hca,
          real_layout().set(init_hca.uar_scratch_base, icm::mtt + icm::chunk + page_bytes).bytes);
}

BREACH(hca_rules.table_layout, BucketsAsALogarithm) {
  map_tables();
  command(Opcode::init_hca, real_layout().set(init_hca.mgm_buckets, 12).bytes);
}

BREACH(hca_rules.object_reserved, ReservedQp) {
  ready();
  modify(plan_qp(QpcService::rc, 0x103ff), Opcode::rst2init_qp);
}

BREACH(hca_rules.object_reserved, ReservedPd) {
  ready();
  create(plan_region().set(mpt.pd, 3));
}

BREACH(hca_rules.object_state, CqCreatedTwice) {
  ready();
  create(cq);
}

BREACH(hca_rules.object_state, CqNamedByItsIndexAlone) {
  ready();
  command(Opcode::hw2sw_cq, {.modifier = cq.number & 0xfff});
}

BREACH(hca_rules.object_in_use, CqDestroyedUnderAQp) {
  ready();
  modify(plan_qp(), Opcode::rst2init_qp);
  command(Opcode::hw2sw_cq, {.modifier = cq.number});
}

BREACH(hca_rules.object_leaked, ClosingWithLiveObjects) {
  ready();
  EXPECT_EQ(command(Opcode::close_hca), Status::ok);
}

BREACH(hca_rules.mpt_key, KeyNotInIndexForm) {
  ready();
  Image<Mpt> region = plan_region();
  const u32 index = region.get(mpt.key) & 0xffff;
  command(Opcode::sw2hw_mpt, region.set(mpt.key, key_of(region)).bytes, {.modifier = index});
}

BREACH(rules.mpt_key_optimisation, BrokenKeyPromise) {
  open(real_layout().set(init_hca.key_optimisation, true));
  EXPECT_EQ(create(plan_region().set(mpt.key, 0x00c2043a)), Status::ok);  // a real card's key
  create(plan_region().set(mpt.key, 0x0042043b));
}

BREACH(hca_rules.mpt_physical, RemoteAccessToAllOfMemory) {
  ready();
  create(plan_region().set(mpt.physical, true));
}

BREACH(rules.mtt_range, RelativeMttAddress) {
  ready();
  Image<Mpt> region = plan_region();
  create(region.set(mpt.mtt_address, region.get(mpt.mtt_address) - icm::mtt));
}

BREACH(hca_rules.mtt_entry, MttWithoutItsPresentBit) {
  ready();
  const Image<Mpt> region = plan_region();
  mtt_entry.present.write(icm_bytes(region.get(mpt.mtt_address) + MttEntry::size), false);
  create(region);
}

BREACH(hca_rules.mtt_entry, SmallPagesInALargePageRegion) {
  ready();
  create(plan_region().set(mpt.log_page_size, 1));
}

BREACH(hca_rules.mtt_changed, PadLandsOnANeighbour) {
  ready();
  const Image<Mpt> region = plan_region();
  create(region);
  Image<WriteMttHeader> header;
  header.set(write_mtt_header.first_entry_address, region.get(mpt.mtt_address) - MttEntry::size);
  command(Opcode::write_mtt, header.bytes, {.modifier = 2});
  command(Opcode::hw2sw_mpt, {.modifier = region.get(mpt.key) & 0xffff, .opcode_modifier = 1});
}

BREACH(rules.mad_origin, OriginWhereTheVendorsTableHasIt) {
  open();
  std::array<u8, 512> mailbox{1, 1, 1, 1};
  store_be<u16>(&mailbox[0x10a], lid);
  command(Opcode::mad_ifc, mailbox, {.modifier = lid << 16 | 1, .opcode_modifier = 4});
}

BREACH(rules.mad_origin, KeyChecksSkippedForAPeer) {
  open();
  command(Opcode::mad_ifc, std::array<u8, 4>{1, 1, 1, 1}, {.modifier = 1, .opcode_modifier = 7});
}

}  // namespace
}  // namespace barehca::model::mthca
