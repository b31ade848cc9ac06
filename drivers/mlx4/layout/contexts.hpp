// The contexts that commands hand to the card. Source: Linux's mlx4 driver.
// A ring is named by its translation entries, whose offset is relative to their table, and by no key.
#pragma once

#include <barehca/types.hpp>

#include "drivers/common/firmware/layout.hpp"

namespace barehca::mlx4::layout {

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
  Field<Mpt> key_index{"key_index", 0x08, 31, 0};
  Field<Mpt> pd{"pd", 0x0c, 23, 0};
  Field<Mpt, u64> start{"start", 0x10, 63, 0};
  Field<Mpt, u64> length{"length", 0x18, 63, 0};
  Field<Mpt, u64> mtt_offset{"mtt_offset", 0x2c, 39, 0};
  Field<Mpt> page_shift{"page_shift", 0x38, 20, 0};
};
inline constexpr Mpt mpt;

struct EqContext {
  static constexpr u32 size = 64;
  static constexpr u32 armed = 0x9;
  static constexpr u32 fired = 0xa;
  Field<EqContext> state{"state", 0x00, 11, 8};
  Field<EqContext> log_entries{"log_entries", 0x0c, 28, 24};
  Field<EqContext> msix_vector{"msix_vector", 0x14, 9, 0};
  Field<EqContext> log_page_4k{"log_page_4k", 0x18, 29, 24};
  Field<EqContext, u64> mtt_offset{"mtt_offset", 0x18, 39, 0};
};
inline constexpr EqContext eq_context;

/// MODIFY_CQ takes the same, with only the size and the pages.
struct CqContext {
  static constexpr u32 size = 64;
  Field<CqContext> log_entries{"log_entries", 0x0c, 28, 24};
  Field<CqContext> uar{"uar", 0x0c, 23, 0};
  Field<CqContext> eq{"eq", 0x14, 7, 0};
  Field<CqContext> log_page_4k{"log_page_4k", 0x18, 29, 24};
  Field<CqContext, u64> mtt_offset{"mtt_offset", 0x18, 39, 0};
  Field<CqContext, u64> record{"record", 0x38, 63, 0};
};
inline constexpr CqContext cq_context;

struct SrqContext {
  static constexpr u32 size = 64;
  Field<SrqContext> log_entries{"log_entries", 0x00, 27, 24};
  Field<SrqContext> srqn{"srqn", 0x00, 23, 0};
  Field<SrqContext> log_stride_16{"log_stride_16", 0x04, 26, 24};
  Field<SrqContext> log_page_4k{"log_page_4k", 0x10, 29, 24};
  Field<SrqContext, u64> mtt_offset{"mtt_offset", 0x10, 39, 0};
  Field<SrqContext> pd{"pd", 0x18, 23, 0};
  Field<SrqContext> limit{"limit", 0x1c, 31, 16};
  Field<SrqContext, u64> record{"record", 0x28, 63, 0};
};
inline constexpr SrqContext srq_context;

/// The last four fields together choose the queue that the card schedules the QP on.
struct QpPath {
  static constexpr u32 size = 44;
  static constexpr u32 gid_offset = 0x10;
  static constexpr u32 no_counter = 0xff;
  Field<QpPath, u16> pkey_index{"pkey_index", 0x00, 6, 0};
  Field<QpPath> counter{"counter", 0x04, 31, 24};
  Field<QpPath, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<QpPath, u8> path_bits{"path_bits", 0x04, 22, 16};
  Field<QpPath, Lid> lid{"lid", 0x04, 15, 0};
  Field<QpPath, u8> ack_timeout{"ack_timeout", 0x08, 31, 27};
  Field<QpPath, u8> gid_index{"gid_index", 0x08, 22, 16};
  Field<QpPath> static_rate{"static_rate", 0x08, 11, 8};
  Field<QpPath, u8> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<QpPath, u8> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<QpPath> flow_label{"flow_label", 0x0c, 19, 0};
  Field<QpPath, bool> not_qp0{"not_qp0", 0x20, 31, 31};
  Field<QpPath, bool> second_port{"second_port", 0x20, 30, 30};
  Field<QpPath, u8> service_level{"service_level", 0x20, 29, 26};
  Field<QpPath> policy{"policy", 0x20, 25, 24};
};
inline constexpr QpPath qp_path;

/// The mailbox of the transition commands and QUERY_QP: which optional fields count, then the context.
struct QpMailbox {
  static constexpr u32 size = 0x100;
  static constexpr u32 context = 8;
  static constexpr u32 primary_path_offset = context + 0x18;
  static constexpr u32 alternate_path_offset = context + 0x44;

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
  Field<QpMailbox, bool> take_retry_count{"take_retry_count", 0x00, 12, 12};
  Field<QpMailbox, bool> take_rnr_retry{"take_rnr_retry", 0x00, 13, 13};
  Field<QpMailbox, bool> take_ack_timeout{"take_ack_timeout", 0x00, 14, 14};
  Field<QpMailbox, bool> take_schedule_queue{"take_schedule_queue", 0x00, 16, 16};

  Field<QpMailbox, common::HwState> state{"state", context + 0x00, 31, 28};
  Field<QpMailbox, common::HwTransport> transport{"transport", context + 0x00, 23, 16};
  Field<QpMailbox, common::HwMigration> migration{"migration", context + 0x00, 12, 11};
  Field<QpMailbox> pd{"pd", context + 0x04, 23, 0};
  Field<QpMailbox> mtu_code{"mtu_code", context + 0x08, 31, 29};
  Field<QpMailbox> log_message_bytes{"log_message_bytes", context + 0x08, 28, 24};
  Field<QpMailbox> log_receive_depth{"log_receive_depth", context + 0x08, 22, 19};
  Field<QpMailbox> log_receive_stride_16{"log_receive_stride_16", context + 0x08, 18, 16};
  Field<QpMailbox> log_send_depth{"log_send_depth", context + 0x08, 14, 11};
  Field<QpMailbox> log_send_stride_16{"log_send_stride_16", context + 0x08, 10, 8};
  Field<QpMailbox> uar{"uar", context + 0x0c, 23, 0};
  Field<QpMailbox, Qpn> local_qpn{"local_qpn", context + 0x10, 23, 0};
  Field<QpMailbox, Qpn> remote_qpn{"remote_qpn", context + 0x14, 23, 0};
  Field<QpMailbox> ack_request_frequency{"ack_request_frequency", context + 0x70, 31, 28};
  Field<QpMailbox> log_initiator_depth{"log_initiator_depth", context + 0x70, 23, 21};
  Field<QpMailbox, u8> retry_count{"retry_count", context + 0x70, 18, 16};
  Field<QpMailbox, u8> rnr_retry{"rnr_retry", context + 0x70, 15, 13};
  Field<QpMailbox> send_psn{"send_psn", context + 0x78, 23, 0};
  Field<QpMailbox> send_cqn{"send_cqn", context + 0x7c, 23, 0};
  Field<QpMailbox> log_responder_depth{"log_responder_depth", context + 0x90, 23, 21};
  Field<QpMailbox, bool> remote_read{"remote_read", context + 0x90, 15, 15};
  Field<QpMailbox, bool> remote_write{"remote_write", context + 0x90, 14, 14};
  Field<QpMailbox, bool> remote_atomic{"remote_atomic", context + 0x90, 13, 13};
  Field<QpMailbox, bool> no_credits{"no_credits", context + 0x90, 4, 4};
  Field<QpMailbox, u8> min_rnr_timer{"min_rnr_timer", context + 0x94, 28, 24};
  Field<QpMailbox> receive_psn{"receive_psn", context + 0x94, 23, 0};
  Field<QpMailbox> receive_cqn{"receive_cqn", context + 0x9c, 23, 0};
  Field<QpMailbox, u64> receive_record{"receive_record", context + 0xa0, 63, 0};
  Field<QpMailbox> qkey{"qkey", context + 0xa8, 31, 0};
  Field<QpMailbox, bool> has_srq{"has_srq", context + 0xac, 24, 24};
  Field<QpMailbox> srqn{"srqn", context + 0xac, 23, 0};
  Field<QpMailbox> log_page_4k{"log_page_4k", context + 0xc8, 29, 24};
  Field<QpMailbox, u64> mtt_offset{"mtt_offset", context + 0xc8, 39, 0};

  static std::string describe_parts(ConstBytes bytes) {
    return " path={" + Image<QpPath>::from(&bytes[primary_path_offset]).describe() + "} alternate_path={" +
           Image<QpPath>::from(&bytes[alternate_path_offset]).describe() + "}";
  }
};
inline constexpr QpMailbox qp_mailbox;

/// The rest of a multicast entry. Its members are plain QP numbers.
struct MulticastHeader {
  static constexpr u32 size = 8;
  Field<MulticastHeader> members{"members", 0x04, 23, 0};
};
inline constexpr MulticastHeader multicast_header;

}  // namespace barehca::mlx4::layout
