#include "tests/model/mlx4/script.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u64 largest_block = 256 << 10;

}  // namespace

Script::Script(std::string_view profile, const CardOptions& card_options)
    : card{make_card(profile, world, host, card_options)} {
  enable_pci();
}

void Script::enable_pci() {
  constexpr u32 command_register = 0x04, memory_and_mastering = 0x6;
  card->write_config(command_register, 2, memory_and_mastering);
}

void Script::take_flash_semaphore() {
  for (int reads = 0; reads < 10; ++reads) {
    if (read(flash_semaphore_offset) == 0) return;
  }
  ADD_FAILURE() << "the flash semaphore stayed busy";
}

void Script::reset() {
  take_flash_semaphore();
  write(reset_offset, 1);
  wait_a_second();
  enable_pci();
  toggle = false;
}

void Script::post(Opcode opcode, const Call& call) {
  toggle = !toggle;
  Image<Hcr> words;
  words.set(hcr.input, call.input).set(hcr.input_modifier, call.modifier);
  words.set(hcr.output, call.output.value_or(outbox)).set(hcr.token, token);
  words.set(hcr.opcode, static_cast<u32>(opcode)).set(hcr.opcode_modifier, call.opcode_modifier);
  words.set(hcr.event, call.event).set(hcr.toggle, toggle).set(hcr.go, true);
  for (u32 at = 0; at < Hcr::size; at += 4) write(hcr_offset + at, load_be<u32>(&words.bytes[at]));
}

Image<Hcr> Script::read_hcr() {
  Image<Hcr> words;
  for (int at = Hcr::size - 4; at >= 0; at -= 4) store_be<u32>(&words.bytes[at], read(hcr_offset + at));
  return words;
}

Status Script::wait() {
  for (int polls = 0; polls < 100; ++polls) {
    const auto words = read_hcr();
    if (!words.get(hcr.go) && words.get(hcr.toggle) == toggle) return words.get(hcr.status);
    card->firmware_clock().skip(std::chrono::milliseconds{100});
  }
  ADD_FAILURE() << "the command never ended";
  return Status::internal_error;
}

Status Script::command(Opcode opcode, const Call& call) {
  post(opcode, call);
  return wait();
}

Status Script::command(Opcode opcode, ConstBytes input, Call call) {
  std::fill_n(host.at(inbox), mailbox_bytes, 0);
  std::ranges::copy(input, host.at(inbox));
  call.input = inbox;
  return command(opcode, call);
}

u64 Script::lend_fresh(Opcode opcode, u64 pages, u64 icm_address) {
  const u64 bytes = pages * page_bytes;
  const u64 start = host.allocate(bytes, std::min(std::bit_floor(bytes), largest_block));
  std::vector<u8> list;
  for (u64 done = 0; done < bytes;) {
    const u64 piece = std::min(std::bit_floor(bytes - done), largest_block);
    Image<PageListEntry> entry;
    entry.set(page_list_entry.icm_address, opcode == Opcode::map_icm ? icm_address + done : 0);
    entry.set(page_list_entry.bus_page, (start + done) >> page_shift);
    entry.set(page_list_entry.log_pages, log2_up(piece / page_bytes));
    list.insert(list.end(), entry.bytes.begin(), entry.bytes.end());
    done += piece;
  }
  EXPECT_EQ(command(opcode, list, {.modifier = static_cast<u32>(list.size() / PageListEntry::size)}),
            Status::ok);
  return start;
}

void Script::map_icm(u64 address) {
  chunks_[address] = lend_fresh(Opcode::map_icm, icm::mapped / page_bytes, address);
}

Status Script::unmap_icm(u64 address) {
  return command(Opcode::unmap_icm, {.input = address, .modifier = icm::mapped / page_bytes});
}

u8* Script::icm_bytes(u64 address) {
  return host.at(chunks_.at(round_down(address, icm::mapped)) + address % icm::mapped);
}

void Script::run_firmware() {
  read(ownership_offset);
  EXPECT_EQ(command(Opcode::query_fw), Status::ok);
  firmware = reply<QueryFw>();
  lend_fresh(Opcode::map_fa, firmware.get(query_fw.fw_pages));
  EXPECT_EQ(command(Opcode::run_fw), Status::ok);
}

void Script::size_icm(u64 bytes) {
  run_firmware();
  EXPECT_EQ(command(Opcode::set_icm_size, {.input = bytes}), Status::ok);
  auxiliary_pages = read_hcr().get(hcr.output);
  lend_fresh(Opcode::map_icm_aux, auxiliary_pages);
}

void Script::map_tables() {
  size_icm();
  for (u64 part = 0; part < icm::qpc; part += icm::cmpt_part) map_icm(part);
  for (u64 table = icm::qpc; table < icm::size; table += icm::step) map_icm(table);
}

Image<InitHca> Script::usual_layout() {
  Image<InitHca> layout;
  layout.set(init_hca.version, InitHca::known_version).set(init_hca.check_ud_port, true);
  layout.set(init_hca.qpc_base, icm::qpc / 32).set(init_hca.log_qps, 10);
  layout.set(init_hca.auxc_base, icm::auxc).set(init_hca.altc_base, icm::altc);
  layout.set(init_hca.rdmarc_base, icm::rdmarc / 32).set(init_hca.log_rdmarcs_per_qp, 2);
  layout.set(init_hca.srqc_base, icm::srqc / 32).set(init_hca.log_srqs, 9);
  layout.set(init_hca.cqc_base, icm::cqc / 32).set(init_hca.log_cqs, 9);
  layout.set(init_hca.eqc_base, icm::eqc / 32).set(init_hca.log_eqs, 5);
  layout.set(init_hca.mpt_base, icm::mpt).set(init_hca.log_mpts, 10).set(init_hca.mtt_base, icm::mtt);
  layout.set(init_hca.mgm_base, icm::mgm).set(init_hca.log_mgms, 8);
  layout.set(init_hca.log_mgm_entry_size, 8).set(init_hca.log_mgm_buckets, 7);
  return layout.set(init_hca.log_uars, log_uar_pages);
}

void Script::open(const Image<InitHca>& layout) {
  options = layout;
  map_tables();
  EXPECT_EQ(command(Opcode::init_hca, layout.bytes), Status::ok);
}

void Script::close() {
  EXPECT_EQ(command(Opcode::close_hca), Status::ok);
  for (const auto& [address, pages] : std::exchange(chunks_, {})) EXPECT_EQ(unmap_icm(address), Status::ok);
  EXPECT_EQ(command(Opcode::unmap_icm_aux), Status::ok);
  EXPECT_EQ(command(Opcode::unmap_fa), Status::ok);
}

}  // namespace barehca::model::mlx4
