#include "lib/memory/mapping.hpp"

#include "lib/base/fail.hpp"
#include "lib/pci/iova_allocator.hpp"

namespace barehca::memory {
namespace {

pci::Iova reserve(pci::Function& function, u64 bytes, Mapping::Placement placement) {
  const auto iova = function.iovas().allocate(bytes, placement.alignment, placement.phase);
  if (!iova) {
    fail(std::errc::not_enough_memory,
         "{}: the IOMMU's address space has no room for {} KiB more; deregister some memory", function.name(),
         bytes / 1024);
  }
  return *iova;
}

}  // namespace

Mapping::Mapping(pci::Function& function, const void* memory, u64 bytes, Placement placement, bool writable)
    : function_{function}, bytes_{bytes}, iova_{reserve(function, bytes, placement)} {
  try {
    function.map_dma(memory, bytes, iova_, writable);
  } catch (...) {
    function.iovas().release(iova_, bytes);
    throw;
  }
}

bool Mapping::unmap() noexcept {
  if (!unmapped_.has_value()) {
    unmapped_ = function_.unmap_dma(iova_, bytes_);
    if (*unmapped_) function_.iovas().release(iova_, bytes_);
  }
  return *unmapped_;
}

}  // namespace barehca::memory
