#include "lib/model/embedded/iommu.hpp"

#include <cerrno>

#include "lib/pci/iova.hpp"

namespace barehca::model::embedded {

int Iommu::map(const void* memory, u64 bytes, u64 iova, bool writable) {
  const u64 last = iova + bytes - 1;
  const bool aligned = (reinterpret_cast<std::uintptr_t>(memory) | bytes | iova) % pci::iommu_page_size == 0;
  if (bytes == 0 || last < iova || !aligned) return EINVAL;

  const auto next = mappings_.lower_bound(iova);
  if (next != mappings_.end() && next->first - (next->second.memory.size() - 1) <= last) return EEXIST;
  if (mappings_.size() == mapping_limit) return ENOSPC;
  mappings_.emplace_hint(next, last, Mapping{{static_cast<u8*>(const_cast<void*>(memory)), bytes}, writable});
  return 0;
}

bool Iommu::unmap(u64 iova, u64 bytes) noexcept {
  const auto found = mappings_.find(iova + bytes - 1);
  if (found == mappings_.end() || found->second.memory.size() != bytes) return false;
  last_used_ = nullptr;
  mappings_.erase(found);
  return true;
}

void Iommu::clear() noexcept {
  last_used_ = nullptr;
  mappings_.clear();
}

Bytes Iommu::translate(u64 iova, u64 length, Direction direction) const noexcept {
  if (last_used_ == nullptr || last_used_->first - iova >= last_used_->second.memory.size()) {
    const auto found = mappings_.lower_bound(iova);
    if (found == mappings_.end()) return {};
    last_used_ = &*found;
  }
  const auto& [memory, writable] = last_used_->second;
  const u64 beyond = last_used_->first - iova;
  if (beyond >= memory.size() || (direction == Direction::write && !writable)) return {};
  return memory.last(beyond + 1).first(std::min(length, beyond + 1));
}

}  // namespace barehca::model::embedded
