// Mailboxes of the commands that start the card and its ports. Source: Linux's mthca driver.
#pragma once

#include "drivers/common/opcodes.hpp"
#include "lib/base/field.hpp"

namespace barehca::mthca::layout {

namespace op {
using namespace common::op;
inline constexpr common::Opcode enable_lam{0xff8, "ENABLE_LAM"};
/// The vendor's table says 0xff7, but this is what Linux has always sent to real cards.
inline constexpr common::Opcode disable_lam{0x002, "DISABLE_LAM"};
}  // namespace op

/// Register locations are bus addresses on the card's side: only their offset in BAR 0 counts.
struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw> pages{"pages", 0x00, 31, 16};
  Field<QueryFw> major{"major", 0x00, 15, 0};
  Field<QueryFw> subminor{"subminor", 0x04, 31, 16};
  Field<QueryFw> minor{"minor", 0x04, 15, 0};
  Field<QueryFw, u64> error_buffer{"error_buffer", 0x30, 63, 0};
  Field<QueryFw> error_words{"error_words", 0x38, 31, 0};
  Field<QueryFw, u64> eq_arm{"eq_arm", 0x40, 63, 0};
  Field<QueryFw, u64> eq_consumer{"eq_consumer", 0x48, 63, 0};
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
  Field<DevLim> log_eqs{"log_eqs", 0x1c, 2, 0};
  Field<DevLim> log_reserved_mtts{"log_reserved_mtts", 0x20, 31, 28};
  Field<DevLim> log_reserved_mpts{"log_reserved_mpts", 0x20, 11, 8};
  Field<DevLim> log_initiator_depth{"log_initiator_depth", 0x28, 21, 16};
  Field<DevLim> log_responder_depth{"log_responder_depth", 0x28, 5, 0};
  Field<DevLim, u8> ack_delay{"ack_delay", 0x34, 20, 16};
  Field<DevLim> mtu_code{"mtu_code", 0x34, 15, 12};
  Field<DevLim> port_widths{"port_widths", 0x34, 11, 8};
  Field<DevLim> vl_code{"vl_code", 0x34, 7, 4};
  Field<DevLim, u8> ports{"ports", 0x34, 3, 0};
  Field<DevLim> log_gids{"log_gids", 0x38, 3, 0};
  Field<DevLim> static_rates{"static_rates", 0x3c, 31, 16};
  Field<DevLim> log_pkeys{"log_pkeys", 0x3c, 3, 0};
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
  Field<DevLim> eqpc_bytes{"eqpc_bytes", 0x84, 15, 0};
  Field<DevLim> eqc_bytes{"eqc_bytes", 0x88, 31, 16};
  Field<DevLim> cqc_bytes{"cqc_bytes", 0x88, 15, 0};
  Field<DevLim> srqc_bytes{"srqc_bytes", 0x8c, 31, 16};
  Field<DevLim> uar_scratch_bytes{"uar_scratch_bytes", 0x8c, 15, 0};
  Field<DevLim> mpt_bytes{"mpt_bytes", 0x90, 15, 0};
  Field<DevLim, u64> icm_bytes{"icm_bytes", 0xa0, 63, 0};
};
inline constexpr DevLim dev_lim;

/// A base that shares its low bits with a count is given without them.
struct InitHca {
  static constexpr u32 size = 0x200;
  static constexpr u32 shared_base_shift = 5;
  Field<InitHca, bool> sinai_keys{"sinai_keys", 0x0c, 0, 0};
  Field<InitHca, bool> check_ud_port{"check_ud_port", 0x14, 0, 0};
  Field<InitHca, u64> qpc_base{"qpc_base", 0x30, 63, shared_base_shift};
  Field<InitHca> log_qps{"log_qps", 0x34, 4, 0};
  Field<InitHca, u64> eec_base{"eec_base", 0x40, 63, shared_base_shift};
  Field<InitHca, u64> srqc_base{"srqc_base", 0x48, 63, shared_base_shift};
  Field<InitHca> log_srqs{"log_srqs", 0x4c, 4, 0};
  Field<InitHca, u64> cqc_base{"cqc_base", 0x50, 63, shared_base_shift};
  Field<InitHca> log_cqs{"log_cqs", 0x54, 4, 0};
  Field<InitHca, u64> eqpc_base{"eqpc_base", 0x60, 63, 0};
  Field<InitHca, u64> eeec_base{"eeec_base", 0x70, 63, 0};
  Field<InitHca, u64> eqc_base{"eqc_base", 0x80, 63, shared_base_shift};
  Field<InitHca> log_eqs{"log_eqs", 0x84, 3, 0};
  Field<InitHca, u64> rdb_base{"rdb_base", 0x90, 63, 0};
  Field<InitHca, u64> multicast_base{"multicast_base", 0xc0, 63, 0};
  Field<InitHca> log_multicast_entry_bytes{"log_multicast_entry_bytes", 0xd0, 15, 0};
  Field<InitHca> multicast_buckets{"multicast_buckets", 0xd4, 15, 0};
  Field<InitHca> log_multicast_entries{"log_multicast_entries", 0xd8, 4, 0};
  Field<InitHca, u64> mpt_base{"mpt_base", 0xf0, 63, 0};
  Field<InitHca> log_mpts{"log_mpts", 0xf8, 5, 0};
  Field<InitHca, u64> mtt_base{"mtt_base", 0x100, 63, 0};
  Field<InitHca> log_uarc_pages{"log_uarc_pages", 0x128, 23, 16};
  Field<InitHca> log_uars{"log_uars", 0x128, 11, 8};
  Field<InitHca, u64> uar_scratch_base{"uar_scratch_base", 0x130, 63, 0};
  Field<InitHca, u64> uarc_base{"uarc_base", 0x138, 63, 0};
};
inline constexpr InitHca init_hca;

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

struct InitIb {
  static constexpr u32 size = 56;
  Field<InitIb> mtu_code{"mtu_code", 0x00, 15, 12};
  Field<InitIb> port_widths{"port_widths", 0x00, 11, 8};
  Field<InitIb> vl_code{"vl_code", 0x00, 7, 4};
  Field<InitIb> gids{"gids", 0x04, 15, 0};
  Field<InitIb> pkeys{"pkeys", 0x08, 15, 0};
};
inline constexpr InitIb init_ib;

struct SetIb {
  static constexpr u32 size = 0x40;
  Field<SetIb> capability_mask{"capability_mask", 0x04, 31, 0};
};
inline constexpr SetIb set_ib;

}  // namespace barehca::mthca::layout
