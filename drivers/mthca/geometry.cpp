#include "drivers/mthca/geometry.hpp"

#include <algorithm>

#include "drivers/common/rings/segments.hpp"
#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca {
namespace {

using common::is_special;
using common::segment_bytes;
using layout::Control;
using provider::QpKind;

// On QP0 and QP1, the packet's headers and its checksum each take a gather entry.
constexpr u32 raw_packet_segments = 2;

/// What a send WQE holds beside the program's gather list or inline data.
u32 send_overhead(QpKind kind) {
  if (is_special(kind)) return Control::size + raw_packet_segments * segment_bytes;
  return Control::size + (kind == QpKind::ud ? common::DatagramSegment::size : common::RemoteSegment::size);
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

}  // namespace

TransportLimits limits_of(QpKind kind, const CardLimits& card) {
  TransportLimits limits{.sizes = send_room(kind, card.wqe_bytes, card)};
  limits.sizes.send_depth = limits.sizes.receive_depth = card.qp_depth;
  limits.sizes.scatter = card.segments;
  const bool connected = common::is_connected(kind);
  limits.write_gather = connected ? limits.sizes.gather : 0;
  limits.read_scatter = kind == QpKind::rc ? limits.sizes.gather : 0;
  limits.message_bytes = connected ? common::max_slice_bytes : common::mtu_bytes(card.mtu_code);
  return limits;
}

// Tavor follows links through any number of WQEs, so it is granted just what was asked for. It gets a slot
// to spare, since writing a WQE cuts the link that the WQE before it may still need.
common::QpGeometry qp_geometry(QpKind kind, const QpSizes& wanted, const CardLimits& card) {
  const bool exact = card.mode == Mode::tavor;
  const auto slots_for = [&](u32 depth) { return depth == 0 ? 0 : std::bit_ceil(exact ? depth + 1 : depth); };
  const u32 payload =
      std::max(wanted.gather * segment_bytes, wanted.inline_bytes + common::inline_header_bytes);
  const u32 send_shift =
      stride_shift_for(send_overhead(kind) + payload);  // the smallest also holds an atomic
  const common::RingShape receive{slots_for(wanted.receive_depth),
                                  stride_shift_for(Control::size + wanted.scatter * segment_bytes)};
  const common::RingShape send{slots_for(wanted.send_depth), send_shift,
                               static_cast<u32>(round_up(receive.bytes(), 1U << send_shift))};

  QpSizes granted = send_room(kind, usable_bytes(send_shift, card), card);
  granted.send_depth = exact ? wanted.send_depth : send.slots;
  granted.receive_depth = exact ? wanted.receive_depth : receive.slots;
  const u32 scatter_room = (usable_bytes(receive.stride_shift, card) - Control::size) / segment_bytes;
  granted.scatter = receive.slots == 0 ? 0 : std::min(card.segments, scatter_room);
  return {send, receive, granted, limits_of(kind, card)};
}

}  // namespace barehca::mthca
