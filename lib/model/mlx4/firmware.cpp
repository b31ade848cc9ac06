#include "lib/model/mlx4/firmware.hpp"

#include "lib/model/mlx4/command_table.hpp"

namespace barehca::model::mlx4 {
namespace {

// Fitted to a real ConnectX, which asked for 8936 KiB to manage 4530440 KiB of ICM.
constexpr u64 icm_per_auxiliary_page = 2 << 20;
constexpr u64 auxiliary_fixed_pages = 21;

constexpr u32 read_static_config = 2;  // an opcode modifier; 0 writes
constexpr u32 core_clock_mhz = 427;

constexpr std::array<std::string_view, 4> phase_names{"before RUN_FW", "after RUN_FW", "after SET_ICM_SIZE",
                                                      "after INIT_HCA"};

}  // namespace

Firmware::Firmware(const Chip& chip)
    : chip_{chip},
      lent_{chip.card},
      firmware_area_{chip.card, lent_, "firmware area"},
      auxiliary_area_{chip.card, lent_, "auxiliary area"},
      icm_{chip.card, lent_},
      ports_{chip},
      command_register_{chip.card, chip.random, *this, 1U << Profile::log_max_commands} {}

void Firmware::halt() {
  command_register_.halt();
  if (hca_) hca_->events.halt();
}

CommandTraits Firmware::traits(u16 opcode) const {
  const CommandEntry* entry = find_command(opcode);
  return entry != nullptr ? entry->traits : CommandTraits{"an unknown command"};
}

void Firmware::require_order(bool in_order, std::string_view otherwise) const {
  if (in_order) return;
  chip_.card.report(firmware_rules.command_order, "sent it {}", otherwise);
  throw Refusal{Status::bad_system_state};
}

void Firmware::execute(Command& command) {
  const CommandEntry* entry = find_command(command.opcode);
  if (entry == nullptr || (entry->opcode_modifiers >> command.opcode_modifier & 1) == 0) {
    chip_.card.report(firmware_rules.command_unknown, "sent opcode {:#x} with modifier {}", command.opcode,
                      command.opcode_modifier);
    throw Refusal{Status::bad_opcode};
  }
  require_order(phase_ >= entry->earliest && phase_ <= entry->latest, phase_names[static_cast<u32>(phase_)]);
  if (phase_ != Phase::boot) {
    firmware_area_.use();
    auxiliary_area_.use();
  }
  entry->run(*this, command);
}

bool Firmware::post_command_event(const Command& command, Status status) {
  if (!hca_) return false;
  Image<Eqe> event = hca_->events.blank(EventType::command);
  event.set(eqe.command_token, command.token).set(eqe.command_status, static_cast<u32>(status));
  return hca_->events.post(event.set(eqe.command_output, command.output));
}

void Firmware::describe_firmware(Command& command) { command.reply(chip_.profile.describe_firmware().bytes); }
void Firmware::describe_limits(Command& command) { command.reply(chip_.profile.limits.bytes); }
void Firmware::describe_adapter(Command& command) { command.reply(chip_.profile.describe_adapter().bytes); }

void Firmware::map_firmware_area(Command& command) { firmware_area_.map(command, Profile::firmware_pages); }

void Firmware::run(Command& /*command*/) {
  firmware_area_.require_complete(Profile::firmware_pages);
  phase_ = Phase::running;
}

/// Pages of 4 KiB are all that the model has, so that is all that a driver may ask for.
void Firmware::access_static_config(Command& command) {
  if (command.opcode_modifier == read_static_config) return ports_.describe_guid(command);
  command.fetch_mailbox();
  chip_.require_zero(command.input_block<StaticConfig>(), static_config.log_page_size);
}

u64 Firmware::auxiliary_pages() const {
  return divide_up(icm_size_, icm_per_auxiliary_page) + auxiliary_fixed_pages;
}

void Firmware::set_icm_size(Command& command) {
  require_order(auxiliary_area_.empty(), "after MAP_ICM_AUX");
  if (const u64 limit = chip_.profile.limits.get(dev_cap.max_icm_size);
      command.input == 0 || command.input > limit) {
    refuse(chip_.card, firmware_rules.command_parameter, "asked for {:#x} bytes; the limit is {:#x}",
           command.input, limit);
  }
  icm_size_ = command.input;
  // Linux maps 1024 EQ contexts for its last table, which has room for fewer, and real cards let it.
  icm_.set_size(round_up(icm_size_, icm_per_auxiliary_page));
  phase_ = Phase::icm_sized;
  command.output = auxiliary_pages();
}

void Firmware::map_auxiliary_area(Command& command) { auxiliary_area_.map(command, auxiliary_pages()); }

void Firmware::map_icm(Command& command) {
  auxiliary_area_.require_complete(auxiliary_pages());
  icm_.map(command);
}

void Firmware::open_hca(Command& command) {
  hca_ = std::make_unique<Hca>(chip_, icm_, icm_size_, command.input_block<InitHca>());
  phase_ = Phase::hca_open;
}

void Firmware::describe_hca(Command& command) {
  command.reply(Image{hca_->options}.set(init_hca.core_clock, core_clock_mhz).bytes);
}

void Firmware::close_hca(Command& /*command*/) {
  hca_->close();
  hca_.reset();
  ports_.reset();
  chip_.engine.reset();
  chip_.card.config().set_intx(false);
  phase_ = Phase::icm_sized;
}

void Firmware::unmap_icm(Command& command) {
  icm_.unmap(command.input, command.modifier, !hca_);
  if (hca_) hca_->regions.forget({command.input, command.modifier * page_bytes});
}

void Firmware::unmap_auxiliary_area(Command& /*command*/) {
  require_order(icm_.empty(), "while ICM was still mapped");
  auxiliary_area_.unmap();
}

void Firmware::unmap_firmware_area(Command& /*command*/) {
  require_order(auxiliary_area_.empty(), "before UNMAP_ICM_AUX");
  firmware_area_.unmap();
  phase_ = Phase::boot;
}

}  // namespace barehca::model::mlx4
