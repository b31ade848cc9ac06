#include "lib/memory/page_source.hpp"

#include <numaif.h>
#include <sys/mman.h>

#include <array>
#include <climits>
#include <map>

#include "lib/base/fail.hpp"
#include "lib/pci/eal.hpp"

namespace barehca::memory {
namespace {

constexpr int huge_page_flags = MAP_HUGETLB | log2_up(huge_page_size) << MAP_HUGE_SHIFT;

/// A preference, not a binding: memory on the wrong node is slower, but better than none.
void prefer_node(Bytes memory, int node) {
  constexpr u32 max_nodes = 1024;
  constexpr u32 word_bits = sizeof(unsigned long) * CHAR_BIT;
  std::array<unsigned long, max_nodes / word_bits> mask{};
  const auto bit = static_cast<u32>(node);
  if (bit >= max_nodes) return;
  mask[bit / word_bits] = 1UL << bit % word_bits;
  ::mbind(memory.data(), memory.size(), MPOL_PREFERRED, mask.data(), max_nodes + 1, 0);
}

Bytes map_anonymous(u64 bytes, int flags) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return memory == MAP_FAILED ? Bytes{} : Bytes{static_cast<u8*>(memory), bytes};
}

void unmap(Bytes memory) {
  if (!memory.empty()) ::munmap(memory.data(), memory.size());
}

/// Aligned so that the kernel can still use transparent hugepages, and the IOMMU its large entries.
Bytes map_ordinary(u64 bytes) {
  const Bytes roomy = map_anonymous(bytes + huge_page_size, 0);
  if (roomy.empty()) return {};
  const auto start = reinterpret_cast<std::uintptr_t>(roomy.data());
  const u64 lead = round_up(start, huge_page_size) - start;
  unmap(roomy.first(lead));
  unmap(roomy.subspan(lead + bytes));
  ::madvise(&roomy[lead], bytes, MADV_HUGEPAGE);
  return roomy.subspan(lead, bytes);
}

class OwnPages final : public PageSource {
 public:
  OwnPages(Pages pages, std::optional<int> node) : pages_{pages}, node_{node} {}

  Extent take(u64 bytes) override {
    if (pages_ != Pages::ordinary) {
      if (const Bytes memory = map_anonymous(bytes, huge_page_flags); populate(memory)) return {memory, true};
    }
    if (pages_ == Pages::huge) {
      fail(std::errc::not_enough_memory,
           "too few 2 MiB hugepages are free ({} more needed); raise "
           "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages, or allow ordinary pages",
           bytes / huge_page_size);
    }
    if (const Bytes memory = map_ordinary(bytes); populate(memory)) return {memory, false};
    fail(std::errc::not_enough_memory, "the system has no {} KiB of memory for DMA; free some", bytes / 1024);
  }

  void give_back(Extent extent) noexcept override { unmap(extent.bytes); }

  [[nodiscard]] std::string_view describe(bool huge) const noexcept override {
    return huge ? "hugepages" : "ordinary pages";
  }

 private:
  /// Unmaps the memory if its pages cannot be had, as under a cgroup's limit, where a touch would be fatal.
  [[nodiscard]] bool populate(Bytes memory) const {
    if (memory.empty()) return false;
    // After a fork, copy-on-write could leave the card with the child's pages.
    ::madvise(memory.data(), memory.size(), MADV_DONTFORK);
    if (node_) prefer_node(memory, *node_);
    // Before Linux 5.14 this advice is unknown, and pinning brings the pages in.
    if (::madvise(memory.data(), memory.size(), MADV_POPULATE_WRITE) == 0 || errno == EINVAL) return true;
    unmap(memory);
    return false;
  }

  Pages pages_;
  std::optional<int> node_;
};

class EalPages final : public PageSource {
 public:
  explicit EalPages(std::optional<int> node) : node_{node} {}

  Extent take(u64 bytes) override {
    if (!pci::eal::is_running()) {
      fail(std::errc::operation_not_permitted,
           "the device takes its memory from EAL, which has been cleaned up; close the device and open it "
           "again");
    }
    const std::optional<pci::eal::Block> block = pci::eal::allocate(bytes, node_);
    if (!block) {
      fail(std::errc::not_enough_memory, "EAL's heap has no {} KiB left for DMA; {}", bytes / 1024,
           pci::eal::has_hugepages() ? "reserve more hugepages, or raise EAL's -m or --socket-limit"
                                     : "raise EAL's -m");
    }
    try {
      blocks_.emplace(block->data, *block);
    } catch (...) {
      pci::eal::release(*block);
      throw;
    }
    return {{block->data, bytes}, pci::eal::has_hugepages()};
  }

  void give_back(Extent extent) noexcept override {
    pci::eal::release(blocks_.extract(extent.bytes.data()).mapped());
  }

  [[nodiscard]] std::string_view describe(bool huge) const noexcept override {
    return huge ? "EAL hugepages" : "EAL ordinary pages";
  }

 private:
  std::optional<int> node_;
  std::map<const u8*, pci::eal::Block> blocks_;
};

}  // namespace

std::unique_ptr<PageSource> choose_page_source(Pages pages, std::optional<int> node) {
  if (pci::eal::is_running()) {
    const Pages offered = pci::eal::has_hugepages() ? Pages::huge : Pages::ordinary;
    if (pages == Pages::automatic || pages == offered) return std::make_unique<EalPages>(node);
  }
  return std::make_unique<OwnPages>(pages, node);
}

}  // namespace barehca::memory
