#pragma once

#include <rte_mbuf_core.h>

#include <atomic>

#include "lib/ipoib/frame.hpp"

namespace barehca::ethdev {

/// ARP and discovery frames from new neighbours. The receive queue cannot make a route, so it holds each
/// frame back until the link's thread has: then the program's answer does not have to go to the broadcast
/// group.
class HeldFrames {
 public:
  /// For the receive queue. False if there is no room.
  bool hold(rte_mbuf* frame, const ipoib::LinkAddress& sender) noexcept {
    const u32 held = held_.load(std::memory_order_relaxed);
    if (held - released_ == capacity) return false;
    entries_[held % capacity] = {frame, sender};
    held_.store(held + 1, std::memory_order_release);
    return true;
  }

  /// For the link's thread: the sender of the oldest frame that waits for it.
  [[nodiscard]] std::optional<ipoib::LinkAddress> next_sender() const noexcept {
    if (resolved_ == held_) return {};
    return entries_[resolved_ % capacity].sender;
  }

  /// For the link's thread: that frame may go.
  void pass() noexcept { ++resolved_; }

  /// For the receive queue: the oldest frame that may go, or null.
  [[nodiscard]] rte_mbuf* release() noexcept {
    return released_ == resolved_ ? nullptr : entries_[released_++ % capacity].frame;
  }

 private:
  static constexpr u32 capacity = 64;

  struct Entry {
    rte_mbuf* frame;
    ipoib::LinkAddress sender;
  };

  // Each counts frames, and none passes the one before.
  std::atomic<u32> held_ = 0;
  std::atomic<u32> resolved_ = 0;
  u32 released_ = 0;
  std::array<Entry, capacity> entries_{};
};

}  // namespace barehca::ethdev
