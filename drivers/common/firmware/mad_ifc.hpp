// Passes a management packet to the firmware's agents.
#pragma once

#include "drivers/common/firmware/firmware.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::common {

/// The packet, and then where it came from. The vendor's table puts the second part 4 bytes earlier;
/// this is where Linux has it.
struct MadIfc {
  static constexpr u32 size = 0x200;
  static constexpr u32 grh_offset = 0x140;
  Field<MadIfc> management_class{"class", 0x00, 23, 16};
  Field<MadIfc> method{"method", 0x00, 7, 0};
  Field<MadIfc> status{"status", 0x04, 31, 16};
  Field<MadIfc> attribute{"attribute", 0x10, 31, 16};
  Field<MadIfc> attribute_modifier{"attribute_modifier", 0x14, 31, 0};
  Field<MadIfc> local_qpn{"local_qpn", 0x100, 23, 0};
  Field<MadIfc, Qpn> remote_qpn{"remote_qpn", 0x108, 23, 0};
  Field<MadIfc> service_level{"service_level", 0x10c, 31, 28};
  Field<MadIfc, bool> has_grh{"has_grh", 0x10c, 23, 23};
  Field<MadIfc> path_bits{"path_bits", 0x10c, 22, 16};
  Field<MadIfc, Lid> remote_lid{"remote_lid", 0x10c, 15, 0};
  Field<MadIfc> pkey_index{"pkey_index", 0x110, 15, 0};
};
inline constexpr MadIfc mad_ifc;

/// As provider::Adapter::process_mad().
std::optional<provider::Mad> process_mad(Firmware& firmware, u8 port, const provider::Mad& request,
                                         const provider::MadSource* source);

}  // namespace barehca::common
