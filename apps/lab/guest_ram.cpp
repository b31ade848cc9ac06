#include "apps/lab/guest_ram.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>

#include "apps/lab/system.hpp"

namespace barehca::lab {

GuestRam::~GuestRam() {
  for (const auto& [inode, memory] : files_) ::munmap(memory.data(), memory.size());
}

void GuestRam::replace(const std::vector<RamRange>& ranges) {
  windows_.clear();
  for (const RamRange& range : ranges) {
    windows_.push_back({range.address, map_file(range.file).subspan(range.file_offset, range.bytes)});
  }
}

Bytes GuestRam::map_file(const Descriptor& file) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) fail_with_errno("examine the guest's memory");
  if (const auto known = files_.find(status.st_ino); known != files_.end()) return known->second;

  const auto bytes = static_cast<std::size_t>(status.st_size);
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) fail_with_errno("map the guest's memory");
  return files_[status.st_ino] = Bytes{static_cast<u8*>(memory), bytes};
}

u8* GuestRam::find(u64 address, u64 bytes) const {
  for (const Window& window : windows_) {
    const u64 offset = address - window.address;
    if (offset < window.memory.size() && bytes <= window.memory.size() - offset)
      return &window.memory[offset];
  }
  return nullptr;
}

u64 GuestRam::read_word(u64 address) const {
  u8* word = find(address, sizeof(u64));
  return word != nullptr ? std::atomic_ref{*reinterpret_cast<u64*>(word)}.load() : 0;
}

}  // namespace barehca::lab
