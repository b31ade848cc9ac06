// What tells one InfiniHost from another.
#pragma once

#include "lib/model/core/config_space.hpp"
#include "lib/model/mthca/layout/commands.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::mthca {

/// Offsets in BAR 0 that QUERY_FW reports, as bus addresses.
struct RegisterMap {
  u64 bus_base;
  u64 error_buffer;
  u64 clear_interrupt;
  u64 eq_arm;
  u64 eq_set_ci;
};

struct FirmwareVersion {
  u32 major, minor, subminor;
};

struct Profile {
  static constexpr u32 error_buffer_words = 16;
  static constexpr u32 log_max_commands = 4;

  PciProfile pci;
  transport::NodeProfile node;
  RegisterMap registers;
  FirmwareVersion version;
  FirmwareVersion old_version;  // one that was in field use and has both quirks
  u32 firmware_pages;
  u32 inta_pin;
  std::string_view board_id;
  Image<QueryDevLim> limits;  // raw, as the card reports them
  u32 static_rates;           // a bit for each rate code, whether reported or not
  bool has_key_optimisation;
  bool misreports_last_receive = false;

  /// Throws Error, listing the known names, for an unknown quirk.
  void add_quirk(std::string_view name);

  [[nodiscard]] Image<QueryFw> describe_firmware() const;
  [[nodiscard]] Image<QueryAdapter> describe_adapter() const;
};

Profile sinai_profile();
Profile arbel_profile();

}  // namespace barehca::model::mthca
