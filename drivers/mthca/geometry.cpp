#include "drivers/mthca/geometry.hpp"

#include <algorithm>

#include "drivers/common/segments.hpp"
#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca {
namespace {

using common::segment_bytes;
using layout::Control;
using provider::QpKind;

// On QP0 and QP1, the packet's headers and its checksum each take a gather entry.
constexpr u32 raw_packet_segments = 2;

bool is_special(QpKind kind) { return kind == QpKind::smi || kind == QpKind::gsi; }

/// What a send WQE holds beside the program's gather list or inline data.
u32 send_overhead(QpKind kind) {
  if (is_special(kind)) return Control::size + raw_packet_segments * segment_bytes;
  return Control::size + (kind == QpKind::ud ? layout::DatagramSegment::size : common::RemoteSegment::size);
}

u32 stride_shift_for(u32 bytes) { return log2_up(std::max(bytes, Control::smallest_stride)); }

/// The card's largest WQE is not a power of two, so the largest slot cannot be filled.
u32 usable_bytes(u32 stride_shift, const CardLimits& card) {
  return std::min(1U << stride_shift, card.wqe_bytes);
}

QpSizes send_room(QpKind kind, u32 wqe_bytes, const CardLimits& card) {
  const u32 room = wqe_bytes - send_overhead(kind);
  if (is_special(kind))
    return {.gather = std::min(card.segments - raw_packet_segments, room / segment_bytes)};
  return {.gather = std::min(card.segments, room / segment_bytes),
          .inline_bytes = room - common::inline_header_bytes};
}

RingShape receive_shape(u32 slots, u32 scatter) {
  return {slots, stride_shift_for(Control::size + scatter * segment_bytes)};
}

u32 scatter_room(const RingShape& ring, const CardLimits& card) {
  return std::min(card.segments, (usable_bytes(ring.stride_shift, card) - Control::size) / segment_bytes);
}

}  // namespace

TransportLimits limits_of(QpKind kind, const CardLimits& card) {
  TransportLimits limits{.sizes = send_room(kind, card.wqe_bytes, card)};
  limits.sizes.send_depth = limits.sizes.receive_depth = card.qp_depth;
  limits.sizes.scatter = card.segments;
  const bool connected = kind == QpKind::rc || kind == QpKind::uc;
  limits.write_gather = connected ? limits.sizes.gather : 0;
  limits.read_scatter = kind == QpKind::rc ? limits.sizes.gather : 0;
  limits.message_bytes = connected ? common::max_slice_bytes : mtu_bytes(card.mtu_code);
  return limits;
}

// The smallest stride also holds an atomic.
QpGeometry qp_geometry(QpKind kind, const QpSizes& wanted, const CardLimits& card) {
  const u32 payload =
      std::max(wanted.gather * segment_bytes, wanted.inline_bytes + common::inline_header_bytes);
  QpGeometry geometry{};
  geometry.send = {std::bit_ceil(wanted.send_depth), stride_shift_for(send_overhead(kind) + payload)};
  geometry.receive =
      receive_shape(wanted.receive_depth == 0 ? 0 : std::bit_ceil(wanted.receive_depth), wanted.scatter);
  geometry.send_offset =
      static_cast<u32>(round_up(geometry.receive.bytes(), 1U << geometry.send.stride_shift));
  geometry.granted = send_room(kind, usable_bytes(geometry.send.stride_shift, card), card);
  geometry.granted.send_depth = geometry.send.slots;
  geometry.granted.receive_depth = geometry.receive.slots;
  geometry.granted.scatter = geometry.receive.slots == 0 ? 0 : scatter_room(geometry.receive, card);
  return geometry;
}

// The free list's last WQE is never posted.
SrqGeometry srq_geometry(const SrqSizes& wanted, const CardLimits& card) {
  const RingShape ring = receive_shape(std::bit_ceil(std::max(wanted.depth, 1U) + 1), wanted.scatter);
  return {ring, {ring.slots - 1, scatter_room(ring, card)}};
}

}  // namespace barehca::mthca
