#pragma once

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::model {

/// What the card does to host memory.
enum class Direction : u8 { read, write };

/// What one card is plugged into. It is called from inside Card and World calls, and must not call back.
class Host : Immovable {
 public:
  virtual ~Host() = default;

  /// The memory behind `iova`: the first contiguous piece of the `length` bytes, or nothing if the IOMMU
  /// refuses. The card keeps the pointer no longer than the Card or World call that asked for it.
  virtual Bytes translate(u64 iova, u64 length, Direction direction) = 0;

  /// An MSI-X message, as its table entry has it.
  virtual void send_message(u64 address, u32 data) = 0;

  /// Called when the level changes.
  virtual void set_intx(bool asserted) = 0;

  /// Called before the first DMA that follows the change.
  virtual void bus_mastering_enabled() {}
};

}  // namespace barehca::model
