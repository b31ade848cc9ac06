// The contexts that commands hand to the card. Source: the vendor's MT25408 table, but for the fields that
// are marked as Linux's. An MTT offset is in bytes from the table's base; a page size is in 4 KiB pages.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mlx4 {

struct Mpt {
  static constexpr u32 size = 0x40;
  static constexpr u32 card_owns = 0x0;
  static constexpr u32 software_owns = 0xf;
  Field<Mpt> status{"status", 0x00, 31, 28};
  Field<Mpt, bool> memory_io{"memory_io", 0x00, 17, 17};  // Linux
  Field<Mpt, bool> bind{"bind", 0x00, 15, 15};
  Field<Mpt, bool> atomic{"atomic", 0x00, 14, 14};
  Field<Mpt, bool> remote_write{"remote_write", 0x00, 13, 13};
  Field<Mpt, bool> remote_read{"remote_read", 0x00, 12, 12};
  Field<Mpt, bool> local_write{"local_write", 0x00, 11, 11};
  Field<Mpt, bool> local_read{"local_read", 0x00, 10, 10};
  Field<Mpt, bool> physical{"physical", 0x00, 9, 9};
  Field<Mpt, bool> region{"region", 0x00, 8, 8};
  Field<Mpt> key{"key", 0x08, 31, 0};  // index form: the key rotated right by 8
  Field<Mpt> may_invalidate{"may_invalidate", 0x0c, 25, 24};
  Field<Mpt> pd{"pd", 0x0c, 23, 0};
  Field<Mpt, u64> start{"start", 0x10, 63, 0};
  Field<Mpt, u64> length{"length", 0x18, 63, 0};
  Field<Mpt, u64> mtt_offset{"mtt_offset", 0x2c, 39, 0};
  Field<Mpt> mtt_entries{"mtt_entries", 0x34, 31, 0};
  Field<Mpt> page_shift{"page_shift", 0x38, 20, 0};  // here in bytes: 12 for 4 KiB
};
inline constexpr Mpt mpt;

enum class EqState : u8 { armed = 0x9, fired = 0xa, always_armed = 0xb };

struct Eqc {
  static constexpr u32 size = 0x40;
  static constexpr u32 status_overflow = 0x9;
  static constexpr u32 status_write_failure = 0xa;
  Field<Eqc> status{"status", 0x00, 31, 28};
  Field<Eqc, bool> coalesce{"coalesce", 0x00, 18, 18};
  Field<Eqc, bool> ignore_overrun{"ignore_overrun", 0x00, 17, 17};
  Field<Eqc, EqState> state{"state", 0x00, 11, 8};
  Field<Eqc> page_offset{"page_offset", 0x08, 11, 5};  // in 32-byte units
  Field<Eqc> log_size{"log_size", 0x0c, 28, 24};
  Field<Eqc> period{"period", 0x10, 31, 16};
  Field<Eqc> max_count{"max_count", 0x10, 15, 0};
  Field<Eqc> vector{"vector", 0x14, 9, 0};
  Field<Eqc> log_page_size{"log_page_size", 0x18, 29, 24};
  Field<Eqc, u64> mtt_offset{"mtt_offset", 0x18, 39, 0};
  Field<Eqc> consumer{"consumer", 0x28, 23, 0};
  Field<Eqc> producer{"producer", 0x2c, 23, 0};
};
inline constexpr Eqc eqc;

struct Cqc {
  static constexpr u32 size = 0x40;
  static constexpr u32 status_overflow = 0x9;
  static constexpr u32 status_write_failure = 0xa;
  static constexpr u32 state_fired = 0xa;  // as iPXE creates a CQ; Linux leaves 0
  Field<Cqc> status{"status", 0x00, 31, 28};
  Field<Cqc, bool> time_stamps{"time_stamps", 0x00, 19, 19};  // Linux sets it even where there is no clock
  Field<Cqc, bool> collapsed{"collapsed", 0x00, 18, 18};
  Field<Cqc, bool> ignore_overrun{"ignore_overrun", 0x00, 17, 17};
  Field<Cqc> state{"state", 0x00, 11, 8};
  Field<Cqc> page_offset{"page_offset", 0x08, 11, 5};  // in 32-byte units
  Field<Cqc> log_size{"log_size", 0x0c, 28, 24};
  Field<Cqc> uar{"uar", 0x0c, 23, 0};
  Field<Cqc> period{"period", 0x10, 31, 16};
  Field<Cqc> max_count{"max_count", 0x10, 15, 0};
  Field<Cqc> eqn{"eqn", 0x14, 8, 0};
  Field<Cqc> log_page_size{"log_page_size", 0x18, 29, 24};
  Field<Cqc, u64> mtt_offset{"mtt_offset", 0x18, 39, 0};
  Field<Cqc> consumer{"consumer", 0x28, 23, 0};
  Field<Cqc> producer{"producer", 0x2c, 23, 0};
  Field<Cqc, u64> record{"record", 0x38, 63, 0};
};
inline constexpr Cqc cqc;

struct Srqc {
  static constexpr u32 size = 0x30;
  Field<Srqc> state{"state", 0x00, 31, 28};
  Field<Srqc> log_size{"log_size", 0x00, 27, 24};
  Field<Srqc> srqn{"srqn", 0x00, 23, 0};
  Field<Srqc> log_stride{"log_stride", 0x04, 26, 24};    // in 16-byte units
  Field<Srqc> page_offset{"page_offset", 0x08, 29, 24};  // in 64ths of a page
  Field<Srqc> log_page_size{"log_page_size", 0x10, 29, 24};
  Field<Srqc, u64> mtt_offset{"mtt_offset", 0x10, 39, 0};
  Field<Srqc> pd{"pd", 0x18, 23, 0};
  Field<Srqc> limit{"limit", 0x1c, 31, 16};
  Field<Srqc> wqe_count{"wqe_count", 0x1c, 15, 0};
  Field<Srqc> wqe_counter{"wqe_counter", 0x20, 15, 0};
  Field<Srqc, u64> record{"record", 0x28, 63, 0};
};
inline constexpr Srqc srqc;

struct QpPath {
  static constexpr u32 size = 0x2c;
  static constexpr u32 gid_at = 0x10;
  Field<QpPath> pkey_index{"pkey_index", 0x00, 6, 0};
  Field<QpPath> counter_index{"counter_index", 0x04, 31, 24};  // Linux; the vendor's table has it at 0x24
  Field<QpPath, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<QpPath> path_bits{"path_bits", 0x04, 22, 16};
  Field<QpPath> remote_lid{"remote_lid", 0x04, 15, 0};
  Field<QpPath> ack_timeout{"ack_timeout", 0x08, 31, 27};
  Field<QpPath> gid_index{"gid_index", 0x08, 22, 16};
  Field<QpPath> static_rate{"static_rate", 0x08, 11, 8};
  Field<QpPath> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<QpPath> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<QpPath> flow_label{"flow_label", 0x0c, 19, 0};
  // The schedule queue. Its parts are from Linux.
  Field<QpPath, bool> data_queue{"data_queue", 0x20, 31, 31};  // clear only for QP0
  Field<QpPath> port_index{"port_index", 0x20, 30, 30};
  Field<QpPath> sl{"sl", 0x20, 29, 26};
  Field<QpPath> queue_policy{"queue_policy", 0x20, 25, 24};
};
inline constexpr QpPath qp_path;

enum class QpcState : u8 { reset, init, rtr, rts, sqe, sqd, error, draining };
enum class QpcService : u8 { rc = 0, uc = 1, ud = 3, mlx = 7 };
enum class QpcMigration : u8 { armed = 0, rearm = 1, migrated = 3 };

struct Qpc {
  static constexpr u32 size = 0xf8;
  static constexpr u32 primary_path_at = 0x18;
  static constexpr u32 alternate_path_at = 0x44;
  Field<Qpc, QpcState> state{"state", 0x00, 31, 28};
  Field<Qpc, QpcService> service{"service", 0x00, 19, 16};
  Field<Qpc, QpcMigration> migration{"migration", 0x00, 12, 11};
  Field<Qpc> pd{"pd", 0x04, 23, 0};
  Field<Qpc> mtu{"mtu", 0x08, 31, 29};
  Field<Qpc> log_max_message{"log_max_message", 0x08, 28, 24};
  Field<Qpc> log_rq_size{"log_rq_size", 0x08, 23, 19};        // on an SRQ, Linux leaves junk up to bit 23
  Field<Qpc> log_rq_stride{"log_rq_stride", 0x08, 18, 16};    // in 16-byte units
  Field<Qpc, bool> no_prefetch{"no_prefetch", 0x08, 15, 15};  // Linux
  Field<Qpc> log_sq_size{"log_sq_size", 0x08, 14, 11};
  Field<Qpc> log_sq_stride{"log_sq_stride", 0x08, 10, 8};
  Field<Qpc, bool> reserved_lkey{"reserved_lkey", 0x08, 4, 4};  // Linux sets it even where there is none
  Field<Qpc> uar{"uar", 0x0c, 23, 0};
  Field<Qpc> local_qpn{"local_qpn", 0x10, 23, 0};
  Field<Qpc> remote_qpn{"remote_qpn", 0x14, 23, 0};
  Field<Qpc> log_ack_request_frequency{"log_ack_request_frequency", 0x70, 31, 28};
  Field<Qpc> log_requester_reads{"log_requester_reads", 0x70, 23, 21};
  Field<Qpc> retry_count{"retry_count", 0x70, 18, 16};
  Field<Qpc> rnr_retry{"rnr_retry", 0x70, 15, 13};
  Field<Qpc, bool> fast_registration{"fast_registration", 0x70, 11, 11};  // likewise
  Field<Qpc> next_send_psn{"next_send_psn", 0x78, 23, 0};
  Field<Qpc> send_cqn{"send_cqn", 0x7c, 23, 0};
  Field<Qpc> log_responder_reads{"log_responder_reads", 0x90, 23, 21};
  Field<Qpc, bool> remote_read{"remote_read", 0x90, 15, 15};
  Field<Qpc, bool> remote_write{"remote_write", 0x90, 14, 14};
  Field<Qpc, bool> remote_atomic{"remote_atomic", 0x90, 13, 13};
  Field<Qpc> page_offset{"page_offset", 0x90, 11, 6};  // in 64ths of a page
  Field<Qpc, bool> invalid_credits{"invalid_credits", 0x90, 4, 4};
  Field<Qpc> min_rnr_timer{"min_rnr_timer", 0x94, 28, 24};
  Field<Qpc> next_receive_psn{"next_receive_psn", 0x94, 23, 0};
  Field<Qpc> receive_cqn{"receive_cqn", 0x9c, 23, 0};
  Field<Qpc, u64> record{"record", 0xa0, 63, 0};
  Field<Qpc> qkey{"qkey", 0xa8, 31, 0};
  Field<Qpc, bool> uses_srq{"uses_srq", 0xac, 24, 24};
  Field<Qpc> srqn{"srqn", 0xac, 23, 0};
  Field<Qpc> rq_counter{"rq_counter", 0xb4, 31, 16};
  Field<Qpc> sq_counter{"sq_counter", 0xb4, 15, 0};
  Field<Qpc> log_page_size{"log_page_size", 0xc8, 29, 24};
  Field<Qpc, u64> mtt_offset{"mtt_offset", 0xc8, 39, 0};
};
inline constexpr Qpc qpc;

/// The mailbox of every QP transition. The mask's bits are from Linux.
struct QpTransition {
  static constexpr u32 size = 0x200;
  static constexpr u32 context_at = 0x08;
  Field<QpTransition, bool> schedule_queue{"schedule_queue", 0x00, 16, 16};
  Field<QpTransition, bool> ack_timeout{"ack_timeout", 0x00, 14, 14};
  Field<QpTransition, bool> rnr_retry{"rnr_retry", 0x00, 13, 13};
  Field<QpTransition, bool> retry_count{"retry_count", 0x00, 12, 12};
  Field<QpTransition, bool> migration{"migration", 0x00, 10, 10};
  Field<QpTransition, bool> responder_reads{"responder_reads", 0x00, 9, 9};
  Field<QpTransition, bool> requester_reads{"requester_reads", 0x00, 8, 8};
  Field<QpTransition, bool> primary_path{"primary_path", 0x00, 7, 7};
  Field<QpTransition, bool> min_rnr_timer{"min_rnr_timer", 0x00, 6, 6};
  Field<QpTransition, bool> qkey{"qkey", 0x00, 5, 5};
  Field<QpTransition, bool> pkey_index{"pkey_index", 0x00, 4, 4};
  Field<QpTransition, bool> remote_write{"remote_write", 0x00, 3, 3};
  Field<QpTransition, bool> remote_atomic{"remote_atomic", 0x00, 2, 2};
  Field<QpTransition, bool> remote_read{"remote_read", 0x00, 1, 1};
  Field<QpTransition, bool> alternate_path{"alternate_path", 0x00, 0, 0};
};
inline constexpr QpTransition qp_transition;

}  // namespace barehca::model::mlx4
