#pragma once

#include <vector>

#include "lib/base/immovable.hpp"
#include "lib/pci/vfio/info.hpp"

namespace barehca::pci::vfio {

/// Access to one region of a device: by loads and stores where it can be mapped, else by system calls.
class Window : Immovable {
 public:
  Window(int device, const Region& region);
  ~Window();

  [[nodiscard]] u64 size() const noexcept { return size_; }

  /// Null unless all `width` bytes are mapped.
  [[nodiscard]] volatile void* mapped(u64 offset, u64 width) const noexcept;

  /// All ones if the region ends first or the kernel refuses.
  template <class T>
  [[nodiscard]] T read(u64 offset) const noexcept {
    if (volatile void* address = mapped(offset, sizeof(T))) return *static_cast<volatile T*>(address);
    return static_cast<T>(read_through_kernel(offset, sizeof(T)));
  }

  template <class T>
  void write(u64 offset, T value) const noexcept {
    if (volatile void* address = mapped(offset, sizeof(T))) {
      *static_cast<volatile T*>(address) = value;
    } else {
      write_through_kernel(offset, sizeof(T), value);
    }
  }

  /// The kernel splits 8 bytes into two 4-byte accesses.
  [[nodiscard]] u64 read_through_kernel(u64 offset, u64 width) const noexcept;
  void write_through_kernel(u64 offset, u64 width, u64 value) const noexcept;

 private:
  struct Mapping {
    Area area;
    u8* address;
  };

  int device_;
  u64 file_offset_;
  u64 size_;
  std::vector<Mapping> mappings_;
};

}  // namespace barehca::pci::vfio
