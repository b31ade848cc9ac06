// What a card tells the fabric about itself. The defaults are a Sinai's.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "lib/model/core/link.hpp"

namespace barehca::model::transport {

/// What a port can do: from the profile, until a driver opens it with less.
struct PortLimits {
  u32 mtu = 2048;
  u32 data_vls = 4;  // 1, 2, 4, 8 or 15
  u32 pkeys = 64;
  u32 gids = 32;
  LinkMode link{.widths = 0x3, .speeds = 0x3};
};

struct NodeProfile {
  u64 node_guid = 0;  // a port's GUID is this plus its number; the system image's, this plus 3
  u32 vendor_id = 0x0002c9;
  u16 device_id = 0x6274;
  u32 revision = 0xa0;
  std::string description = "MT25204 InfiniHostLx Mellanox Technologies";
  u32 ports = 1;
  u32 capability_mask = 0x02510a68;
  PortLimits limits;
};

/// Numbered as in PortInfo.
enum class PortState : u8 { down = 1, init = 2, armed = 3, active = 4 };

using Mad = std::array<u8, 256>;

/// What MAD_IFC is told about where a management packet came from.
struct MadOrigin {
  bool check_m_key = true;
  u16 source_lid = 0;  // named in the trap that a bad M_Key causes
};

}  // namespace barehca::model::transport
