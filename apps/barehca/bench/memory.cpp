#include "apps/barehca/bench/memory.hpp"

#include <sys/mman.h>

#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

constexpr int any_node = -1;
constexpr u64 hugepage_bytes = 2 * mebibyte;
constexpr int hugepage_flags = MAP_HUGETLB | (log2_up(hugepage_bytes) << MAP_HUGE_SHIFT);

}  // namespace

Memory::Memory(u64 buffer_bytes, u32 buffers, const std::optional<std::vector<std::string>>& eal_arguments)
    : buffer_bytes_{buffer_bytes} {
  if (eal_arguments) eal_.emplace(*eal_arguments, buffer_bytes * buffers);
}

Bytes Memory::take_buffer(std::optional<int> numa_node) {
  void* const start = eal_ ? eal_->allocate(buffer_bytes_, numa_node.value_or(any_node)) : map_pages();
  if (start == nullptr) {
    fail(std::errc::not_enough_memory, "no room for a buffer of {}; {}", format_bytes(buffer_bytes_),
         eal_ ? "lower --size, or give the EAL more hugepages or a larger -m" : "lower --size");
  }
  return {static_cast<u8*>(start), buffer_bytes_};
}

void* Memory::map_pages() {
  const u64 bytes = round_up(buffer_bytes_, hugepage_bytes);
  for (const int pages : {hugepage_flags, 0}) {
    void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | pages, -1, 0);
    if (start == MAP_FAILED) continue;
    mappings_.emplace_back(start, [bytes](void* mapping) { munmap(mapping, bytes); });
    return start;
  }
  return nullptr;
}

}  // namespace barehca::cli::bench
