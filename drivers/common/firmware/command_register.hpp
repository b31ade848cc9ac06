// The HCR: seven words in BAR 0 through which one firmware command at a time is posted and polled.
#pragma once

#include "drivers/common/firmware/opcodes.hpp"
#include "lib/base/field.hpp"
#include "lib/pci/function.hpp"

namespace barehca::common {

struct Hcr {
  static constexpr u32 size = 28;
  static constexpr pci::Register place{0, 0x80680};
  Field<Hcr, u64> input{"input", 0x00, 63, 0};
  Field<Hcr> modifier{"modifier", 0x08, 31, 0};
  Field<Hcr, u64> output{"output", 0x0c, 63, 0};
  Field<Hcr> token{"token", 0x14, 31, 16};
  Field<Hcr, FwStatus> status{"status", 0x18, 31, 24};
  Field<Hcr, bool> go{"go", 0x18, 23, 23};
  Field<Hcr, bool> toggle{"toggle", 0x18, 21, 21};
  Field<Hcr> opcode_modifier{"opcode_modifier", 0x18, 15, 12};
  Field<Hcr> opcode{"opcode", 0x18, 11, 0};
};
inline constexpr Hcr hcr;

/// ConnectX wants a bit flipped with each command, and echoes it when done. InfiniHost has none.
enum class Toggle : u8 { unused, used };

class CommandRegister {
 public:
  enum class State : u8 { idle, busy, gone };

  CommandRegister(pci::Function& function, Toggle toggle) : function_{function}, toggle_{toggle} {}

  /// Reads the control word.
  State poll() noexcept;

  /// Only when idle.
  void post(Image<Hcr> words) noexcept;

  /// These mean something only once poll() has said idle.
  [[nodiscard]] FwStatus status() const noexcept { return seen_.get(hcr.status); }
  u64 immediate_output() noexcept;

 private:
  void fetch(u32 offset) noexcept;

  pci::Function& function_;
  Toggle toggle_;
  bool last_toggle_ = false;
  Image<Hcr> seen_;
};

}  // namespace barehca::common
