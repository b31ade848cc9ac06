#include "lib/pci/eal.hpp"

#include <fcntl.h>
#include <rte_eal.h>
#include <rte_malloc.h>
#include <rte_memory.h>
#include <rte_vfio.h>
#include <unistd.h>

#include <algorithm>

// All of these are in librte_eal, so either all are null or none is.
#pragma weak rte_eal_has_hugepages
#pragma weak rte_eal_iova_mode
#pragma weak rte_eal_process_type
#pragma weak rte_free
#pragma weak rte_malloc_socket
#pragma weak rte_memseg_list_walk
#pragma weak rte_vfio_get_container_fd
#pragma weak rte_vfio_get_group_fd
#pragma weak rte_vfio_release_device
#pragma weak rte_vfio_setup_device

namespace barehca::pci::eal {
namespace {

constexpr const char* sysfs_devices = "/sys/bus/pci/devices";

/// The virtual addresses that EAL has set aside for its heaps.
struct HeapSpan {
  u64 start = ~u64{0};
  u64 end = 0;
};

HeapSpan heap_span() {
  HeapSpan span;
  const auto widen = [](const rte_memseg_list* list, void* argument) {
    if (list->external == 0) {
      auto& [start, end] = *static_cast<HeapSpan*>(argument);
      start = std::min(start, list->addr_64);
      end = std::max(end, list->addr_64 + list->len);
    }
    return 0;
  };
  rte_memseg_list_walk(widen, &span);
  return span;
}

}  // namespace

bool is_running() { return rte_memseg_list_walk != nullptr && heap_span().end != 0; }

bool has_hugepages() { return rte_eal_has_hugepages() != 0; }

void* allocate(u64 bytes, u64 alignment, std::optional<int> node) {
  const auto from = [&](int socket) {
    return rte_malloc_socket("barehca", bytes, static_cast<unsigned>(alignment), socket);
  };
  void* memory = node ? from(*node) : nullptr;
  return memory != nullptr ? memory : from(SOCKET_ID_ANY);
}

void release(void* memory) noexcept { rte_free(memory); }

std::optional<int> vfio_container() {
  if (rte_eal_process_type() != RTE_PROC_PRIMARY) return std::nullopt;
  const int container = rte_vfio_get_container_fd();
  if (container < 0) return std::nullopt;

  // Older releases keep the default container to themselves, and open a new one at each call.
  const int again = rte_vfio_get_container_fd();
  if (again == container) return container;
  ::close(container);
  ::close(again);
  return std::nullopt;
}

IovaRange reserved_iovas(Iova highest) {
  // EAL may be given any physical page later, and those lie low.
  if (rte_eal_iova_mode() != RTE_IOVA_VA) return {Iova{0}, Iova{value_of(highest) / 2}};
  const HeapSpan span = heap_span();
  return {Iova{span.start}, Iova{span.end - 1}};
}

std::optional<int> attach_device(Address address, u32 group) {
  int device = -1;
  vfio_device_info info{.argsz = sizeof info};
  if (rte_vfio_setup_device(sysfs_devices, address.text().c_str(), &device, &info) != 0) return std::nullopt;
  // Or any program that this one starts would go on holding the card.
  ::fcntl(rte_vfio_get_group_fd(static_cast<int>(group)), F_SETFD, FD_CLOEXEC);
  return device;
}

void detach_device(Address address, int device) noexcept {
  rte_vfio_release_device(sysfs_devices, address.text().c_str(), device);
}

}  // namespace barehca::pci::eal
