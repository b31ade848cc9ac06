// What tells one InfiniHost from another.
#pragma once

#include <memory>

#include "lib/model/core/config_space.hpp"
#include "lib/model/mthca/layout/commands.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::mthca {

class Firmware;
class Mode;

/// Offsets in BAR 0, which QUERY_FW reports as bus addresses. Tavor mode reports only the first.
struct RegisterMap {
  u64 bus_base;
  u64 error_buffer;
  u64 clear_interrupt;
  u64 eq_arm;
  u64 eq_set_ci;
};

/// The card's own memory, in Tavor mode. Firmware takes the top of it.
struct DdrProfile {
  u64 bus_base = 0;
  u64 bytes = 0;
  bool hidden = false;
};

struct FirmwareVersion {
  u32 major, minor, subminor;
};

struct Profile {
  static constexpr u32 error_buffer_words = 16;

  std::unique_ptr<Mode> (*make_mode)(Firmware& firmware);
  PciProfile pci;
  transport::NodeProfile node;
  RegisterMap registers;
  DdrProfile ddr;
  FirmwareVersion version;
  FirmwareVersion old_version;           // one that was in field use
  std::vector<std::string_view> quirks;  // those that it can be given
  u32 firmware_pages;
  u32 log_max_commands;
  u32 inta_pin;
  std::string_view board_id;
  Image<QueryDevLim> limits;  // raw, as the card reports them
  u32 static_rates;           // a bit for each rate code, whether reported or not
  bool has_key_optimisation;
  bool misreports_last_receive = false;

  /// Throws Error, listing the known names, for an unknown quirk.
  void add_quirk(std::string_view name);

  [[nodiscard]] bool has_quirk(std::string_view name) const;
  [[nodiscard]] u32 uar_pages() const;

  /// The fields that both modes report.
  [[nodiscard]] Image<QueryFw> describe_firmware() const;
  [[nodiscard]] Image<QueryAdapter> describe_adapter() const;
};

Profile sinai_profile();
Profile arbel_profile();
Profile tavor_profile();

}  // namespace barehca::model::mthca
