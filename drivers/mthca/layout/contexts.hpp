// The contexts that commands hand to the card. Source: Linux's mthca driver.
#pragma once

#include <barehca/types.hpp>

#include "drivers/common/firmware/layout.hpp"

namespace barehca::mthca::layout {

/// A memory region.
struct Mpt {
  static constexpr u32 size = 64;
  Field<Mpt> ownership{"ownership", 0x00, 31, 28};
  Field<Mpt, bool> memory_io{"memory_io", 0x00, 17, 17};
  Field<Mpt, bool> atomic{"atomic", 0x00, 14, 14};
  Field<Mpt, bool> remote_write{"remote_write", 0x00, 13, 13};
  Field<Mpt, bool> remote_read{"remote_read", 0x00, 12, 12};
  Field<Mpt, bool> local_write{"local_write", 0x00, 11, 11};
  Field<Mpt, bool> local_read{"local_read", 0x00, 10, 10};
  Field<Mpt, bool> is_region{"is_region", 0x00, 8, 8};
  Field<Mpt> log_page_4k{"log_page_4k", 0x04, 4, 0};
  Field<Mpt> key_index{"key_index", 0x08, 31, 0};
  Field<Mpt> pd{"pd", 0x0c, 23, 0};
  Field<Mpt, u64> start{"start", 0x10, 63, 0};
  Field<Mpt, u64> length{"length", 0x18, 63, 0};
  /// Absolute, though the vendor's table calls it relative to the table's base.
  Field<Mpt, u64> mtt_address{"mtt_address", 0x2c, 63, 0};
};
inline constexpr Mpt mpt;

struct EqContext {
  static constexpr u32 size = 64;
  static constexpr u32 armed = 0x9;
  static constexpr u32 fired = 0xa;
  static constexpr u32 tavor_armed = 0x1;
  static constexpr u32 tavor_fired = 0x2;
  static constexpr u32 first_msix_vector = 0x80;
  Field<EqContext> owner{"owner", 0x00, 27, 24};
  Field<EqContext, bool> translate{"translate", 0x00, 18, 18};
  Field<EqContext> state{"state", 0x00, 11, 8};
  Field<EqContext> log_entries{"log_entries", 0x0c, 28, 24};
  Field<EqContext> tavor_uar{"tavor_uar", 0x0c, 23, 0};
  Field<EqContext> tavor_pd{"tavor_pd", 0x10, 23, 0};
  Field<EqContext> interrupt{"interrupt", 0x14, 7, 0};
  Field<EqContext> pd{"pd", 0x18, 23, 0};
  Field<EqContext, Key> key{"key", 0x1c, 31, 0};
};
inline constexpr EqContext eq_context;

/// RESIZE_CQ takes the same, with only log_entries and key.
struct CqContext {
  static constexpr u32 size = 64;
  Field<CqContext, bool> translate{"translate", 0x00, 18, 18};
  Field<CqContext> log_entries{"log_entries", 0x0c, 28, 24};
  Field<CqContext> uar{"uar", 0x0c, 23, 0};
  Field<CqContext> error_eq{"error_eq", 0x10, 7, 0};
  Field<CqContext> completion_eq{"completion_eq", 0x14, 7, 0};
  Field<CqContext> pd{"pd", 0x18, 23, 0};
  Field<CqContext, Key> key{"key", 0x1c, 31, 0};
  Field<CqContext> cqn{"cqn", 0x30, 23, 0};
  Field<CqContext> consumer_record{"consumer_record", 0x34, 31, 0};
  Field<CqContext> arm_record{"arm_record", 0x38, 31, 0};
};
inline constexpr CqContext cq_context;

struct SrqContext {
  static constexpr u32 size = 48;
  Field<SrqContext> log_entries{"log_entries", 0x00, 27, 24};
  Field<SrqContext> srqn{"srqn", 0x00, 23, 0};
  Field<SrqContext, Key> key{"key", 0x04, 31, 0};
  Field<SrqContext> record{"record", 0x08, 31, 0};
  Field<SrqContext> log_stride_16{"log_stride_16", 0x0c, 31, 29};
  Field<SrqContext> uar{"uar", 0x0c, 23, 0};
  Field<SrqContext> eq{"eq", 0x18, 31, 24};
  Field<SrqContext> pd{"pd", 0x18, 23, 0};
  Field<SrqContext> limit{"limit", 0x1c, 31, 16};
};
inline constexpr SrqContext srq_context;

struct QpPath {
  static constexpr u32 size = 32;
  static constexpr u32 gid_offset = 0x10;
  Field<QpPath, u8> port{"port", 0x00, 25, 24};
  Field<QpPath, u16> pkey_index{"pkey_index", 0x00, 6, 0};
  Field<QpPath, u8> rnr_retry{"rnr_retry", 0x04, 31, 29};
  Field<QpPath, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<QpPath, u8> path_bits{"path_bits", 0x04, 22, 16};
  Field<QpPath, Lid> lid{"lid", 0x04, 15, 0};
  Field<QpPath, u8> ack_timeout{"ack_timeout", 0x08, 31, 27};
  Field<QpPath, u8> gid_index{"gid_index", 0x08, 21, 16};
  Field<QpPath> static_rate{"static_rate", 0x08, 10, 8};
  Field<QpPath, u8> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<QpPath, u8> service_level{"service_level", 0x0c, 31, 28};
  Field<QpPath, u8> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<QpPath> flow_label{"flow_label", 0x0c, 19, 0};
};
inline constexpr QpPath qp_path;

/// The mailbox of the transition commands and QUERY_QP: which optional fields count, then the context.
struct QpMailbox {
  static constexpr u32 size = 0x200;
  static constexpr u32 context = 8;
  static constexpr u32 primary_path_offset = context + 0x20;
  static constexpr u32 alternate_path_offset = context + 0x40;

  Field<QpMailbox, bool> take_alternate_path{"take_alternate_path", 0x00, 0, 0};
  Field<QpMailbox, bool> take_remote_read{"take_remote_read", 0x00, 1, 1};
  Field<QpMailbox, bool> take_remote_atomic{"take_remote_atomic", 0x00, 2, 2};
  Field<QpMailbox, bool> take_remote_write{"take_remote_write", 0x00, 3, 3};
  Field<QpMailbox, bool> take_pkey_index{"take_pkey_index", 0x00, 4, 4};
  Field<QpMailbox, bool> take_qkey{"take_qkey", 0x00, 5, 5};
  Field<QpMailbox, bool> take_min_rnr_timer{"take_min_rnr_timer", 0x00, 6, 6};
  Field<QpMailbox, bool> take_primary_path{"take_primary_path", 0x00, 7, 7};
  Field<QpMailbox, bool> take_initiator_depth{"take_initiator_depth", 0x00, 8, 8};
  Field<QpMailbox, bool> take_responder_depth{"take_responder_depth", 0x00, 9, 9};
  Field<QpMailbox, bool> take_migration{"take_migration", 0x00, 10, 10};
  Field<QpMailbox, bool> take_port{"take_port", 0x00, 11, 11};
  Field<QpMailbox, bool> take_retry_count{"take_retry_count", 0x00, 12, 12};
  Field<QpMailbox, bool> take_alternate_rnr_retry{"take_alternate_rnr_retry", 0x00, 13, 13};
  Field<QpMailbox, bool> take_ack_timeout{"take_ack_timeout", 0x00, 14, 14};
  Field<QpMailbox, bool> take_rnr_retry{"take_rnr_retry", 0x00, 15, 15};
  Field<QpMailbox, bool> take_schedule_queue{"take_schedule_queue", 0x00, 16, 16};

  Field<QpMailbox, common::HwState> state{"state", context + 0x00, 31, 28};
  Field<QpMailbox, common::HwTransport> transport{"transport", context + 0x00, 18, 16};
  Field<QpMailbox, common::HwMigration> migration{"migration", context + 0x00, 12, 11};
  Field<QpMailbox, bool> events{"events", context + 0x00, 8, 8};
  Field<QpMailbox> tavor_schedule_queue{"tavor_schedule_queue", context + 0x04, 3, 0};
  Field<QpMailbox> mtu_code{"mtu_code", context + 0x08, 31, 29};
  Field<QpMailbox> log_message_bytes{"log_message_bytes", context + 0x08, 28, 24};
  Field<QpMailbox> log_receive_depth{"log_receive_depth", context + 0x08, 22, 19};
  Field<QpMailbox> log_receive_stride_16{"log_receive_stride_16", context + 0x08, 18, 16};
  Field<QpMailbox> log_send_depth{"log_send_depth", context + 0x08, 14, 11};
  Field<QpMailbox> log_send_stride_16{"log_send_stride_16", context + 0x08, 10, 8};
  Field<QpMailbox> schedule_queue{"schedule_queue", context + 0x08, 3, 0};
  Field<QpMailbox> uar{"uar", context + 0x0c, 23, 0};
  Field<QpMailbox, Qpn> local_qpn{"local_qpn", context + 0x10, 23, 0};
  Field<QpMailbox, Qpn> remote_qpn{"remote_qpn", context + 0x14, 23, 0};
  Field<QpMailbox> pd{"pd", context + 0x64, 23, 0};
  Field<QpMailbox, Key> ring_key{"ring_key", context + 0x6c, 31, 0};
  Field<QpMailbox> ack_request_frequency{"ack_request_frequency", context + 0x70, 31, 28};
  Field<QpMailbox> flight_limit{"flight_limit", context + 0x70, 27, 24};
  Field<QpMailbox> log_initiator_depth{"log_initiator_depth", context + 0x70, 23, 21};
  Field<QpMailbox, u8> retry_count{"retry_count", context + 0x70, 18, 16};
  Field<QpMailbox, bool> may_read{"may_read", context + 0x70, 15, 15};
  Field<QpMailbox, bool> may_write{"may_write", context + 0x70, 14, 14};
  Field<QpMailbox, bool> may_atomic{"may_atomic", context + 0x70, 13, 13};
  Field<QpMailbox> send_psn{"send_psn", context + 0x78, 23, 0};
  Field<QpMailbox> send_cqn{"send_cqn", context + 0x7c, 23, 0};
  Field<QpMailbox> send_ring_offset{"send_ring_offset", context + 0x80, 31, 0};
  Field<QpMailbox> send_record{"send_record", context + 0x84, 31, 0};
  Field<QpMailbox> log_responder_depth{"log_responder_depth", context + 0x90, 23, 21};
  Field<QpMailbox, bool> remote_read{"remote_read", context + 0x90, 15, 15};
  Field<QpMailbox, bool> remote_write{"remote_write", context + 0x90, 14, 14};
  Field<QpMailbox, bool> remote_atomic{"remote_atomic", context + 0x90, 13, 13};
  Field<QpMailbox, bool> no_credits{"no_credits", context + 0x90, 4, 4};
  Field<QpMailbox, bool> signal_all_receives{"signal_all_receives", context + 0x90, 3, 3};
  Field<QpMailbox, u8> min_rnr_timer{"min_rnr_timer", context + 0x94, 28, 24};
  Field<QpMailbox> receive_psn{"receive_psn", context + 0x94, 23, 0};
  Field<QpMailbox> rdb_address{"rdb_address", context + 0x98, 31, 0};
  Field<QpMailbox> receive_cqn{"receive_cqn", context + 0x9c, 23, 0};
  Field<QpMailbox> receive_record{"receive_record", context + 0xa4, 31, 0};
  Field<QpMailbox> qkey{"qkey", context + 0xa8, 31, 0};
  Field<QpMailbox, bool> has_srq{"has_srq", context + 0xac, 24, 24};
  Field<QpMailbox> srqn{"srqn", context + 0xac, 23, 0};

  static std::string describe_parts(ConstBytes bytes) {
    return " path={" + Image<QpPath>::from(&bytes[primary_path_offset]).describe() + "} alternate_path={" +
           Image<QpPath>::from(&bytes[alternate_path_offset]).describe() + "}";
  }
};
inline constexpr QpMailbox qp_mailbox;

/// What the responder keeps for each read or atomic in flight.
inline constexpr u32 rdb_entry_bytes = 32;

struct MulticastMember {
  static constexpr u32 size = 4;
  Field<MulticastMember, bool> valid{"valid", 0x00, 31, 31};
  Field<MulticastMember, Qpn> qpn{"qpn", 0x00, 23, 0};
};
inline constexpr MulticastMember multicast_member;

}  // namespace barehca::mthca::layout
