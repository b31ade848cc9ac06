// QP transitions: the command for each, and the attributes that result.
#pragma once

#include <barehca/qp_attributes.hpp>

#include "drivers/common/firmware/opcodes.hpp"

namespace barehca::common {

/// In RTS2SQD_QP's modifier.
inline constexpr u32 notify_when_drained = 1U << 31;

/// For a step that InfiniBand allows.
Opcode transition_opcode(QpState from, QpState to);

/// The attributes once the card has taken the change. It keeps read depths as powers of two.
QpAttributes changed(QpAttributes attributes, QpState to, const QpChange& change);

}  // namespace barehca::common
