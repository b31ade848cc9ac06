// All that barehca takes from DPDK's EAL. The library does not link DPDK: it finds these functions
// in a program that does.
#pragma once

#include <optional>
#include <vector>

#include "lib/pci/address.hpp"
#include "lib/pci/iova.hpp"

namespace barehca::pci::eal {

/// True from the program's rte_eal_init() until its rte_eal_cleanup(). The rest of this file needs that,
/// unless it says otherwise.
bool is_running();

bool has_hugepages();

/// Whole pages of EAL's heap. rte_eal_cleanup() unmaps the heap under whoever still uses it, so `data` is a
/// second mapping of the same pages, which stays.
struct Block {
  u8* data;
  void* in_heap;
  Bytes window;  ///< That mapping. Empty if EAL has no file to map, and `data` is then `in_heap`.
};

/// From `node` if that has room, else from any. Nothing if the heap is used up.
std::optional<Block> allocate(u64 bytes, std::optional<int> node);

/// Also once EAL has ended.
void release(const Block& block) noexcept;

/// The default VFIO container, if EAL has one and this process is the one that maps memory into it.
std::optional<int> vfio_container();

/// The addresses at which EAL maps, or may later map, its own memory. `highest` is the IOMMU's last.
IovaRange reserved_iovas(Iova highest);

/// Descriptors that belong to EAL for as long as it runs.
struct Attached {
  int device;
  int group;
};

/// Adds the function's group to the default container.
std::optional<Attached> attach_device(Address address, u32 group);
void detach_device(Address address, int device) noexcept;

}  // namespace barehca::pci::eal
