#pragma once

#include <array>
#include <optional>
#include <vector>

#include "lib/model/core/host.hpp"

namespace barehca::model {

enum class Capability : u8 { power = 0x01, vpd = 0x03, msi = 0x05, express = 0x10, msix = 0x11 };

/// What tells one PCI function from another.
struct PciProfile {
  /// Always 64-bit memory, so `index` is 0, 2 or 4.
  struct Bar {
    u32 index;
    u64 size;
    bool prefetchable;
  };
  struct Placement {
    Capability id;
    u8 offset;
  };
  struct Msix {
    u32 vectors;
    u32 bar;
    u32 table_offset;
    u32 pending_offset;
  };

  u16 vendor_id;
  u16 device_id;
  u8 revision;
  u32 class_code = 0x0c0600;  // InfiniBand
  std::vector<Bar> bars;
  std::vector<Placement> capabilities;  // in chain order
  Msix msix;
  u8 link_speed = 1;  // 1: 2.5 GT/s, 2: 5 GT/s
  u8 link_width = 8;
};

/// The 256 bytes of a function's configuration space, and the interrupts that they govern.
/// MSI can be read and written, but only MSI-X and INTx are delivered. VPD is empty.
class ConfigSpace : Immovable {
 public:
  static constexpr u32 size = 256;

  ConfigSpace(PciProfile profile, Host& host);

  /// Back to the power-on values: BARs forgotten, decoding and mastering off, vectors masked.
  void reset();

  [[nodiscard]] u32 read(u32 offset, u32 width) const;
  void write(u32 offset, u32 width, u32 value);

  [[nodiscard]] const PciProfile& profile() const { return profile_; }
  [[nodiscard]] std::optional<u32> find(Capability id) const;
  [[nodiscard]] bool powered() const;
  [[nodiscard]] bool memory_enabled() const { return memory_enabled_; }
  [[nodiscard]] bool bus_mastering() const { return bus_mastering_; }
  [[nodiscard]] bool msix_enabled() const;

  /// Zero if there is no such BAR.
  [[nodiscard]] u64 bar_size(u32 bar) const;
  [[nodiscard]] u64 bar_address(u32 bar) const;

  /// The MSI-X table and pending bits, which live in a BAR.
  [[nodiscard]] bool is_msix_register(u32 bar, u64 offset) const;
  [[nodiscard]] u32 read_msix(u64 offset) const;
  void write_msix(u64 offset, u32 value);

  /// Sends the message now, or once it is unmasked. Does nothing while MSI-X is off.
  void raise_msix(u32 vector);

  /// The card's wish; the line follows it unless INTx is disabled or MSI-X is on.
  void set_intx(bool wanted);

 private:
  struct Vector {
    std::array<u32, 4> words;
    bool pending;
  };

  void define(u32 offset, u32 width, u32 value, u32 writable = 0);
  void define_bar(const PciProfile::Bar& bar);
  void define_capability(Capability id, u32 at);
  void apply_changes();
  void drive_intx();
  void send_pending_messages();

  PciProfile profile_;
  Host& host_;
  std::array<u8, size> bytes_{};
  std::array<u8, size> writable_{};
  std::vector<Vector> vectors_;
  bool memory_enabled_ = false;
  bool bus_mastering_ = false;
  bool intx_wanted_ = false;
  bool intx_asserted_ = false;
};

}  // namespace barehca::model
