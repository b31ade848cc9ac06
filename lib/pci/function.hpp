// The one seam between a driver and a card. VFIO and the model are its two back ends.
#pragma once

#include <optional>
#include <string>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"
#include "lib/base/immovable.hpp"
#include "lib/pci/iova.hpp"

namespace barehca::pci {

class IovaAllocator;

/// A register's place: a BAR (0, 2 or 4) and a byte offset in it.
struct Register {
  u32 bar;
  u64 offset;

  constexpr Register operator+(u64 bytes) const { return {bar, offset + bytes}; }
};

/// Every call is safe from any thread. Register values are as a little-endian CPU loads and stores
/// them, so a driver of a big-endian card swaps them itself. Failures throw Error.
class Function : Immovable {
 public:
  virtual ~Function() = default;

  /// "0000:03:00.0" or "model:sinai".
  [[nodiscard]] virtual const std::string& name() const noexcept = 0;

  /// For reports to the user only: a driver must not act on it.
  [[nodiscard]] virtual bool is_model() const noexcept = 0;

  [[nodiscard]] virtual std::optional<int> numa_node() const noexcept = 0;
  virtual Clock& clock() noexcept = 0;

  /// Configuration space, `width` 1, 2 or 4, with VFIO's shadowing. A card that is gone reads as all ones.
  virtual u32 read_config(u32 offset, u32 width) noexcept = 0;
  virtual void write_config(u32 offset, u32 width, u32 value) noexcept = 0;

  /// Zero if the card has no such BAR.
  [[nodiscard]] virtual u64 bar_size(u32 bar) const noexcept = 0;

  /// Each is one access of that width. A register outside its BAR reads as all ones and ignores writes.
  virtual u32 read32(Register at) noexcept = 0;
  virtual void write32(Register at, u32 value) noexcept = 0;
  virtual void write64(Register at, u64 value) noexcept = 0;

  /// Where a plain store reaches the register, or null if only write32() and write64() do.
  virtual volatile void* mapped(Register at) noexcept = 0;

  /// Resets the function from the bridge above it, if the host is set up for that; the kernel then
  /// restores configuration space. False means nothing was done and the driver must reset the card itself.
  virtual bool reset_from_bridge() = 0;

  /// The addresses that the IOMMU can map. Cards behind one VFIO container share them.
  virtual IovaAllocator& iovas() noexcept = 0;

  /// Pins whole pages and lets the card reach them. `at` comes from iovas().
  virtual void map_dma(const void* memory, u64 bytes, Iova at, bool writable) = 0;

  /// Takes exactly what one map_dma() was given. False if the card may still reach the pages.
  virtual bool unmap_dma(Iova at, u64 bytes) noexcept = 0;

  /// Turns MSI-X on with one vector. Returns a non-blocking eventfd, owned by the function and valid
  /// until disable_interrupt(), or nothing if the host cannot deliver it.
  virtual std::optional<int> enable_interrupt() = 0;
  virtual void disable_interrupt() noexcept = 0;
};

}  // namespace barehca::pci
