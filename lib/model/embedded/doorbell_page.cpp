#include "lib/model/embedded/doorbell_page.hpp"

#include <sys/mman.h>

#include "lib/base/descriptor.hpp"

namespace barehca::model::embedded {

DoorbellPage::DoorbellPage() noexcept {
  const Descriptor file{::memfd_create("barehca-doorbell", MFD_CLOEXEC)};
  if (!file || ::ftruncate(file.get(), size) != 0) return;
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.get(), 0);
  if (memory != MAP_FAILED) bytes_ = {static_cast<u8*>(memory), size};
}

DoorbellPage::~DoorbellPage() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), size);
}

}  // namespace barehca::model::embedded
