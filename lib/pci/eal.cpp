#include "lib/pci/eal.hpp"

#include <fcntl.h>
#include <rte_eal.h>
#include <rte_malloc.h>
#include <rte_memory.h>
#include <rte_trace.h>
#include <rte_vfio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <tuple>

// All of these are in librte_eal, so either all are null or none is.
#pragma weak rte_eal_has_hugepages
#pragma weak rte_eal_iova_mode
#pragma weak rte_eal_process_type
#pragma weak rte_free
#pragma weak rte_malloc_socket
#pragma weak rte_mem_virt2memseg
#pragma weak rte_memseg_get_fd
#pragma weak rte_memseg_get_fd_offset
#pragma weak rte_memseg_list_walk
#pragma weak rte_trace_metadata_dump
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

/// EAL has no call that says whether it has been cleaned up, and those about memory crash if it has. Its
/// trace metadata exists from rte_eal_init() to rte_eal_cleanup(), and can be asked for at any time.
bool has_trace_metadata() {
  std::FILE* const nowhere = ::fopencookie(nullptr, "w", {.write = [](void*, const char*, std::size_t bytes) {
                                             return static_cast<ssize_t>(bytes);
                                           }});
  if (nowhere == nullptr) return false;
  const bool found = rte_trace_metadata_dump(nowhere) == 0;
  std::ignore = std::fclose(nowhere);
  return found;
}

void unmap(Bytes memory) noexcept {
  if (!memory.empty()) ::munmap(memory.data(), memory.size());
}

bool map_page_again(const rte_memseg& page, u8* at) {
  std::size_t offset = 0;
  const int file = rte_memseg_get_fd(&page);
  return file >= 0 && rte_memseg_get_fd_offset(&page, &offset) == 0 &&
         ::mmap(at, page.len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file,
                static_cast<off_t>(offset)) != MAP_FAILED;
}

Block mapped_again(u8* in_heap, u64 bytes) {
  const Block only_in_heap{in_heap, in_heap, {}};
  const u64 page_bytes = rte_mem_virt2memseg(in_heap, nullptr)->len;
  const u64 lead = reinterpret_cast<std::uintptr_t>(in_heap) % page_bytes;
  const u64 whole = round_up(lead + bytes, page_bytes);
  void* const room = ::mmap(nullptr, whole + page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return only_in_heap;

  const Bytes window{static_cast<u8*>(room), whole + page_bytes};
  u8* const first_page = &window[-reinterpret_cast<std::uintptr_t>(room) % page_bytes];
  for (u64 at = 0; at < whole; at += page_bytes) {
    if (map_page_again(*rte_mem_virt2memseg(in_heap - lead + at, nullptr), first_page + at)) continue;
    unmap(window);
    return only_in_heap;
  }
  ::madvise(first_page, whole, MADV_DONTFORK);
  return {first_page + lead, in_heap, window};
}

}  // namespace

bool is_running() {
  return rte_trace_metadata_dump != nullptr && has_trace_metadata() && heap_span().end != 0;
}

bool has_hugepages() { return rte_eal_has_hugepages() != 0; }

// EAL puts a header before each block, so aligning these to hugepages would double what they cost.
std::optional<Block> allocate(u64 bytes, std::optional<int> node) {
  const auto from = [&](int socket) { return rte_malloc_socket("barehca", bytes, iommu_page_size, socket); };
  void* memory = node ? from(*node) : nullptr;
  if (memory == nullptr) memory = from(SOCKET_ID_ANY);
  if (memory == nullptr) return std::nullopt;
  return mapped_again(static_cast<u8*>(memory), bytes);
}

void release(const Block& block) noexcept {
  unmap(block.window);
  if (is_running()) rte_free(block.in_heap);
}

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

std::optional<Attached> attach_device(Address address, u32 group) {
  int device = -1;
  vfio_device_info info{.argsz = sizeof info};
  if (rte_vfio_setup_device(sysfs_devices, address.text().c_str(), &device, &info) != 0) return std::nullopt;
  const Attached attached{device, rte_vfio_get_group_fd(static_cast<int>(group))};
  // Or any program that this one starts would go on holding the card.
  ::fcntl(attached.group, F_SETFD, FD_CLOEXEC);
  return attached;
}

void detach_device(Address address, int device) noexcept {
  rte_vfio_release_device(sysfs_devices, address.text().c_str(), device);
}

}  // namespace barehca::pci::eal
