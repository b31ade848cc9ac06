// Routes that one thread writes, and the burst functions read without a lock and without waiting.
#pragma once

#include <atomic>
#include <barehca/requests.hpp>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::ethdev {

/// Its address handle must outlive the queues' last request, even if the route is replaced.
struct Route {
  Destination to;  ///< Its vector is null if there is no route.
  Gid gid{};
  Lid lid{};
};

/// A sequence lock whose reader does not try again: a route that is being changed counts as missing.
class RouteSlot {
 public:
  void write(u64 key, const Route& route) noexcept {
    std::array<u64, route_words> words{};
    std::memcpy(words.data(), &route, sizeof route);
    const u64 version = version_.load(std::memory_order_relaxed);
    version_.store(version + 1, std::memory_order_relaxed);
    key_.store(key, std::memory_order_release);
    for (u32 i = 0; i < route_words; ++i) words_[i].store(words[i], std::memory_order_release);
    version_.store(version + 2, std::memory_order_release);
  }

  /// `Part` is Route, or Destination to read no more than that. It is empty unless the slot has this key.
  template <class Part>
  [[nodiscard]] Part read(u64 key) const noexcept {
    std::array<u64, sizeof(Part) / sizeof(u64)> words;
    const u64 version = version_.load(std::memory_order_acquire);
    const bool matches = this->key() == key;
    for (u32 i = 0; i < words.size(); ++i) words[i] = words_[i].load(std::memory_order_acquire);
    const bool steady = version % 2 == 0 && version == version_.load(std::memory_order_relaxed);
    return matches && steady ? std::bit_cast<Part>(words) : Part{};
  }

  /// 0 if the slot is free.
  [[nodiscard]] u64 key() const noexcept { return key_.load(std::memory_order_acquire); }

 private:
  static constexpr u32 route_words = sizeof(Route) / sizeof(u64);

  std::atomic<u64> version_ = 0;
  std::atomic<u64> key_ = 0;
  std::array<std::atomic<u64>, route_words> words_{};
};

/// Up to `capacity` routes, by keys that are not 0. They can be replaced, but only removed all at once.
template <class Key, u32 capacity>
class RouteTable {
 public:
  void set(Key key, const Route& route) noexcept { slots_[place_of(key)].write(value_of(key), route); }

  void clear() noexcept {
    for (RouteSlot& slot : slots_) {
      if (slot.key() != 0) slot.write(0, {});
    }
  }

  template <class Part>
  [[nodiscard]] Part find(Key key) const noexcept {
    return slots_[place_of(key)].template read<Part>(value_of(key));
  }

 private:
  /// At least half stay free, which ends every search.
  static constexpr u32 slot_bits = log2_up(2 * capacity);
  static constexpr u32 slot_count = 1U << slot_bits;

  /// The slot that has the key, or else the one that would get it.
  [[nodiscard]] u64 place_of(Key key) const noexcept {
    constexpr u64 golden_ratio = 0x9e3779b97f4a7c15;
    for (u64 place = value_of(key) * golden_ratio >> (64 - slot_bits);; place = (place + 1) % slot_count) {
      const u64 held = slots_[place].key();
      if (held == value_of(key) || held == 0) return place;
    }
  }

  std::vector<RouteSlot> slots_{slot_count};
};

}  // namespace barehca::ethdev
