#include "tests/torture/host/heap.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>
#include <unordered_set>
#include <utility>

namespace barehca::torture::heap {
namespace {

thread_local bool watching = false;
thread_local bool in_ledger = false;
thread_local bool failing_always = false;
thread_local std::optional<u64> until_failure;

/// The ledger, locked. What it allocates and frees for itself is not entered in it.
class Ledger : Exempt {
 public:
  Ledger() { in_ledger = true; }
  ~Ledger() { in_ledger = false; }

  /// Never destroyed, since memory is freed until the very end.
  static std::unordered_set<void*>& blocks() {
    static auto* const instance = new std::unordered_set<void*>;
    return *instance;
  }

 private:
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
};

bool must_fail() {
  if (!until_failure) return failing_always;
  if ((*until_failure)-- > 0) return false;
  until_failure.reset();
  return true;
}

void* allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  void* block = nullptr;
  if ((watching && must_fail()) || ::posix_memalign(&block, alignment, std::max<std::size_t>(bytes, 1)) != 0)
    return nullptr;
  if (watching) {
    const Ledger ledger;
    Ledger::blocks().insert(block);
  }
  return block;
}

void* or_throw(void* block) {
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

void release(void* block) noexcept {
  if (!in_ledger) {
    const Ledger ledger;
    Ledger::blocks().erase(block);
  }
  std::free(block);
}

}  // namespace

Scope::Scope(bool watched) : before_{std::exchange(watching, watched)} {}
Scope::~Scope() { watching = before_; }

void fail_after(u64 count) { until_failure = count; }
void fail_always() { failing_always = true; }

bool stop_failing() {
  failing_always = false;
  return !std::exchange(until_failure, std::nullopt).has_value();
}

u64 live() {
  const Ledger ledger;
  return Ledger::blocks().size();
}

}  // namespace barehca::torture::heap

// A sanitizer brings its own of each form, so none of these can be left to fall back on another.
namespace heap = barehca::torture::heap;

void* operator new(std::size_t bytes) { return heap::or_throw(heap::allocate(bytes)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return heap::allocate(bytes);
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return heap::or_throw(heap::allocate(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*))));
}

void operator delete(void* block) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { heap::release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { heap::release(block); }

void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  heap::release(block);
}
