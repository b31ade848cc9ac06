#include "lib/compat/ibverbs/group_lock.hpp"

#include <thread>

namespace barehca::ibverbs {

GroupLock::Group& GroupLock::root() noexcept {
  Group* group = latest_.load(std::memory_order_acquire);
  while (Group* const next = group->merged_into.load(std::memory_order_acquire)) {
    group = next;
    latest_.store(group, std::memory_order_release);
  }
  return *group;
}

GroupLock::Group* GroupLock::wait() noexcept {
  // A post or a poll is over sooner. Any other holder is waiting for the firmware, or for a CPU.
  constexpr unsigned tries_before_yielding = 1000;
  if (root().wanted) std::this_thread::yield();  // or a polling loop could keep the lock for ever
  for (unsigned tries = 0;; ++tries) {
    Group& group = root();
    if (!group.held.load(std::memory_order_relaxed) &&
        !group.held.exchange(true, std::memory_order_acquire)) {
      group.wanted = false;
      return &group;
    }
    if (group.closed) return nullptr;
    if (tries < tries_before_yielding) continue;
    group.wanted = true;
    std::this_thread::yield();
  }
}

void GroupLock::join(GroupLock& other) noexcept {
  if (&root() == &other.root()) return;
  // The smaller group gives way, which keeps the chains short.
  const bool is_smaller = root().members < other.root().members;
  Group& kept = (is_smaller ? other : *this).root();
  Group& merged = *(is_smaller ? *this : other).acquire();
  const Guard guard{is_smaller ? other : *this};  // its release passes on what the merged group's holders did
  kept.members += merged.members;
  merged.keeps_alive = kept.shared_from_this();
  merged.merged_into.store(&kept, std::memory_order_release);
}

bool GroupLock::try_close() noexcept {
  Group& group = root();
  group.wanted = true;
  if (!group.held.exchange(true, std::memory_order_acquire)) group.closed = true;
  return group.closed;
}

}  // namespace barehca::ibverbs
