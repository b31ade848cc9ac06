#pragma once

#include "lib/model/mlx4/firmware.hpp"

namespace barehca::model::mlx4 {

struct CommandEntry {
  Opcode opcode;
  CommandTraits traits;
  Firmware::Phase earliest;
  Firmware::Phase latest;
  void (*run)(Firmware& firmware, Command& command);
  u32 opcode_modifiers = 1;  // a bit for each that it takes
};

/// Null for an opcode that the model does not implement.
const CommandEntry* find_command(u16 opcode);

}  // namespace barehca::model::mlx4
