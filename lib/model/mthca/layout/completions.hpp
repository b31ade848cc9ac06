// Completion and event queue entries. Source: the vendor's MT25218 table.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mthca {

struct Cqe {
  static constexpr u32 size = 0x20;
  Field<Cqe> qpn{"qpn", 0x00, 23, 0};
  Field<Cqe> remote_qpn{"remote_qpn", 0x08, 23, 0};
  Field<Cqe> sl{"sl", 0x0c, 31, 28};
  Field<Cqe, bool> ip_ok{"ip_ok", 0x0c, 24, 24};
  Field<Cqe, bool> has_grh{"has_grh", 0x0c, 23, 23};
  Field<Cqe> path_bits{"path_bits", 0x0c, 22, 16};
  Field<Cqe> remote_lid{"remote_lid", 0x0c, 15, 0};
  Field<Cqe> immediate{"immediate", 0x10, 31, 0};  // on QP0 and QP1 the top half is the P_Key index
  Field<Cqe> byte_count{"byte_count", 0x14, 31, 0};
  Field<Cqe> wqe_address{"wqe_address", 0x18, 31, 0};  // a real Sinai puts the WQE's size in the low 6 bits
  Field<Cqe> opcode{"opcode", 0x1c, 31, 24};
  Field<Cqe, bool> is_send{"is_send", 0x1c, 23, 23};
  Field<Cqe, bool> card_owns{"card_owns", 0x1c, 7, 7};
};
inline constexpr Cqe cqe;

enum class Syndrome : u8 {
  local_length = 0x01,
  local_qp_operation = 0x02,
  local_protection = 0x04,
  flushed = 0x05,
  bad_response = 0x10,
  local_access = 0x11,
  remote_invalid_request = 0x12,
  remote_access = 0x13,
  remote_operation = 0x14,
  retries_exceeded = 0x15,
  rnr_retries_exceeded = 0x16,
};

struct ErrorCqe {
  static constexpr u32 size = 0x20;
  static constexpr u32 send_opcode = 0xff;
  static constexpr u32 receive_opcode = 0xfe;
  Field<ErrorCqe> qpn{"qpn", 0x00, 23, 0};
  Field<ErrorCqe, Syndrome> syndrome{"syndrome", 0x10, 31, 24};
  Field<ErrorCqe> vendor_code{"vendor_code", 0x10, 23, 16};
  Field<ErrorCqe> undefined{"undefined", 0x10, 15, 0};  // a doorbell count in Tavor mode
  Field<ErrorCqe> wqe_address{"wqe_address", 0x18, 31, 0};
  Field<ErrorCqe> opcode{"opcode", 0x1c, 31, 24};
  Field<ErrorCqe> marker{"marker", 0x1c, 23, 16};  // 0x10 in both CQEs seen from a real Sinai
  Field<ErrorCqe, bool> card_owns{"card_owns", 0x1c, 7, 7};
};
inline constexpr ErrorCqe error_cqe;

/// The numbers are from Linux.
enum class EventType : u8 {
  completion = 0x00,
  path_migrated = 0x01,
  communication_established = 0x02,
  send_queue_drained = 0x03,
  cq_error = 0x04,
  qp_catastrophic = 0x05,
  path_migration_failed = 0x07,
  port_change = 0x09,
  command = 0x0a,
  qp_invalid_request = 0x10,
  qp_access_error = 0x11,
  last_wqe_reached = 0x13,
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
  Field<Eqe> port{"port", 0x0c, 29, 28};
  Field<Eqe> cq_syndrome{"cq_syndrome", 0x0c, 7, 0};
  Field<Eqe> command_status{"command_status", 0x0c, 7, 0};
  Field<Eqe, u64> command_output{"command_output", 0x10, 63, 0};
  Field<Eqe, bool> card_owns{"card_owns", 0x1c, 7, 7};
};
inline constexpr Eqe eqe;

}  // namespace barehca::model::mthca
