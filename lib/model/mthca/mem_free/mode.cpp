#include "lib/model/mthca/mem_free/mode.hpp"

#include "lib/model/mthca/command_table.hpp"
#include "lib/model/mthca/mem_free/cq.hpp"
#include "lib/model/mthca/mem_free/rings.hpp"

namespace barehca::model::mthca::mem_free {
namespace {

// Fitted to a real Sinai, which asked for 1240 KiB to manage 629104 KiB of ICM.
constexpr u64 auxiliary_bytes_per_icm_page = 8;
constexpr u64 auxiliary_fixed_pages = 2;

constexpr u32 log_max_uarc_pages = 20;
constexpr int key_rotation = 8;

void lack_attached_memory(Firmware& /*firmware*/, Command& /*command*/) {
  throw Refusal{Status::no_attached_memory};
}

}  // namespace

MemFree::MemFree(Firmware& firmware)
    : firmware_{firmware},
      chip_{firmware.chip()},
      conventions_{.key_rotation = key_rotation, .mtt_address = mpt.mtt_address},
      lent_{chip_.card},
      firmware_area_{chip_.card, lent_, "firmware area"},
      auxiliary_area_{chip_.card, lent_, "auxiliary area"},
      icm_{chip_.card, lent_},
      records_{.icm = icm_},
      registers_{firmware} {}

std::span<const CommandEntry> MemFree::commands() const {
  using namespace std::chrono_literals;
  using enum Firmware::Phase;
  constexpr bool mailbox = true;
  // RUN_FW's time is from a ConnectX's log.
  static constexpr std::array entries{
      CommandEntry{Opcode::query_fw, {"QUERY_FW"}, boot, hca_open, step<&MemFree::describe_firmware>},
      CommandEntry{Opcode::enable_lam, {"ENABLE_LAM"}, boot, boot, lack_attached_memory},
      CommandEntry{Opcode::disable_lam, {"DISABLE_LAM"}, boot, boot, do_nothing},
      CommandEntry{Opcode::sys_dis, {"SYS_DIS"}, boot, boot, do_nothing},  // Linux's "disable LAM"
      CommandEntry{Opcode::map_fa, {"MAP_FA", mailbox}, boot, boot, step<&MemFree::map_firmware_area>},
      CommandEntry{Opcode::run_fw, {"RUN_FW", !mailbox, 700ms}, boot, boot, step<&MemFree::run>},
      CommandEntry{Opcode::unmap_fa, {"UNMAP_FA"}, boot, icm_sized, step<&MemFree::unmap_firmware_area>},
      CommandEntry{
          Opcode::query_adapter, {"QUERY_ADAPTER"}, running, hca_open, step<&MemFree::describe_adapter>},
      CommandEntry{Opcode::set_icm_size, {"SET_ICM_SIZE"}, running, icm_sized, step<&MemFree::set_icm_size>},
      CommandEntry{Opcode::map_icm_aux,
                   {"MAP_ICM_AUX", mailbox},
                   icm_sized,
                   icm_sized,
                   step<&MemFree::map_auxiliary_area>},
      CommandEntry{Opcode::unmap_icm_aux,
                   {"UNMAP_ICM_AUX"},
                   icm_sized,
                   icm_sized,
                   step<&MemFree::unmap_auxiliary_area>},
      CommandEntry{Opcode::map_icm, {"MAP_ICM", mailbox}, icm_sized, hca_open, step<&MemFree::map_icm>},
      CommandEntry{Opcode::unmap_icm, {"UNMAP_ICM"}, icm_sized, hca_open, step<&MemFree::unmap_icm>},
      CommandEntry{
          Opcode::init_hca, {"INIT_HCA", mailbox, 20ms}, icm_sized, icm_sized, step<&MemFree::open_hca>},
  };
  return entries;
}

void MemFree::before_command() {
  if (firmware_.phase() == Firmware::Phase::boot) return;
  firmware_area_.use();
  auxiliary_area_.use();
}

std::shared_ptr<EventQueue> MemFree::make_eq(Hca& hca, const Command& command) {
  const auto context = command.input_block<Eqc>();
  return std::make_shared<EventQueue>(
      hca, command.modifier, context,
      EventQueue::Style{.pd = context.get(eqc.pd), .state_offset = 0, .indices_wrap = false});
}

std::shared_ptr<CompletionQueue> MemFree::make_cq(Hca& hca, const Command& command) {
  return std::make_shared<Cq>(hca, records_, command.modifier, command.input_block<Cqc>());
}

std::shared_ptr<SharedReceiveQueue> MemFree::make_srq(Hca& hca, const Command& command) {
  return std::make_shared<Srq>(hca, records_, command.modifier, command.input_block<Srqc>());
}

std::unique_ptr<QpRings> MemFree::make_rings(Hca& hca, u32 qpn, const Image<Qpc>& context) {
  return std::make_unique<Rings>(hca, records_, qpn, context);
}

void MemFree::describe_firmware(Command& command) {
  const RegisterMap& map = chip_.profile.registers;
  Image<QueryFw> image = chip_.profile.describe_firmware();
  image.set(query_fw.fw_pages, chip_.profile.firmware_pages);
  image.set(query_fw.clear_interrupt_address, map.bus_base + map.clear_interrupt);
  image.set(query_fw.eq_arm_address, map.bus_base + map.eq_arm);
  command.reply(image.set(query_fw.eq_set_ci_address, map.bus_base + map.eq_set_ci).bytes);
}

void MemFree::describe_adapter(Command& command) { command.reply(chip_.profile.describe_adapter().bytes); }

void MemFree::map_firmware_area(Command& command) {
  firmware_area_.map(command, chip_.profile.firmware_pages);
}

void MemFree::run(Command& /*command*/) {
  firmware_area_.require_complete(chip_.profile.firmware_pages);
  firmware_.enter(Firmware::Phase::running);
}

u64 MemFree::auxiliary_pages() const {
  return divide_up(divide_up(icm_.size(), page_bytes) * auxiliary_bytes_per_icm_page, page_bytes) +
         auxiliary_fixed_pages;
}

void MemFree::set_icm_size(Command& command) {
  firmware_.require_order(auxiliary_area_.empty(), "after MAP_ICM_AUX");
  if (const u64 limit = chip_.profile.limits.get(dev_lim.max_icm_size);
      command.input == 0 || command.input > limit) {
    refuse(chip_.card, firmware_rules.command_parameter, "asked for {:#x} bytes; the limit is {:#x}",
           command.input, limit);
  }
  icm_.set_size(command.input);
  firmware_.enter(Firmware::Phase::icm_sized);
  command.output = auxiliary_pages();
}

void MemFree::map_auxiliary_area(Command& command) { auxiliary_area_.map(command, auxiliary_pages()); }

void MemFree::map_icm(Command& command) {
  auxiliary_area_.require_complete(auxiliary_pages());
  icm_.map(command);
}

void MemFree::open_hca(Command& command) {
  const auto request = command.input_block<InitHca>();
  const auto limit = [&](const auto& field) { return chip_.profile.limits.get(field); };
  const auto entries = [&](std::string_view name, const auto& log_entries, u32 log_limit) {
    return table_entries(chip_.card, name, request.get(log_entries), log_limit);
  };
  Tables tables{chip_.card, chip_.profile, request};
  records_.table = {"UAR context", request.get(init_hca.uarc_base),
                    page_bytes * entries("UAR context page", init_hca.log_uarc_pages, log_max_uarc_pages),
                    entries("UAR context", init_hca.log_uars, log2_up(chip_.profile.uar_pages())),
                    limit(dev_lim.reserved_uars)};
  tables.scratch.entries = records_.table.entries;

  // These take room though the card has no RD transport.
  Table eecs{"EE context", init_hca.eec_base_128.place(request.get(init_hca.eec_base_128)),
             limit(dev_lim.eec_entry_size),
             entries("EE context", init_hca.log_eecs, limit(dev_lim.log_max_eecs))};
  Table extended_eecs{"extended EE context", request.get(init_hca.eeec_base), limit(dev_lim.eeec_entry_size),
                      eecs.entries};
  std::vector<Table*> all = tables.all();
  all.insert(all.end(), {&records_.table, &eecs, &extended_eecs});
  place_tables(chip_.card, all, icm_.size());

  firmware_.open_hca(request, tables);
  icm_.set_roles({.doorbell_records = records_.table.range(), .eq_contexts = tables.eqs.range()});
}

void MemFree::unmap_icm(Command& command) {
  icm_.unmap(command.input, command.modifier, firmware_.hca() == nullptr);
}

void MemFree::unmap_auxiliary_area(Command& /*command*/) {
  firmware_.require_order(icm_.empty(), "while ICM was still mapped");
  auxiliary_area_.unmap();
}

void MemFree::unmap_firmware_area(Command& /*command*/) {
  firmware_.require_order(auxiliary_area_.empty(), "before UNMAP_ICM_AUX");
  firmware_area_.unmap();
  firmware_.enter(Firmware::Phase::boot);
}

}  // namespace barehca::model::mthca::mem_free
