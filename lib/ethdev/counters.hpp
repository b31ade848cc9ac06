#pragma once

#include <rte_config.h>

#include <array>
#include <atomic>
#include <barehca/types.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::ethdev {

enum class Received : u8 {
  packets,
  bytes,
  own_multicast,
  unresolved,
  // Errors, from here on.
  too_long,
  malformed,
  card_errors,
  end,
};

enum class Sent : u8 {
  packets,
  bytes,
  // Errors, from here on.
  too_long,
  malformed,
  too_many_segments,
  unregistered,
  link_down,
  card_errors,
  end,
};

/// One queue's. Only its burst function adds to them; any thread may read and reset them.
template <class Kind>
class alignas(RTE_CACHE_LINE_SIZE) Counters {
 public:
  void add(Kind kind, u64 amount = 1) noexcept {
    std::atomic<u64>& total = totals_[value_of(kind)];
    total.store(total.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  [[nodiscard]] u64 operator[](Kind kind) const noexcept {
    const u64 at_reset = at_reset_[value_of(kind)];
    return totals_[value_of(kind)] - at_reset;
  }

  [[nodiscard]] u64 errors() const noexcept {
    u64 sum = 0;
    for (u8 kind = value_of(Kind::too_long); kind < value_of(Kind::end); ++kind) sum += (*this)[Kind{kind}];
    return sum;
  }

  void reset() noexcept {
    for (u32 i = 0; i < totals_.size(); ++i) at_reset_[i] = totals_[i].load();
  }

 private:
  std::array<std::atomic<u64>, value_of(Kind::end)> totals_{};
  std::array<std::atomic<u64>, value_of(Kind::end)> at_reset_{};
};

}  // namespace barehca::ethdev
