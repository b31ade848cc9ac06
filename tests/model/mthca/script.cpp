#include "tests/model/mthca/script.hpp"

namespace barehca::model::mthca {

Script::Script(World& shared_world, std::string_view profile, const CardOptions& options)
    : world{shared_world}, card{make_card(profile, world, host, options)} {
  enable_pci();
}

void Script::enable_pci() {
  constexpr u32 command_register = 0x04, memory_and_mastering = 0x6;
  card->write_config(command_register, 2, memory_and_mastering);
}

Image<Hcr> Script::words_for(Opcode opcode, const Call& call) const {
  Image<Hcr> words;
  words.set(hcr.input, call.input).set(hcr.input_modifier, call.modifier);
  words.set(hcr.output, call.output.value_or(outbox)).set(hcr.token, token);
  words.set(hcr.opcode, static_cast<u32>(opcode)).set(hcr.opcode_modifier, call.opcode_modifier);
  return words.set(hcr.event, call.event).set(hcr.go, true);
}

void Script::post(const Image<Hcr>& words) {
  for (u32 at = 0; at < Hcr::size; at += 4) write(hcr_offset + at, load_be<u32>(&words.bytes[at]));
}

Image<Hcr> Script::read_hcr() {
  Image<Hcr> words;
  for (int at = Hcr::size - 4; at >= 0; at -= 4) store_be<u32>(&words.bytes[at], read(hcr_offset + at));
  return words;
}

Status Script::wait() {
  for (int polls = 0; polls < 100; ++polls) {
    if (const auto words = read_hcr(); !words.get(hcr.go)) return words.get(hcr.status);
    card->firmware_clock().skip(std::chrono::milliseconds{100});
  }
  ADD_FAILURE() << "the command never ended";
  return Status::internal_error;
}

Status Script::command(Opcode opcode, const Call& call) {
  post(words_for(opcode, call));
  return wait();
}

Status Script::command(Opcode opcode, ConstBytes input, Call call) {
  std::fill_n(host.at(inbox), mailbox_bytes, 0);
  std::ranges::copy(input, host.at(inbox));
  call.input = inbox;
  return command(opcode, call);
}

Status Script::lend(Opcode opcode, const std::vector<Block>& blocks) {
  std::vector<u8> list;
  for (const Block& block : blocks) {
    Image<PageListEntry> entry;
    entry.set(page_list_entry.icm_address, block.icm_address).set(page_list_entry.log_pages, block.log_pages);
    entry.set(page_list_entry.bus_page, block.bus_address >> page_shift);
    list.insert(list.end(), entry.bytes.begin(), entry.bytes.end());
  }
  return command(opcode, list, {.modifier = static_cast<u32>(blocks.size())});
}

u64 Script::lend_fresh(Opcode opcode, u64 pages, u64 icm_address) {
  const bool is_icm = opcode == Opcode::map_icm;
  const u64 bytes = pages * page_bytes;
  const u64 start = host.allocate(bytes, std::min(std::bit_floor(bytes), icm::chunk));
  std::vector<Block> blocks;
  for (u64 done = 0; done < bytes;) {
    const u64 piece = std::min(std::bit_floor(bytes - done), icm::chunk);
    blocks.push_back({is_icm ? icm_address + done : 0, start + done, log2_up(piece / page_bytes)});
    done += piece;
  }
  for (u64 done = 0; is_icm && done < bytes; done += page_bytes)
    icm_pages_[icm_address + done] = start + done;
  EXPECT_EQ(lend(opcode, blocks), Status::ok);
  return start;
}

Status Script::unmap_icm(u64 address, u64 bytes) {
  return command(Opcode::unmap_icm, {.input = address, .modifier = static_cast<u32>(bytes / page_bytes)});
}

void Script::run_firmware() {
  EXPECT_EQ(command(Opcode::query_fw), Status::ok);
  firmware = reply<QueryFw>();
  EXPECT_EQ(command(Opcode::enable_lam), Status::no_attached_memory);
  firmware_area = lend_fresh(Opcode::map_fa, firmware.get(query_fw.fw_pages));
  EXPECT_EQ(command(Opcode::run_fw), Status::ok);
}

void Script::size_icm() {
  run_firmware();
  EXPECT_EQ(command(Opcode::set_icm_size, {.input = icm::size}), Status::ok);
  auxiliary_pages = read_hcr().get(hcr.output);
  lend_fresh(Opcode::map_icm_aux, auxiliary_pages);
}

void Script::map_tables() {
  size_icm();
  map_icm(icm::eqc, page_bytes);
  for (const u64 table : {icm::mtt, icm::mpt, icm::qpc, icm::eqpc, icm::cqc}) map_icm(table, icm::chunk);
  map_icm(icm::srqc, icm::eec - icm::srqc);
  map_icm(icm::mgm, icm::cqc - icm::mgm);
}

Image<InitHca> Script::real_layout() {
  Image<InitHca> layout;
  layout.set(init_hca.check_ud_port, true);
  layout.set(init_hca.qpc_base_128, icm::qpc / 128).set(init_hca.log_qps, 16);
  layout.set(init_hca.srqc_base_32, icm::srqc / 32).set(init_hca.log_srqs, 10);
  layout.set(init_hca.cqc_base_64, icm::cqc / 64).set(init_hca.log_cqs, 12);
  layout.set(init_hca.eqc_base_64, icm::eqc / 64).set(init_hca.log_eqs, 5);
  layout.set(init_hca.eec_base_128, icm::eec / 128).set(init_hca.eeec_base, icm::eeec);
  layout.set(init_hca.eqpc_base, icm::eqpc).set(init_hca.rdb_base, icm::rdb);
  layout.set(init_hca.mgm_base, icm::mgm).set(init_hca.log_mgms, 13);
  layout.set(init_hca.log_mgm_entry_size, 8).set(init_hca.mgm_buckets, 4096);
  layout.set(init_hca.mpt_base, icm::mpt).set(init_hca.log_mpts, 17).set(init_hca.mtt_base, icm::mtt);
  layout.set(init_hca.uarc_base, icm::uarc).set(init_hca.log_uars, 11).set(init_hca.log_uarc_pages, 6);
  return layout.set(init_hca.uar_scratch_base, icm::scratch);
}

void Script::open(const Image<InitHca>& layout) {
  map_tables();
  EXPECT_EQ(command(Opcode::init_hca, layout.bytes), Status::ok);
  map_icm(icm::uarc + uar * icm::chunk, page_bytes);
  map_icm(icm::uarc + (uar + 1) * icm::chunk - page_bytes, page_bytes);
}

u8* Script::icm_bytes(u64 address) {
  return host.at(icm_pages_.at(round_down(address, page_bytes)) + address % page_bytes);
}

u8* Script::record(u32 index) {
  return icm_bytes(icm::uarc + uar * icm::chunk + index * DoorbellRecord::size);
}

}  // namespace barehca::model::mthca
