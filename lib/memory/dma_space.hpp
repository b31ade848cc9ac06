// One card's view of host memory.
#pragma once

#include <barehca/device_options.hpp>
#include <memory>

#include "lib/pci/function.hpp"

namespace barehca::memory {

inline constexpr u64 page_size = pci::iommu_page_size;

/// Zeroed memory that the card can read and write, contiguous in its address space.
class Buffer : Immovable {
 public:
  virtual ~Buffer() = default;

  [[nodiscard]] u8* data() const { return bytes_.data(); }
  [[nodiscard]] u64 size() const { return bytes_.size(); }
  [[nodiscard]] pci::Iova iova() const { return iova_; }

 protected:
  Buffer(Bytes bytes, pci::Iova iova) : bytes_{bytes}, iova_{iova} {}

 private:
  Bytes bytes_;
  pci::Iova iova_;
};

/// The program's own memory while the card can reach it, contiguous in the card's address space.
class Pin : Immovable {
 public:
  virtual ~Pin() = default;

  /// Where the card sees the first byte. It equals the pointer modulo 2^page_shift().
  [[nodiscard]] pci::Iova iova() const { return iova_; }

  /// The largest page worth describing it with: at least the size of the pages behind it.
  [[nodiscard]] u32 page_shift() const { return page_shift_; }

 protected:
  Pin(pci::Iova iova, u32 page_shift) : iova_{iova}, page_shift_{page_shift} {}

 private:
  pci::Iova iova_;
  u32 page_shift_;
};

/// Safe from any thread. It outlives its buffers and pins, and the function outlives it.
class DmaSpace : Immovable {
 public:
  virtual ~DmaSpace() = default;

  /// `bytes` is rounded up to whole pages. If that is a power of two, the IOVA is aligned to it, or to
  /// 2 MiB if that is less. Pages that no buffer needs any more go back to the system.
  virtual std::unique_ptr<Buffer> allocate(u64 bytes) = 0;

  /// Any mapped memory, at any alignment. Pins may overlap.
  virtual std::unique_ptr<Pin> pin(const void* memory, u64 bytes, bool writable) = 0;

  /// Everything that this card keeps in memory: the pages under its buffers, and its pins.
  [[nodiscard]] virtual u64 pinned_bytes() const noexcept = 0;

  /// Where buffers come from: "EAL hugepages", "EAL ordinary pages", "hugepages" or "ordinary pages".
  [[nodiscard]] virtual std::string source() const = 0;
};

/// Takes no memory until the first buffer is asked for.
std::unique_ptr<DmaSpace> make_dma_space(pci::Function& function, Pages pages);

}  // namespace barehca::memory
