// From the sizes that a program asks for to the shape of the rings, and back to what that grants.
#pragma once

#include "drivers/mthca/card_limits.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::mthca {

/// A power of two of WQEs, each a power of two of bytes.
struct RingShape {
  u32 slots;
  u32 stride_shift;

  [[nodiscard]] u32 bytes() const { return slots << stride_shift; }
  [[nodiscard]] u32 log_stride_16() const { return stride_shift - 4; }
};

/// One region holds the receive ring and then the send ring.
struct QpGeometry {
  RingShape receive;
  RingShape send;
  u32 send_offset;
  QpSizes granted;

  [[nodiscard]] u32 bytes() const { return send_offset + send.bytes(); }
};

struct SrqGeometry {
  RingShape ring;
  SrqSizes granted;
};

TransportLimits limits_of(provider::QpKind kind, const CardLimits& card);

/// `wanted` is within limits_of(). A receive depth of 0 gives no receive ring.
QpGeometry qp_geometry(provider::QpKind kind, const QpSizes& wanted, const CardLimits& card);
SrqGeometry srq_geometry(const SrqSizes& wanted, const CardLimits& card);

}  // namespace barehca::mthca
