#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "lib/base/fail.hpp"
#include "lib/pci/function.hpp"
#include "lib/pci/iova_allocator.hpp"
#include "lib/pci/system_clock.hpp"

namespace barehca::test {

inline bool is_mapped(const void* page) { return ::msync(const_cast<void*>(page), 1, MS_ASYNC) == 0; }

/// An IOMMU with no card behind it, which can be told to refuse.
class FakeFunction final : public pci::Function {
 public:
  struct Mapping {
    const u8* memory;
    u64 bytes;
    bool writable;
  };

  std::map<pci::Iova, Mapping> mappings;
  std::optional<int> node;
  bool refuse_map = false;
  bool refuse_unmap = false;
  const void* last_offered = nullptr;

  /// What the card would find at that address, or null.
  [[nodiscard]] const u8* translate(pci::Iova iova) const {
    const auto next = mappings.upper_bound(iova);
    if (next == mappings.begin()) return nullptr;
    const auto& [first, mapping] = *std::prev(next);
    const u64 offset = value_of(iova) - value_of(first);
    return offset < mapping.bytes ? mapping.memory + offset : nullptr;
  }

  void map_dma(const void* memory, u64 bytes, pci::Iova at, bool writable) override {
    last_offered = memory;
    if (refuse_map) fail(std::errc::no_space_on_device, "refused; as planned");
    EXPECT_EQ((reinterpret_cast<std::uintptr_t>(memory) | bytes | value_of(at)) % pci::iommu_page_size, 0U);
    EXPECT_TRUE(mappings.emplace(at, Mapping{static_cast<const u8*>(memory), bytes, writable}).second);
  }

  bool unmap_dma(pci::Iova at, u64 bytes) noexcept override {
    EXPECT_EQ(mappings.at(at).bytes, bytes);
    EXPECT_TRUE(is_mapped(mappings.at(at).memory)) << "freed before the card lost it";
    return !refuse_unmap && mappings.erase(at) == 1;
  }

  pci::IovaAllocator& iovas() noexcept override { return iovas_; }
  [[nodiscard]] const std::string& name() const noexcept override { return name_; }
  [[nodiscard]] bool is_model() const noexcept override { return true; }
  [[nodiscard]] std::optional<int> numa_node() const noexcept override { return node; }
  Clock& clock() noexcept override { return clock_; }

  u32 read_config(u32 /*offset*/, u32 /*width*/) noexcept override { return ~0U; }
  void write_config(u32 /*offset*/, u32 /*width*/, u32 /*value*/) noexcept override {}
  [[nodiscard]] u64 bar_size(u32 /*bar*/) const noexcept override { return 0; }
  u32 read32(pci::Register /*at*/) noexcept override { return ~0U; }
  void write32(pci::Register /*at*/, u32 /*value*/) noexcept override {}
  void write64(pci::Register /*at*/, u64 /*value*/) noexcept override {}
  volatile void* mapped(pci::Register /*at*/) noexcept override { return nullptr; }
  bool reset_from_bridge() override { return false; }
  std::optional<int> enable_interrupt() override { return std::nullopt; }
  void disable_interrupt() noexcept override {}

 private:
  std::string name_ = "fake";
  pci::SystemClock clock_;
  pci::IovaAllocator iovas_;
};

}  // namespace barehca::test
