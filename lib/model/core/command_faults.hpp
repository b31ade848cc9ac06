#pragma once

#include <optional>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"

namespace barehca::model {

/// What goes wrong, once, with one firmware command.
struct CommandFault {
  std::optional<u16> opcode;  // nothing: any command counts
  u64 after = 0;              // how many such commands pass first
  std::optional<u8> status;   // the command does nothing and ends with this status
  Duration delay{};           // it takes this much longer, on the firmware clock
};

/// Faults that a test has planned. They outlast a reset of the card.
class CommandFaults {
 public:
  void plan(const CommandFault& fault) { planned_.push_back(fault); }
  void clear() { planned_.clear(); }

  /// True while some fault has yet to strike.
  [[nodiscard]] bool pending() const { return !planned_.empty(); }

  /// Commands posted since the card was made.
  [[nodiscard]] u64 commands() const { return commands_; }

  /// A front end calls this once for each command posted.
  std::optional<CommandFault> on_command(u16 opcode);

 private:
  std::vector<CommandFault> planned_;
  u64 commands_ = 0;
};

}  // namespace barehca::model
