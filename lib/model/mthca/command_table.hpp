#pragma once

#include "lib/model/mthca/firmware.hpp"

namespace barehca::model::mthca {

struct CommandEntry {
  Opcode opcode;
  CommandTraits traits;
  Firmware::Phase earliest;
  Firmware::Phase latest;
  void (*run)(Firmware& firmware, Command& command);
  u32 opcode_modifiers = 1;  // a bit for each that it takes
};

inline void do_nothing(Firmware& /*firmware*/, Command& /*command*/) {}

template <class Owner>
void call_on_mode(Firmware& firmware, void (Owner::*handler)(Command&), Command& command) {
  (static_cast<Owner&>(firmware.mode()).*handler)(command);
}

/// Adapts a member of a mode to the table.
template <auto handler>
void step(Firmware& firmware, Command& command) {
  call_on_mode(firmware, handler, command);
}

/// Null for an opcode that the model does not implement in this mode.
const CommandEntry* find_command(const Mode& mode, u16 opcode);

}  // namespace barehca::model::mthca
