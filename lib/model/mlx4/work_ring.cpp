#include "lib/model/mlx4/work_ring.hpp"

#include "lib/model/mlx4/rules.hpp"

namespace barehca::model::mlx4 {

WorkRing::WorkRing(Card& card, u32 log_size, u32 log_stride_units, const Limits& limits)
    : size{1U << log_size}, stride{wqe_unit << log_stride_units} {
  const u32 max_stride = std::bit_ceil(limits.max_descriptor);
  if (log_size > limits.log_max_size || stride < limits.min_stride || stride > max_stride) {
    refuse(card, rules.ring_geometry, "asked for {} WQEs of {} bytes; the limits are {} of {} to {}", size,
           stride, 1U << limits.log_max_size, limits.min_stride, max_stride);
  }
}

}  // namespace barehca::model::mlx4
