// A card that does nothing but answer firmware commands from a script, whatever they ask.
#pragma once

#include <array>
#include <vector>

#include "lib/provider/catalog.hpp"

namespace barehca::fuzz {

/// What the card says to every command with this opcode. One that has no Answer succeeds, with zeros.
struct Answer {
  u16 opcode;
  u16 attribute;  ///< For MAD_IFC, the one that the packet asks for; otherwise 0.
  u32 status;     ///< Its low byte.
  u64 immediate;
  std::array<u8, 256> mailbox;

  [[nodiscard]] bool is_for(const Answer& other) const {
    return opcode == other.opcode && attribute == other.attribute;
  }
};

/// For Answer::attribute. `mailbox` is the command's input or its output.
u16 attribute_in(u16 opcode, const u8* mailbox);

/// It has the type and the BARs of the card in `like`. An access beyond one of its buffers faults.
provider::Slot make_scripted_card(const provider::Slot& like, std::vector<Answer> script);

}  // namespace barehca::fuzz
