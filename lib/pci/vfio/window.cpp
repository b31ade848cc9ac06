#include "lib/pci/vfio/window.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <tuple>

namespace barehca::pci::vfio {
namespace {

bool contains(Area area, u64 offset, u64 width) {
  return offset >= area.offset && width <= area.size && offset - area.offset <= area.size - width;
}

}  // namespace

Window::Window(int device, const Region& region)
    : device_{device}, file_offset_{region.file_offset}, size_{region.size} {
  mappings_.reserve(region.mappable.size());
  for (const Area area : region.mappable) {
    void* address = ::mmap(nullptr, area.size, PROT_READ | PROT_WRITE, MAP_SHARED, device,
                           static_cast<off_t>(file_offset_ + area.offset));
    if (address == MAP_FAILED) continue;
    ::madvise(address, area.size, MADV_DONTFORK);  // a child must not ring the parent's doorbells
    mappings_.push_back({area, static_cast<u8*>(address)});
  }
}

Window::~Window() {
  for (const Mapping& mapping : mappings_) ::munmap(mapping.address, mapping.area.size);
}

volatile void* Window::mapped(u64 offset, u64 width) const noexcept {
  for (const auto& [area, address] : mappings_) {
    if (contains(area, offset, width)) return address + (offset - area.offset);
  }
  return nullptr;
}

u64 Window::read_through_kernel(u64 offset, u64 width) const noexcept {
  u64 value = 0;
  const bool done = contains({0, size_}, offset, width) &&
                    ::pread(device_, &value, width, static_cast<off_t>(file_offset_ + offset)) ==
                        static_cast<ssize_t>(width);
  return done ? value : ~u64{0} >> (64 - 8 * width);
}

void Window::write_through_kernel(u64 offset, u64 width, u64 value) const noexcept {
  if (!contains({0, size_}, offset, width)) return;
  // A write that the kernel refuses is lost, like one to a card that is gone.
  std::ignore = ::pwrite(device_, &value, width, static_cast<off_t>(file_offset_ + offset));
}

}  // namespace barehca::pci::vfio
