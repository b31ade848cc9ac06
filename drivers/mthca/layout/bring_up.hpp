// Mailboxes of the commands that start the card and its ports. Source: Linux's mthca driver.
#pragma once

#include "drivers/common/firmware/opcodes.hpp"
#include "lib/base/field.hpp"

namespace barehca::mthca::layout {

namespace op {
using namespace common::op;
inline constexpr common::Opcode sys_en{0x001, "SYS_EN"};
inline constexpr common::Opcode sys_dis{0x002, "SYS_DIS"};
inline constexpr common::Opcode query_ddr{0x005, "QUERY_DDR"};
inline constexpr common::Opcode enable_lam{0xff8, "ENABLE_LAM"};
/// The vendor's table says 0xff7, but this is what Linux has always sent to real cards.
inline constexpr common::Opcode disable_lam{0x002, "DISABLE_LAM"};
}  // namespace op

/// The rest of QUERY_FW. Registers are given as bus addresses on the card's side: only their offset in
/// BAR 0 counts.
struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw, u64> eq_arm{"eq_arm", 0x40, 63, 0};
  Field<QueryFw, u64> eq_consumer{"eq_consumer", 0x48, 63, 0};
};
inline constexpr QueryFw query_fw;

/// The rest of QUERY_DEV_LIM.
struct DevLim {
  static constexpr u32 size = 0x100;
  Field<DevLim> log_eqs{"log_eqs", 0x1c, 2, 0};
  Field<DevLim> mtu_code{"mtu_code", 0x34, 15, 12};
  Field<DevLim> port_widths{"port_widths", 0x34, 11, 8};
  Field<DevLim> vl_code{"vl_code", 0x34, 7, 4};
  Field<DevLim> log_gids{"log_gids", 0x38, 3, 0};
  Field<DevLim> log_pkeys{"log_pkeys", 0x3c, 3, 0};
  Field<DevLim> eqpc_bytes{"eqpc_bytes", 0x84, 15, 0};
  Field<DevLim> uar_scratch_bytes{"uar_scratch_bytes", 0x8c, 15, 0};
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

struct InitIb {
  static constexpr u32 size = 56;
  Field<InitIb> mtu_code{"mtu_code", 0x00, 15, 12};
  Field<InitIb> port_widths{"port_widths", 0x00, 11, 8};
  Field<InitIb> vl_code{"vl_code", 0x00, 7, 4};
  Field<InitIb> gids{"gids", 0x04, 15, 0};
  Field<InitIb> pkeys{"pkeys", 0x08, 15, 0};
};
inline constexpr InitIb init_ib;

}  // namespace barehca::mthca::layout
