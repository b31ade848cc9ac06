// Mailboxes of the commands that start the card and its ports. Source: Linux's mlx4 driver.
#pragma once

#include "drivers/common/firmware/opcodes.hpp"
#include "lib/base/field.hpp"
#include "lib/pci/function.hpp"

namespace barehca::mlx4::layout {

namespace op {
using namespace common::op;
inline constexpr common::Opcode query_dev_cap{query_dev_lim.code, "QUERY_DEV_CAP"};
inline constexpr common::Opcode init_port{init_ib.code, "INIT_PORT"};
inline constexpr common::Opcode set_port{set_ib.code, "SET_PORT"};
inline constexpr common::Opcode modify_cq{resize_cq.code, "MODIFY_CQ"};
inline constexpr common::Opcode mod_stat_cfg{0x034, "MOD_STAT_CFG"};
inline constexpr common::Opcode query_port{0x043, "QUERY_PORT"};
inline constexpr common::Opcode query_func{0x056, "QUERY_FUNC"};
}  // namespace op

/// Reading either takes it, if the answer is 0.
inline constexpr pci::Register ownership_semaphore{0, 0x8069c};
inline constexpr pci::Register flash_semaphore{0, 0xf03fc};

/// The rest of QUERY_FW.
struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw> interface_revision{"interface_revision", 0x08, 15, 0};
  Field<QueryFw> error_buffer_bar_pair{"error_buffer_bar_pair", 0x3c, 31, 30};
};
inline constexpr QueryFw query_fw;

struct ModStatCfg {
  static constexpr u32 size = 0x100;
  Field<ModStatCfg, bool> set_page_size{"set_page_size", 0x00, 8, 8};
  Field<ModStatCfg> log_page_4k{"log_page_4k", 0x00, 7, 0};
};
inline constexpr ModStatCfg mod_stat_cfg;

/// The rest of QUERY_DEV_CAP.
struct DevCap {
  static constexpr u32 size = 0x100;
  Field<DevCap> log_eqs{"log_eqs", 0x1c, 3, 0};
  Field<DevCap> system_eqs{"system_eqs", 0x24, 11, 0};  ///< If not 0, QUERY_FUNC says which EQs are ours.
  Field<DevCap> log_message_bytes{"log_message_bytes", 0x38, 28, 24};
  Field<DevCap, bool> wide_cqes{"wide_cqes", 0x40, 30, 30};
  Field<DevCap, bool> multicast_steering{"multicast_steering", 0x40, 10, 10};
  Field<DevCap, bool> unicast_steering{"unicast_steering", 0x40, 9, 9};
  Field<DevCap> rdmarc_bytes{"rdmarc_bytes", 0x80, 31, 16};
  Field<DevCap> auxc_bytes{"auxc_bytes", 0x84, 31, 16};
  Field<DevCap> altc_bytes{"altc_bytes", 0x84, 15, 0};
  Field<DevCap> cmpt_bytes{"cmpt_bytes", 0x8c, 15, 0};
  Field<DevCap> mtt_bytes{"mtt_bytes", 0x90, 31, 16};
};
inline constexpr DevCap dev_cap;

struct QueryPort {
  static constexpr u32 size = 0x100;
  Field<QueryPort, bool> infiniband{"infiniband", 0x00, 24, 24};
  Field<QueryPort, bool> prefers_ethernet{"prefers_ethernet", 0x00, 27, 27};
  Field<QueryPort> mtu_code{"mtu_code", 0x00, 19, 16};
  Field<QueryPort> log_gids{"log_gids", 0x04, 7, 4};
  Field<QueryPort> log_pkeys{"log_pkeys", 0x04, 3, 0};
};
inline constexpr QueryPort query_port;

struct QueryFunc {
  static constexpr u32 size = 0x100;
  Field<QueryFunc> reserved_eqs{"reserved_eqs", 0x04, 31, 16};
  Field<QueryFunc> eqs{"eqs", 0x04, 15, 0};
};
inline constexpr QueryFunc query_func;

/// A base that shares its low bits with a count is given without them.
struct InitHca {
  static constexpr u32 size = 0x200;
  static constexpr u32 shared_base_shift = 5;
  static constexpr u32 eqs_by_system = 0x1f;  ///< For log_eqs.
  Field<InitHca> version{"version", 0x00, 31, 24};
  Field<InitHca> log_cache_line_16{"log_cache_line_16", 0x0c, 15, 13};
  Field<InitHca, bool> cache_line_given{"cache_line_given", 0x0c, 12, 12};
  Field<InitHca, bool> check_ud_port{"check_ud_port", 0x14, 0, 0};
  Field<InitHca, u64> qpc_base{"qpc_base", 0x30, 63, shared_base_shift};
  Field<InitHca> log_qps{"log_qps", 0x34, 4, 0};
  Field<InitHca, u64> srqc_base{"srqc_base", 0x48, 63, shared_base_shift};
  Field<InitHca> log_srqs{"log_srqs", 0x4c, 4, 0};
  Field<InitHca, u64> cqc_base{"cqc_base", 0x50, 63, shared_base_shift};
  Field<InitHca> log_cqs{"log_cqs", 0x54, 4, 0};
  Field<InitHca, bool> wide_cqes{"wide_cqes", 0x58, 30, 30};
  Field<InitHca, u64> altc_base{"altc_base", 0x60, 63, 0};
  Field<InitHca, u64> auxc_base{"auxc_base", 0x70, 63, 0};
  Field<InitHca, u64> eqc_base{"eqc_base", 0x80, 63, shared_base_shift};
  Field<InitHca> log_eqs{"log_eqs", 0x84, 4, 0};
  Field<InitHca> system_eqs{"system_eqs", 0x88, 11, 0};
  Field<InitHca, u64> rdmarc_base{"rdmarc_base", 0x90, 63, shared_base_shift};
  Field<InitHca> log_reads_per_qp{"log_reads_per_qp", 0x94, 2, 0};
  Field<InitHca, u64> multicast_base{"multicast_base", 0xc0, 63, 0};
  Field<InitHca> log_multicast_entry_bytes{"log_multicast_entry_bytes", 0xd0, 4, 0};
  Field<InitHca> log_multicast_buckets{"log_multicast_buckets", 0xd4, 4, 0};
  Field<InitHca, bool> unicast_steering{"unicast_steering", 0xd8, 27, 27};
  Field<InitHca> log_multicast_entries{"log_multicast_entries", 0xd8, 4, 0};
  Field<InitHca, u64> mpt_base{"mpt_base", 0xf0, 63, 0};
  Field<InitHca> log_mpts{"log_mpts", 0xf8, 5, 0};
  Field<InitHca, u64> mtt_base{"mtt_base", 0x100, 63, 0};
  Field<InitHca, u64> cmpt_base{"cmpt_base", 0x108, 63, 0};
  Field<InitHca> log_uars{"log_uars", 0x128, 12, 8};
};
inline constexpr InitHca init_hca;

/// With opcode modifier 0, it also makes the port an InfiniBand one.
struct SetPort {
  static constexpr u32 size = 0x100;
  Field<SetPort, bool> set_mtu{"set_mtu", 0x00, 22, 22};
  Field<SetPort, bool> set_vls{"set_vls", 0x00, 21, 21};
  Field<SetPort> mtu_code{"mtu_code", 0x00, 15, 12};
  Field<SetPort> vls{"vls", 0x00, 7, 4};
  Field<SetPort> capability_mask{"capability_mask", 0x04, 31, 0};
};
inline constexpr SetPort set_port;

}  // namespace barehca::mlx4::layout
