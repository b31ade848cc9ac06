// What tells one ConnectX from another.
#pragma once

#include "lib/model/core/config_space.hpp"
#include "lib/model/mlx4/layout/commands.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::mlx4 {

struct Register {
  u32 bar;
  u64 offset;
};

enum class PortType : u8 {
  infiniband_only,
  infiniband,  // each of these two can be switched to the other
  ethernet,
  ethernet_only,
};

struct Profile {
  static constexpr u32 ports = 2;
  static constexpr u32 error_buffer_words = 16;
  static constexpr u32 log_max_commands = 4;
  static constexpr u32 firmware_pages = 1542;

  struct Version {
    u32 major, minor, subminor;
  };

  PciProfile pci;
  u16 virtual_device_id;
  transport::NodeProfile node;
  Version version;
  Register error_buffer;
  Register clear_interrupt;
  u32 inta_pin;
  std::string_view board_id;
  Image<QueryDevCap> limits;  // raw, as the card reports them
  u32 port_buffer_bytes;      // SET_PORT refuses more data VLs than get one MTU of this each
  std::array<PortType, ports> port_types{PortType::infiniband, PortType::infiniband};
  void (*downgrade)(Profile&);  // to an old firmware

  /// Throws Error, listing the known names, for an unknown quirk.
  void add_quirk(std::string_view name);

  [[nodiscard]] bool is_virtual() const { return pci.device_id == virtual_device_id; }
  [[nodiscard]] Image<QueryFw> describe_firmware() const;
  [[nodiscard]] Image<QueryAdapter> describe_adapter() const;
};

Profile cx2_profile();
Profile cx3_profile();

}  // namespace barehca::model::mlx4
