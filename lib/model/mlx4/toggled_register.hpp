#pragma once

#include "lib/model/firmware/command_register.hpp"

namespace barehca::model::mlx4 {

/// The command register with ConnectX's toggle bit. For a moment after a polled command is posted, the
/// control word still reads as the last command left it: only the toggle bit tells that this one has not
/// ended.
class ToggledRegister : Immovable {
 public:
  ToggledRegister(Card& card, Random& random, CommandHandler& handler, u32 max_outstanding)
      : card_{card}, random_{random}, register_{card, random, handler, max_outstanding} {}

  /// `offset` is within the register.
  u32 read(u64 offset, u32 width);
  void write(u64 offset, u32 width, u32 value);

  void halt() { register_.halt(); }

 private:
  Card& card_;
  Random& random_;
  CommandRegister register_;
  bool toggle_ = false;  // of the last command posted
  bool shows_last_command_ = false;
};

}  // namespace barehca::model::mlx4
