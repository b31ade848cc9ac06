#include "drivers/mlx4/geometry.hpp"

#include <algorithm>

#include "drivers/mlx4/layout/rings.hpp"

namespace barehca::mlx4 {
namespace {

using common::control_bytes;
using common::segment_bytes;
using layout::block_bytes;
using provider::QpKind;

// On QP0 and QP1 the packet's headers go inline, in two pieces if they have a GRH, and so does its checksum.
constexpr u32 raw_packet_bytes = 80 + segment_bytes;
constexpr u32 raw_packet_segments = 2;

constexpr u32 largest_read_wqe_bytes = 512;

/// What a send WQE holds beside the program's gather list or inline data.
u32 send_overhead(QpKind kind) {
  if (common::is_special(kind)) return control_bytes + raw_packet_bytes;
  return control_bytes + (kind == QpKind::ud ? common::DatagramSegment::size : common::RemoteSegment::size);
}

/// Slots that stay free, for the card to prefetch from.
constexpr u32 spare_slots(u32 stride_shift) { return (layout::prefetch_bytes >> stride_shift) + 1; }

/// Inline data needs a header in each block that it touches.
QpSizes send_room(QpKind kind, u32 stride, const CardLimits& card) {
  const u32 bytes = std::min(stride, card.wqe_bytes);
  const u32 overhead = send_overhead(kind);
  if (bytes <= overhead) return {.gather = 0};
  const u32 gather = (bytes - overhead) / segment_bytes;
  if (common::is_special(kind)) return {.gather = std::min(gather, card.segments - raw_packet_segments)};
  const auto blocks = static_cast<u32>(divide_up(bytes, block_bytes) - overhead / block_bytes);
  return {.gather = std::min(gather, card.segments),
          .inline_bytes = bytes - overhead - blocks * common::inline_header_bytes};
}

}  // namespace

TransportLimits limits_of(QpKind kind, const CardLimits& card) {
  TransportLimits limits{.sizes = send_room(kind, card.wqe_bytes, card)};
  limits.sizes.send_depth = card.qp_depth - spare_slots(log2_up(block_bytes));
  limits.sizes.receive_depth = card.qp_depth;
  limits.sizes.scatter = card.segments;
  const bool connected = common::is_connected(kind);
  limits.write_gather = connected ? limits.sizes.gather : 0;
  limits.read_scatter =
      kind == QpKind::rc
          ? std::min(limits.sizes.gather, (largest_read_wqe_bytes - send_overhead(kind)) / segment_bytes)
          : 0;
  limits.message_bytes = connected ? std::min<u64>(u64{1} << card.log_message_bytes, common::max_slice_bytes)
                                   : common::mtu_bytes(card.mtu_code);
  return limits;
}

common::QpGeometry qp_geometry(QpKind kind, const QpSizes& wanted, const CardLimits& card) {
  const TransportLimits limits = limits_of(kind, card);
  u32 stride = block_bytes;
  QpSizes granted = send_room(kind, stride, card);
  while (stride < card.wqe_bytes &&
         (granted.gather < std::max(wanted.gather, 1U) || granted.inline_bytes < wanted.inline_bytes)) {
    granted = send_room(kind, stride *= 2, card);
  }
  const u32 spare = spare_slots(log2_up(stride));
  common::RingShape send{std::bit_ceil(wanted.send_depth + spare), log2_up(stride)};
  granted.send_depth = std::min(send.slots - spare, limits.sizes.send_depth);

  // A receive WQE is nothing but its scatter list.
  const bool receives = wanted.receive_depth > 0;
  granted.receive_depth = receives ? std::bit_ceil(wanted.receive_depth) : 0;
  granted.scatter = receives ? std::bit_ceil(wanted.scatter) : 0;
  common::RingShape receive{granted.receive_depth, log2_up(std::max(granted.scatter, 1U) * segment_bytes)};

  // The card takes the ring with the larger stride to come first.
  if (receive.stride_shift > send.stride_shift) {
    send.offset = receive.bytes();
  } else {
    receive.offset = send.bytes();
  }
  return {send, receive, granted, limits};
}

}  // namespace barehca::mlx4
