// What InfiniHost and ConnectX lay out alike. A family declares the rest of a mailbox as a block of its
// own. Sources: Linux's mthca and mlx4 drivers.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::common {

struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw> pages{"pages", 0x00, 31, 16};
  Field<QueryFw> major{"major", 0x00, 15, 0};
  Field<QueryFw> subminor{"subminor", 0x04, 31, 16};
  Field<QueryFw> minor{"minor", 0x04, 15, 0};
  Field<QueryFw, u64> error_buffer{"error_buffer", 0x30, 63, 0};
  Field<QueryFw> error_words{"error_words", 0x38, 31, 0};
};
inline constexpr QueryFw query_fw;

struct DevLim {
  static constexpr u32 size = 0x100;
  Field<DevLim> log_srq_depth{"log_srq_depth", 0x10, 31, 24};
  Field<DevLim> log_qp_depth{"log_qp_depth", 0x10, 23, 16};
  Field<DevLim> log_reserved_qps{"log_reserved_qps", 0x10, 11, 8};
  Field<DevLim> log_qps{"log_qps", 0x10, 4, 0};
  Field<DevLim> log_reserved_srqs{"log_reserved_srqs", 0x14, 31, 28};
  Field<DevLim> log_srqs{"log_srqs", 0x14, 20, 16};
  Field<DevLim> log_cq_depth{"log_cq_depth", 0x18, 23, 16};
  Field<DevLim> log_reserved_cqs{"log_reserved_cqs", 0x18, 11, 8};
  Field<DevLim> log_cqs{"log_cqs", 0x18, 4, 0};
  Field<DevLim> log_mpts{"log_mpts", 0x1c, 21, 16};
  /// The sources disagree on whether this is a logarithm. Taking it as one satisfies both.
  Field<DevLim> log_reserved_eqs{"log_reserved_eqs", 0x1c, 11, 8};
  Field<DevLim> log_reserved_mtts{"log_reserved_mtts", 0x20, 31, 28};
  Field<DevLim> log_reserved_mpts{"log_reserved_mpts", 0x20, 11, 8};
  Field<DevLim> log_initiator_depth{"log_initiator_depth", 0x28, 21, 16};
  Field<DevLim> log_responder_depth{"log_responder_depth", 0x28, 5, 0};
  Field<DevLim, u8> ack_delay{"ack_delay", 0x34, 20, 16};
  Field<DevLim, u8> ports{"ports", 0x34, 3, 0};
  Field<DevLim> static_rates{"static_rates", 0x3c, 31, 16};
  Field<DevLim, bool> rc{"rc", 0x44, 0, 0};
  Field<DevLim, bool> uc{"uc", 0x44, 1, 1};
  Field<DevLim, bool> ud{"ud", 0x44, 2, 2};
  Field<DevLim, bool> srq{"srq", 0x44, 6, 6};
  Field<DevLim, bool> path_migration{"path_migration", 0x44, 17, 17};
  Field<DevLim, bool> atomics{"atomics", 0x44, 18, 18};
  Field<DevLim, bool> ud_multicast{"ud_multicast", 0x44, 21, 21};
  Field<DevLim> reserved_uars{"reserved_uars", 0x48, 31, 28};
  Field<DevLim> log_uar_mebibytes{"log_uar_mebibytes", 0x48, 21, 16};
  Field<DevLim> log_min_page{"log_min_page", 0x48, 7, 0};
  Field<DevLim> gather{"gather", 0x50, 23, 16};
  Field<DevLim> send_wqe_bytes{"send_wqe_bytes", 0x50, 15, 0};
  Field<DevLim> scatter{"scatter", 0x54, 23, 16};
  Field<DevLim> receive_wqe_bytes{"receive_wqe_bytes", 0x54, 15, 0};
  Field<DevLim> log_multicast_members{"log_multicast_members", 0x60, 23, 16};
  Field<DevLim> log_multicast_groups{"log_multicast_groups", 0x60, 7, 0};
  Field<DevLim> reserved_pds{"reserved_pds", 0x64, 31, 28};
  Field<DevLim> log_pds{"log_pds", 0x64, 21, 16};
  Field<DevLim> qpc_bytes{"qpc_bytes", 0x80, 15, 0};
  Field<DevLim> eqc_bytes{"eqc_bytes", 0x88, 31, 16};
  Field<DevLim> cqc_bytes{"cqc_bytes", 0x88, 15, 0};
  Field<DevLim> srqc_bytes{"srqc_bytes", 0x8c, 31, 16};
  Field<DevLim> mpt_bytes{"mpt_bytes", 0x90, 15, 0};
  Field<DevLim, u64> icm_bytes{"icm_bytes", 0xa0, 63, 0};
};
inline constexpr DevLim dev_lim;

/// The board id is text in the vendor's data: as it is on Topspin's cards, byte-swapped on the others.
struct QueryAdapter {
  static constexpr u32 size = 0x100;
  static constexpr u32 topspin = 0x05ad;
  static constexpr u32 topspin_board_id_offset = 0x40;
  static constexpr u32 topspin_board_id_bytes = 64;
  static constexpr u32 board_id_offset = 0xf0;
  static constexpr u32 board_id_bytes = 16;
  Field<QueryAdapter> first_signature{"first_signature", 0x20, 31, 16};
  Field<QueryAdapter> last_signature{"last_signature", 0xfc, 15, 0};
};
inline constexpr QueryAdapter query_adapter;

struct SetIb {
  static constexpr u32 size = 0x40;
  Field<SetIb> capability_mask{"capability_mask", 0x04, 31, 0};
};
inline constexpr SetIb set_ib;

/// One page of a region.
struct Mtt {
  static constexpr u32 size = 8;
  static constexpr u32 per_segment = 8;
  Field<Mtt, u64> bus_page{"bus_page", 0x00, 63, 12};
  Field<Mtt, bool> present{"present", 0x04, 0, 0};
};
inline constexpr Mtt mtt;

enum class HwState : u8 { reset, init, rtr, rts, sq_error, sq_drained, error, sq_draining };
enum class HwTransport : u8 { rc = 0, uc = 1, ud = 3, mlx = 7 };
enum class HwMigration : u8 { armed = 0, rearm = 1, migrated = 3 };

enum class EventType : u8 {
  completion = 0x00,
  path_migrated = 0x01,
  established = 0x02,
  drained = 0x03,
  cq_error = 0x04,
  qp_fatal = 0x05,
  migration_failed = 0x07,
  card_fatal = 0x08,
  port_change = 0x09,
  eq_overflow = 0x0f,
  invalid_request = 0x10,
  access_violation = 0x11,
  srq_fatal = 0x12,
  last_srq_wqe = 0x13,
  srq_limit = 0x14,
};

struct Eqe {
  static constexpr u32 size = 32;
  static constexpr u32 port_is_active = 4;
  Field<Eqe, EventType> type{"type", 0x00, 23, 16};
  Field<Eqe> subtype{"subtype", 0x00, 7, 0};
  Field<Eqe> queue{"queue", 0x04, 23, 0};
  Field<Eqe> port{"port", 0x0c, 29, 28};
  Field<Eqe, bool> owner{"owner", 0x1c, 7, 7};
};
inline constexpr Eqe eqe;

enum class ArmCommand : u8 { solicited = 1, any = 2 };

struct CqDoorbell {
  static constexpr u32 size = 8;
  static constexpr u32 uar_offset = 0x20;
  Field<CqDoorbell> sequence{"sequence", 0x00, 61, 60};
  Field<CqDoorbell, ArmCommand> command{"command", 0x00, 58, 56};
  Field<CqDoorbell> cqn{"cqn", 0x00, 55, 32};
  Field<CqDoorbell> consumed{"consumed", 0x04, 31, 0};
};
inline constexpr CqDoorbell cq_doorbell;

}  // namespace barehca::common
