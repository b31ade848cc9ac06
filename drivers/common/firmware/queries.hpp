// The commands that ask a card what it is.
#pragma once

#include "drivers/common/firmware/firmware.hpp"
#include "drivers/common/firmware/layout.hpp"

namespace barehca::common {

/// Major, minor, subminor.
using FirmwareVersion = std::array<u32, 3>;

std::string to_string(const FirmwareVersion& version);

/// Runs a query whose answer is partly `Shared` and partly the family's `Own`.
template <class Shared, class Own>
Image<Shared> query(Firmware& firmware, Opcode opcode) {
  Image<Shared> answer;
  const auto describe = [](ConstBytes bytes) {
    return describe_fields(fields_of<Shared>(), bytes.data()) + ' ' +
           describe_fields(fields_of<Own>(), bytes.data());
  };
  firmware.run({.opcode = opcode, .output = {answer.bytes, describe}});
  return answer;
}

/// The firmware gives registers by a bus address, of which only the offset in their BAR counts. Throws
/// unless all `bytes` of them lie there.
pci::Register registers_at(Firmware& firmware, u32 bar, const FieldInfo& field, const Image<QueryFw>& answer,
                           u64 bytes);

/// Starts watching the error buffer, and warns of firmware older than `last`. Returns the version.
FirmwareVersion note_firmware(Firmware& firmware, const Image<QueryFw>& answer, u32 error_buffer_bar,
                              const FirmwareVersion& last);

std::string query_board_id(Firmware& firmware);

}  // namespace barehca::common
