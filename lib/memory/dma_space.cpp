#include "lib/memory/dma_space.hpp"

#include <algorithm>
#include <atomic>

#include "lib/base/fail.hpp"
#include "lib/memory/pool.hpp"
#include "lib/memory/user_memory.hpp"
#include "lib/pci/iova_allocator.hpp"

namespace barehca::memory {
namespace {

class PooledBuffer final : public Buffer {
 public:
  PooledBuffer(Pool& pool, u64 bytes) : PooledBuffer{pool, pool.take(bytes)} {}
  ~PooledBuffer() override { pool_.give_back(iova(), size()); }

 private:
  PooledBuffer(Pool& pool, Pool::Block block) : Buffer{block.bytes, block.iova}, pool_{pool} {
    std::memset(data(), 0, size());
  }

  Pool& pool_;
};

class MappedPin final : public Pin {
 public:
  MappedPin(std::unique_ptr<Mapping> mapping, u64 offset, u64 page_bytes, std::atomic<u64>& total)
      : Pin{mapping->iova() + offset, log2_up(page_bytes)}, mapping_{std::move(mapping)}, total_{total} {
    total_ += mapping_->size();
  }

  ~MappedPin() override {
    if (mapping_->unmap()) total_ -= mapping_->size();
  }

 private:
  std::unique_ptr<Mapping> mapping_;
  std::atomic<u64>& total_;
};

class HostDmaSpace final : public DmaSpace {
 public:
  HostDmaSpace(pci::Function& function, Pages pages)
      : function_{function}, pool_{function, choose_page_source(pages, function.numa_node())} {}

  std::unique_ptr<Buffer> allocate(u64 bytes) override {
    require_sane_length(bytes);
    return std::make_unique<PooledBuffer>(pool_, round_up(bytes, page_size));
  }

  std::unique_ptr<Pin> pin(const void* memory, u64 bytes, bool writable) override {
    require_sane_length(bytes);
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    const u64 offset = address % page_size;
    const u64 start = address - offset;
    const u64 length = round_up(offset + bytes, page_size);
    require_accessible(start, length, writable);

    // The IOMMU makes any memory contiguous, so a large region can use large pages whatever is behind it.
    const u64 page_bytes =
        std::max(page_size_at(start), length >= huge_page_size ? huge_page_size : page_size);
    auto mapping = std::make_unique<Mapping>(function_, reinterpret_cast<const void*>(start), length,
                                             Mapping::Placement{page_bytes, start % page_bytes}, writable);
    return std::make_unique<MappedPin>(std::move(mapping), offset, page_bytes, user_bytes_);
  }

  [[nodiscard]] u64 pinned_bytes() const noexcept override { return pool_.pinned_bytes() + user_bytes_; }
  [[nodiscard]] std::string source() const override { return std::string{pool_.describe()}; }

 private:
  void require_sane_length(u64 bytes) const {
    if (bytes == 0 || bytes >= pci::IovaAllocator::limit) {
      fail(std::errc::invalid_argument,
           "{}: cannot map {} bytes for DMA; the length must be from 1 to 2^48 - 1", function_.name(), bytes);
    }
  }

  pci::Function& function_;
  Pool pool_;
  std::atomic<u64> user_bytes_ = 0;
};

}  // namespace

std::unique_ptr<DmaSpace> make_dma_space(pci::Function& function, Pages pages) {
  return std::make_unique<HostDmaSpace>(function, pages);
}

}  // namespace barehca::memory
