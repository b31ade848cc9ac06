// All that barehca takes from DPDK's EAL. The library does not link DPDK: it finds these functions
// in a program that does.
#pragma once

#include <optional>
#include <vector>

#include "lib/pci/address.hpp"
#include "lib/pci/iova.hpp"

namespace barehca::pci::eal {

/// True once the program's rte_eal_init() has succeeded. The rest of this file needs that.
bool is_running();

bool has_hugepages();

/// From `node` if that has room, else from any. Null if the heap is used up.
void* allocate(u64 bytes, u64 alignment, std::optional<int> node);
void release(void* memory) noexcept;

/// The default VFIO container, if EAL has one and this process is the one that maps memory into it.
std::optional<int> vfio_container();

/// The addresses at which EAL maps, or may later map, its own memory. `highest` is the IOMMU's last.
IovaRange reserved_iovas(Iova highest);

/// Adds the function's group to the default container, and returns the device's descriptor.
std::optional<int> attach_device(Address address, u32 group);
void detach_device(Address address, int device) noexcept;

}  // namespace barehca::pci::eal
