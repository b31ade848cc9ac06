#include "lib/model/core/command_faults.hpp"

namespace barehca::model {

std::optional<CommandFault> CommandFaults::on_command(u16 opcode) {
  ++commands_;
  auto striking = planned_.end();
  for (auto fault = planned_.begin(); fault != planned_.end(); ++fault) {
    if (fault->opcode.value_or(opcode) != opcode) continue;
    if (fault->after > 0) {
      --fault->after;
    } else if (striking == planned_.end()) {
      striking = fault;
    }
  }
  if (striking == planned_.end()) return std::nullopt;
  const CommandFault fault = *striking;
  planned_.erase(striking);
  return fault;
}

}  // namespace barehca::model
