#include "lib/model/fabric/shared/backplane.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>

#include "lib/base/fail.hpp"

namespace barehca::model::fabric {
namespace {

static_assert(std::atomic<Training>::is_always_lock_free && std::atomic<Instant>::is_always_lock_free);

[[noreturn]] void refuse(const char* action, std::size_t bytes) {
  const auto cause = static_cast<std::errc>(errno);
  fail(cause, "cannot {} the {} MiB that a model fabric shares: {}; raise `ulimit -v`, `-f` or `-n`", action,
       bytes >> 20, std::make_error_code(cause).message());
}

}  // namespace

Descriptor Backplane::create() {
  Descriptor memory{::memfd_create("barehca-fabric", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
  if (!memory || ::ftruncate(memory.get(), sizeof(Layout)) != 0 ||
      ::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    refuse("make", sizeof(Layout));
  }
  return memory;
}

Backplane::Layout& Backplane::map(const Descriptor& memory) {
  void* const start = ::mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (start == MAP_FAILED) refuse("map", sizeof(Layout));
  ::madvise(start, sizeof(Layout), MADV_DONTDUMP);
  ::madvise(start, sizeof(Layout), MADV_DONTFORK);
  return *static_cast<Layout*>(start);
}

Backplane::Backplane(const Descriptor& memory) : layout_{map(memory)} {}

Backplane::~Backplane() { ::munmap(&layout_, sizeof layout_); }

void Backplane::release_rings_to(u32 port) {
  ::madvise(&layout_.storage[port], sizeof layout_.storage[port], MADV_REMOVE);
}

}  // namespace barehca::model::fabric
