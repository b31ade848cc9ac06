#pragma once

#include <array>

#include "lib/model/core/card.hpp"

namespace barehca::model::embedded {

/// A card's configuration space as the kernel sets it up and as vfio-pci then shows it. Some bits come
/// from a shadow copy and never reach the card, which matters to a driver that resets the card itself.
class VfioConfig : Immovable {
 public:
  /// Resets the card, places its BARs and turns memory decoding on.
  explicit VfioConfig(Card& card);

  u32 read(u32 offset, u32 width);
  void write(u32 offset, u32 width, u32 value);

  /// Resets the card, and restores what the kernel would have saved.
  void reset_bus();

  /// Only the first vector is set up.
  void enable_msix(u64 address);
  void disable_msix();

 private:
  using Bits = std::array<u8, ConfigSpace::size>;

  void place_bars();
  void restore_bars();
  void define_header();
  void define_capabilities();
  void define(u32 offset, u32 width, u32 shadowed, u32 writable);
  void write_bits(u32 offset, u32 width, u32 value);
  void forward_read_request(u32 device_control);

  Card& card_;
  Bits shadow_{};
  Bits shadowed_{};
  Bits writable_{};
  std::array<u32, 6> bars_{};
  std::optional<u32> device_control_;
};

}  // namespace barehca::model::embedded
