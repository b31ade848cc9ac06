#include "lib/model/mthca/firmware.hpp"

#include "lib/model/mthca/command_table.hpp"

namespace barehca::model::mthca {
namespace {

constexpr std::array<std::string_view, 4> phase_names{"before RUN_FW or SYS_EN", "after RUN_FW or SYS_EN",
                                                      "after SET_ICM_SIZE", "after INIT_HCA"};

}  // namespace

Firmware::Firmware(const Chip& chip)
    : chip_{chip},
      mode_{chip.profile.make_mode(*this)},
      command_register_{chip.card, chip.random, *this, 1U << chip.profile.log_max_commands} {}

void Firmware::halt() {
  halted_ = true;
  command_register_.halt();
  if (hca_) hca_->events.halt();
}

CommandTraits Firmware::traits(u16 opcode) const {
  const CommandEntry* entry = find_command(*mode_, opcode);
  return entry != nullptr ? entry->traits : CommandTraits{"an unknown command"};
}

void Firmware::require_order(bool in_order, std::string_view otherwise) const {
  if (in_order) return;
  chip_.card.report(firmware_rules.command_order, "sent it {}", otherwise);
  throw Refusal{Status::bad_system_state};
}

void Firmware::execute(Command& command) {
  const CommandEntry* entry = find_command(*mode_, command.opcode);
  if (entry == nullptr || (entry->opcode_modifiers >> command.opcode_modifier & 1) == 0) {
    chip_.card.report(firmware_rules.command_unknown, "sent opcode {:#x} with modifier {}", command.opcode,
                      command.opcode_modifier);
    throw Refusal{Status::bad_opcode};
  }
  require_order(phase() >= entry->earliest && phase() <= entry->latest,
                phase_names[static_cast<u32>(phase())]);
  mode_->before_command();
  entry->run(*this, command);
}

bool Firmware::post_command_event(const Command& command, Status status) {
  if (!hca_) return false;
  Image<Eqe> event = hca_->events.blank(EventType::command);
  event.set(eqe.command_token, command.token).set(eqe.command_status, static_cast<u32>(status));
  return hca_->events.post(event.set(eqe.command_output, command.output));
}

void Firmware::open_hca(const Image<InitHca>& request, const Tables& tables) {
  hca_ = std::make_unique<Hca>(chip_, *mode_, request, tables);
}

void Firmware::close_hca() {
  hca_->close();
  hca_.reset();
  chip_.engine.reset();
  chip_.card.config().set_intx(false);
}

}  // namespace barehca::model::mthca
