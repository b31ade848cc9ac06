// Completion and event queue entries. Source: the vendor's MT25408 table; codes are from Linux.
// In a 64-byte slot the entry is the second half.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mlx4 {

/// A successful send has its WQE's opcode instead.
enum class CqeOpcode : u8 {
  received_write_immediate = 0x00,
  received_send = 0x01,
  received_send_immediate = 0x02,
  resized = 0x16,
  error = 0x1e,
};

struct Cqe {
  static constexpr u32 size = 0x20;
  Field<Cqe> qpn{"qpn", 0x00, 23, 0};
  Field<Cqe> immediate{"immediate", 0x04, 31, 0};
  Field<Cqe> pkey_index{"pkey_index", 0x04, 6, 0};  // where there is no immediate data
  Field<Cqe, bool> has_grh{"has_grh", 0x08, 31, 31};
  Field<Cqe> path_bits{"path_bits", 0x08, 30, 24};
  Field<Cqe> remote_qpn{"remote_qpn", 0x08, 23, 0};
  Field<Cqe> sl{"sl", 0x0c, 31, 28};
  Field<Cqe> remote_lid{"remote_lid", 0x0c, 15, 0};
  Field<Cqe> checksum_status{"checksum_status", 0x10, 31, 0};
  Field<Cqe> byte_count{"byte_count", 0x14, 31, 0};
  Field<Cqe> wqe_counter{"wqe_counter", 0x18, 31, 16};  // of an SRQ's WQE, its slot
  Field<Cqe> syndrome{"syndrome", 0x18, 7, 0};          // after an error, below a vendor's code
  Field<Cqe, bool> lap{"lap", 0x1c, 7, 7};
  Field<Cqe, bool> is_send{"is_send", 0x1c, 6, 6};
  Field<Cqe, CqeOpcode> opcode{"opcode", 0x1c, 4, 0};
};
inline constexpr Cqe cqe;

/// The events of QPs are numbered as transport::QpEvent.
enum class EventType : u8 {
  completion = 0x00,
  cq_error = 0x04,
  port_change = 0x09,
  command = 0x0a,
  srq_limit = 0x14,
};

/// The words from 0x04 to 0x18 mean different things for each type of event.
struct Eqe {
  static constexpr u32 size = 0x20;
  static constexpr u32 port_down = 1;
  static constexpr u32 port_active = 4;
  static constexpr u32 cq_overrun = 1;
  static constexpr u32 cq_access_violation = 2;
  Field<Eqe, EventType> type{"type", 0x00, 23, 16};
  Field<Eqe> subtype{"subtype", 0x00, 7, 0};
  Field<Eqe> number{"number", 0x04, 23, 0};  // of the QP, CQ or SRQ
  Field<Eqe> command_token{"command_token", 0x04, 15, 0};
  Field<Eqe> port{"port", 0x0c, 31, 28};
  Field<Eqe> cq_syndrome{"cq_syndrome", 0x0c, 7, 0};
  Field<Eqe> command_status{"command_status", 0x0c, 7, 0};
  Field<Eqe, u64> command_output{"command_output", 0x10, 63, 0};
  Field<Eqe, bool> lap{"lap", 0x1c, 7, 7};
};
inline constexpr Eqe eqe;

}  // namespace barehca::model::mlx4
