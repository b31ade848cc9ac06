#pragma once

#include <memory>

#include "lib/pci/host.hpp"
#include "lib/pci/iova_allocator.hpp"

namespace barehca::pci::vfio {

/// One IOMMU domain, and the way to put a device in it.
class Container : Immovable {
 public:
  virtual ~Container() = default;

  [[nodiscard]] virtual int descriptor() const noexcept = 0;

  /// Returns the device's descriptor, which only detach() may close.
  virtual int attach(const FunctionInfo& function) = 0;
  virtual void detach(Address address, int device) noexcept = 0;

  /// Those addresses that every attached device can use, and that nobody else maps.
  IovaAllocator& iovas() noexcept { return iovas_; }

 private:
  IovaAllocator iovas_;
};

/// A container of our own that holds the function's IOMMU group and no other.
std::unique_ptr<Container> open_group_container(const Host& host, const FunctionInfo& function);

/// EAL's default container, which the program's DPDK ports use too.
std::unique_ptr<Container> borrow_eal_container(const Host& host, int descriptor);

}  // namespace barehca::pci::vfio
