// The native API lets one thread at a time use a CQ, its queue pairs and their SRQs. This is their lock.
#pragma once

#include <atomic>
#include <memory>

#include "lib/base/immovable.hpp"

namespace barehca::ibverbs {

/// Each queue has one. Joined locks are the same spin lock from then on, so a call takes exactly one, and
/// threads that share no queue share no lock.
class GroupLock : Immovable {
  struct Group;

 public:
  /// False, and holding nothing, once the lock is closed.
  class Guard : Immovable {
   public:
    explicit Guard(GroupLock& lock) noexcept : group_{lock.acquire()} {}
    ~Guard() {
      if (group_ != nullptr) group_->held.store(false, std::memory_order_release);
    }
    explicit operator bool() const noexcept { return group_ != nullptr; }

   private:
    Group* group_;
  };

  /// Calls of these two must not overlap, on any locks. Guards may be held meanwhile.
  void join(GroupLock& other) noexcept;

  /// Keeps every thread out for good. False if one is inside.
  bool try_close() noexcept;

 private:
  /// One that was merged or closed stays held for ever, so only a thread that has to wait looks further.
  struct alignas(64) Group : std::enable_shared_from_this<Group> {
    std::atomic<bool> held = false;
    std::atomic<bool> wanted = false;  ///< A thread has waited long, and newcomers give way to it.
    std::atomic<bool> closed = false;
    std::atomic<Group*> merged_into = nullptr;
    std::shared_ptr<Group> keeps_alive;
    unsigned long members = 1;
  };

  Group* acquire() noexcept {
    Group* const group = latest_.load(std::memory_order_acquire);
    if (!group->wanted.load(std::memory_order_relaxed) &&
        !group->held.exchange(true, std::memory_order_acquire)) [[likely]]
      return group;
    return wait();
  }

  [[gnu::cold]] Group* wait() noexcept;
  Group& root() noexcept;

  std::shared_ptr<Group> first_ = std::make_shared<Group>();
  std::atomic<Group*> latest_ = first_.get();
};

}  // namespace barehca::ibverbs
