#pragma once

#include "lib/model/mlx4/buffer.hpp"
#include "lib/model/mlx4/layout/wqe.hpp"

namespace barehca::model::mlx4 {

/// The slots of a send queue, a receive queue or an SRQ, within a buffer.
struct WorkRing {
  static constexpr u32 largest_stride = 1024;

  struct Limits {
    u32 log_max_size;
    u32 min_stride;
    u32 max_descriptor;
  };

  /// Refuses the command unless the ring is within the limits.
  WorkRing(Card& card, u32 log_size, u32 log_stride_units, const Limits& limits);

  [[nodiscard]] u64 bytes() const { return u64{size} * stride; }
  [[nodiscard]] u64 offset_of(u32 counter) const { return start + u64{counter & (size - 1)} * stride; }

  u32 size;
  u32 stride;
  u64 start = 0;
};

}  // namespace barehca::model::mlx4
