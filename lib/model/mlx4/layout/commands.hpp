// Opcodes, and the mailboxes of bring-up and of ports. Source: the vendor's MT25408 table, but for the
// fields that are marked as Linux's.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mlx4 {

enum class Opcode : u16 {
  query_dev_cap = 0x003,
  query_fw = 0x004,
  query_adapter = 0x006,
  init_hca = 0x007,
  close_hca = 0x008,
  init_port = 0x009,
  close_port = 0x00a,
  query_hca = 0x00b,
  set_port = 0x00c,
  sw2hw_mpt = 0x00d,
  hw2sw_mpt = 0x00f,
  write_mtt = 0x011,
  map_eq = 0x012,
  sw2hw_eq = 0x013,
  hw2sw_eq = 0x014,
  sw2hw_cq = 0x016,
  hw2sw_cq = 0x017,
  query_cq = 0x018,
  rst2init_qp = 0x019,
  init2rtr_qp = 0x01a,
  rtr2rts_qp = 0x01b,
  rts2rts_qp = 0x01c,
  sqerr2rts_qp = 0x01d,
  to_err_qp = 0x01e,
  rts2sqd_qp = 0x01f,
  sqd2rts_qp = 0x020,
  to_rst_qp = 0x021,
  query_qp = 0x022,
  conf_special_qp = 0x023,
  mad_ifc = 0x024,
  read_mcg = 0x025,
  write_mcg = 0x026,
  mgid_hash = 0x027,
  modify_cq = 0x02c,
  init2init_qp = 0x02d,
  sync_tpt = 0x02f,
  diag_rprt = 0x030,
  nop = 0x031,
  mod_stat_cfg = 0x034,
  sw2hw_srq = 0x035,
  hw2sw_srq = 0x036,
  query_srq = 0x037,
  sqd2sqd_qp = 0x038,
  arm_srq = 0x040,
  query_port = 0x043,
  sense_port = 0x04d,
  set_node = 0x05a,
  run_fw = 0xff6,
  unmap_icm = 0xff9,
  map_icm = 0xffa,
  unmap_icm_aux = 0xffb,
  map_icm_aux = 0xffc,
  set_icm_size = 0xffd,
  unmap_fa = 0xffe,
  map_fa = 0xfff,
};

/// The opcode modifier of HW2SW_MPT, _EQ, _CQ and _SRQ that asks for the context back; 1 does not.
inline constexpr u32 return_context = 0;

struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw> fw_pages{"fw_pages", 0x00, 31, 16};
  Field<QueryFw> major{"major", 0x00, 15, 0};
  Field<QueryFw> subminor{"subminor", 0x04, 31, 16};
  Field<QueryFw> minor{"minor", 0x04, 15, 0};
  Field<QueryFw> interface_revision{"interface_revision", 0x08, 15, 0};
  Field<QueryFw> log_max_commands{"log_max_commands", 0x0c, 7, 0};
  Field<QueryFw, u64> clear_interrupt_offset{"clear_interrupt_offset", 0x20, 63, 0};
  Field<QueryFw> clear_interrupt_bar{"clear_interrupt_bar", 0x28, 31, 30};  // counts 64-bit BARs
  Field<QueryFw, u64> error_buffer_offset{"error_buffer_offset", 0x30, 63, 0};
  Field<QueryFw> error_buffer_words{"error_buffer_words", 0x38, 31, 0};
  Field<QueryFw> error_buffer_bar{"error_buffer_bar", 0x3c, 31, 30};
};
inline constexpr QueryFw query_fw;

struct QueryAdapter {
  static constexpr u32 size = 0x100;
  static constexpr u32 board_id_at = 0xf0;  // 16 characters, swapped within each word
  Field<QueryAdapter> inta_pin{"inta_pin", 0x10, 31, 24};
};
inline constexpr QueryAdapter query_adapter;

struct QueryDevCap {
  static constexpr u32 size = 0x100;
  Field<QueryDevCap> log_max_srq_size{"log_max_srq_size", 0x10, 31, 24};
  Field<QueryDevCap> log_max_qp_size{"log_max_qp_size", 0x10, 23, 16};
  Field<QueryDevCap> log_reserved_qps{"log_reserved_qps", 0x10, 11, 8};
  Field<QueryDevCap> log_max_qps{"log_max_qps", 0x10, 4, 0};
  Field<QueryDevCap> log_reserved_srqs{"log_reserved_srqs", 0x14, 31, 28};
  Field<QueryDevCap> log_max_srqs{"log_max_srqs", 0x14, 20, 16};
  Field<QueryDevCap> log_max_cq_size{"log_max_cq_size", 0x18, 23, 16};
  Field<QueryDevCap> log_reserved_cqs{"log_reserved_cqs", 0x18, 11, 8};
  Field<QueryDevCap> log_max_cqs{"log_max_cqs", 0x18, 4, 0};
  Field<QueryDevCap> log_max_eq_size{"log_max_eq_size", 0x1c, 31, 24};
  Field<QueryDevCap> log_max_mpts{"log_max_mpts", 0x1c, 21, 16};
  Field<QueryDevCap> log_reserved_eqs{"log_reserved_eqs", 0x1c, 11, 8};
  Field<QueryDevCap> log_max_eqs{"log_max_eqs", 0x1c, 3, 0};
  Field<QueryDevCap> log_reserved_mtts{"log_reserved_mtts", 0x20, 31, 28};
  Field<QueryDevCap> log_max_region_size{"log_max_region_size", 0x20, 22, 16};
  Field<QueryDevCap> log_reserved_mpts{"log_reserved_mpts", 0x20, 11, 8};
  Field<QueryDevCap> log_max_mtts{"log_max_mtts", 0x20, 5, 0};
  Field<QueryDevCap> log_max_requester_reads{"log_max_requester_reads", 0x28, 21, 16};
  Field<QueryDevCap> log_max_responder_reads{"log_max_responder_reads", 0x28, 5, 0};
  Field<QueryDevCap> log_max_rdmarcs{"log_max_rdmarcs", 0x2c, 5, 0};
  Field<QueryDevCap> ack_delay{"ack_delay", 0x34, 20, 16};
  Field<QueryDevCap> ports{"ports", 0x34, 3, 0};
  Field<QueryDevCap> log_max_message{"log_max_message", 0x38, 28, 24};
  Field<QueryDevCap> static_rates{"static_rates", 0x3c, 31, 16};  // a bit for each rate code
  Field<QueryDevCap, bool> wide_cqes{"wide_cqes", 0x40, 30, 30};  // Linux
  Field<QueryDevCap, bool> wide_eqes{"wide_eqes", 0x40, 29, 29};  // Linux
  Field<QueryDevCap, bool> sensing{"sensing", 0x40, 23, 23};      // Linux
  Field<QueryDevCap, bool> multicast{"multicast", 0x44, 21, 21};
  Field<QueryDevCap, bool> checks_ud_port{"checks_ud_port", 0x44, 20, 20};
  Field<QueryDevCap, bool> atomics{"atomics", 0x44, 18, 18};
  Field<QueryDevCap, bool> path_migration{"path_migration", 0x44, 17, 17};
  Field<QueryDevCap, bool> mixed_port_types{"mixed_port_types", 0x44, 12, 12};
  Field<QueryDevCap, bool> qkey_counter{"qkey_counter", 0x44, 9, 9};
  Field<QueryDevCap, bool> pkey_counter{"pkey_counter", 0x44, 8, 8};
  Field<QueryDevCap, bool> srq{"srq", 0x44, 6, 6};
  Field<QueryDevCap, bool> ud{"ud", 0x44, 2, 2};
  Field<QueryDevCap, bool> uc{"uc", 0x44, 1, 1};
  Field<QueryDevCap, bool> rc{"rc", 0x44, 0, 0};
  Field<QueryDevCap> reserved_uars{"reserved_uars", 0x48, 31, 28};
  Field<QueryDevCap> log_uar_mebibytes{"log_uar_mebibytes", 0x48, 21, 16};
  Field<QueryDevCap> log_min_page_size{"log_min_page_size", 0x48, 7, 0};
  Field<QueryDevCap, bool> blueflame{"blueflame", 0x4c, 31, 31};
  Field<QueryDevCap> log_blueflame_size{"log_blueflame_size", 0x4c, 20, 16};
  Field<QueryDevCap> log_blueflames_per_page{"log_blueflames_per_page", 0x4c, 13, 8};
  Field<QueryDevCap> log_blueflame_pages{"log_blueflame_pages", 0x4c, 5, 0};
  Field<QueryDevCap> max_send_gather{"max_send_gather", 0x50, 23, 16};
  Field<QueryDevCap> max_send_descriptor{"max_send_descriptor", 0x50, 15, 0};
  Field<QueryDevCap> max_receive_scatter{"max_receive_scatter", 0x54, 23, 16};
  Field<QueryDevCap> max_receive_descriptor{"max_receive_descriptor", 0x54, 15, 0};
  Field<QueryDevCap> log_max_qps_per_group{"log_max_qps_per_group", 0x60, 23, 16};
  Field<QueryDevCap> log_max_groups{"log_max_groups", 0x60, 7, 0};
  Field<QueryDevCap> reserved_pds{"reserved_pds", 0x64, 31, 28};
  Field<QueryDevCap> log_max_pds{"log_max_pds", 0x64, 20, 16};
  Field<QueryDevCap, bool> software_cq_init{"software_cq_init", 0x70, 23, 23};  // Linux
  Field<QueryDevCap> rdmarc_entry_size{"rdmarc_entry_size", 0x80, 31, 16};
  Field<QueryDevCap> qpc_entry_size{"qpc_entry_size", 0x80, 15, 0};
  Field<QueryDevCap> auxc_entry_size{"auxc_entry_size", 0x84, 31, 16};
  Field<QueryDevCap> altc_entry_size{"altc_entry_size", 0x84, 15, 0};
  Field<QueryDevCap> eqc_entry_size{"eqc_entry_size", 0x88, 31, 16};
  Field<QueryDevCap> cqc_entry_size{"cqc_entry_size", 0x88, 15, 0};
  Field<QueryDevCap> srqc_entry_size{"srqc_entry_size", 0x8c, 31, 16};
  Field<QueryDevCap> cmpt_entry_size{"cmpt_entry_size", 0x8c, 15, 0};
  Field<QueryDevCap> mtt_entry_size{"mtt_entry_size", 0x90, 31, 16};
  Field<QueryDevCap> mpt_entry_size{"mpt_entry_size", 0x90, 15, 0};
  Field<QueryDevCap, u64> max_icm_size{"max_icm_size", 0xa0, 63, 0};
};
inline constexpr QueryDevCap dev_cap;

/// The part of the card's static configuration that Linux sets or reads.
struct StaticConfig {
  static constexpr u32 size = 0x100;
  Field<StaticConfig, bool> set_page_size{"set_page_size", 0x00, 8, 8};
  Field<StaticConfig> log_page_size{"log_page_size", 0x00, 7, 0};  // in 4 KiB pages
  Field<StaticConfig> port_guid_high{"port_guid_high", 0x14, 31, 0};
  Field<StaticConfig> port_guid_low{"port_guid_low", 0x1c, 31, 0};
};
inline constexpr StaticConfig static_config;

/// A base that shares its word with a size is in units of 32 bytes.
struct InitHca {
  static constexpr u32 size = 0x200;
  static constexpr u32 known_version = 2;
  Field<InitHca> version{"version", 0x00, 31, 24};
  Field<InitHca> core_clock{"core_clock", 0x0c, 31, 16};  // in MHz; only QUERY_HCA gives it
  Field<InitHca> cache_line{"cache_line", 0x0c, 15, 12};  // Linux
  Field<InitHca, bool> big_endian_host{"big_endian_host", 0x14, 1, 1};
  Field<InitHca, bool> check_ud_port{"check_ud_port", 0x14, 0, 0};
  Field<InitHca, u64> qpc_base{"qpc_base", 0x30, 63, 5};
  Field<InitHca> log_qps{"log_qps", 0x34, 4, 0};
  Field<InitHca, u64> srqc_base{"srqc_base", 0x48, 63, 5};
  Field<InitHca> log_srqs{"log_srqs", 0x4c, 4, 0};
  Field<InitHca, u64> cqc_base{"cqc_base", 0x50, 63, 5};
  Field<InitHca> log_cqs{"log_cqs", 0x54, 4, 0};
  Field<InitHca, bool> wide_cqes{"wide_cqes", 0x58, 30, 30};  // Linux
  Field<InitHca, bool> wide_eqes{"wide_eqes", 0x58, 29, 29};  // Linux
  Field<InitHca, u64> altc_base{"altc_base", 0x60, 63, 0};
  Field<InitHca, u64> auxc_base{"auxc_base", 0x70, 63, 0};
  Field<InitHca, u64> eqc_base{"eqc_base", 0x80, 63, 5};
  Field<InitHca> log_eqs{"log_eqs", 0x84, 4, 0};
  Field<InitHca, u64> rdmarc_base{"rdmarc_base", 0x90, 63, 5};
  Field<InitHca> log_rdmarcs_per_qp{"log_rdmarcs_per_qp", 0x94, 2, 0};
  Field<InitHca, u64> mgm_base{"mgm_base", 0xc0, 63, 0};
  Field<InitHca> log_mgm_entry_size{"log_mgm_entry_size", 0xd0, 4, 0};
  Field<InitHca> log_mgm_buckets{"log_mgm_buckets", 0xd4, 4, 0};
  Field<InitHca> log_mgms{"log_mgms", 0xd8, 4, 0};
  Field<InitHca, u64> mpt_base{"mpt_base", 0xf0, 63, 0};
  Field<InitHca> log_mpts{"log_mpts", 0xf8, 5, 0};
  Field<InitHca, u64> mtt_base{"mtt_base", 0x100, 63, 0};
  Field<InitHca, u64> cmpt_base{"cmpt_base", 0x108, 63, 0};
  Field<InitHca> log_uars{"log_uars", 0x128, 11, 8};
  Field<InitHca> log_uar_page_size{"log_uar_page_size", 0x128, 7, 0};  // in 4 KiB pages
};
inline constexpr InitHca init_hca;

/// The two port mailboxes are from iPXE's additions to the vendor's table.
struct QueryPort {
  static constexpr u32 size = 0x40;
  Field<QueryPort, bool> link_up{"link_up", 0x00, 31, 31};
  Field<QueryPort, bool> suggests_ethernet{"suggests_ethernet", 0x00, 27, 27};  // Linux
  Field<QueryPort, bool> ethernet{"ethernet", 0x00, 25, 25};
  Field<QueryPort, bool> infiniband{"infiniband", 0x00, 24, 24};
  Field<QueryPort> max_mtu{"max_mtu", 0x00, 19, 16};
  Field<QueryPort> ethernet_mtu{"ethernet_mtu", 0x00, 15, 0};
  Field<QueryPort> link_speeds{"link_speeds", 0x04, 27, 24};
  Field<QueryPort> link_widths{"link_widths", 0x04, 11, 8};
  Field<QueryPort> log_max_gids{"log_max_gids", 0x04, 7, 4};
  Field<QueryPort> log_max_pkeys{"log_max_pkeys", 0x04, 3, 0};
  Field<QueryPort> log_max_vlans{"log_max_vlans", 0x08, 15, 12};
  Field<QueryPort> log_max_macs{"log_max_macs", 0x08, 11, 8};
  Field<QueryPort> max_vls{"max_vls", 0x08, 3, 0};
  Field<QueryPort, u64> mac{"mac", 0x10, 47, 0};
};
inline constexpr QueryPort query_port;

/// SET_PORT for an InfiniBand port.
struct SetPort {
  static constexpr u32 size = 0x74;
  Field<SetPort, bool> set_speeds{"set_speeds", 0x00, 28, 28};
  Field<SetPort, bool> set_widths{"set_widths", 0x00, 27, 27};
  Field<SetPort, bool> set_mtu{"set_mtu", 0x00, 22, 22};
  Field<SetPort, bool> set_vls{"set_vls", 0x00, 21, 21};
  Field<SetPort, bool> set_pkeys{"set_pkeys", 0x00, 20, 20};
  Field<SetPort, bool> set_gids{"set_gids", 0x00, 19, 19};
  Field<SetPort, bool> set_system_image_guid{"set_system_image_guid", 0x00, 18, 18};
  Field<SetPort, bool> set_node_guid{"set_node_guid", 0x00, 17, 17};
  Field<SetPort, bool> set_port_guid{"set_port_guid", 0x00, 16, 16};
  Field<SetPort> mtu{"mtu", 0x00, 15, 12};
  Field<SetPort> vls{"vls", 0x00, 7, 4};  // a count, not InfiniBand's code
  Field<SetPort, bool> reset_capability_mask{"reset_capability_mask", 0x00, 1, 1};
  Field<SetPort, bool> reset_qkey_violations{"reset_qkey_violations", 0x00, 0, 0};
  Field<SetPort> capability_mask{"capability_mask", 0x04, 31, 0};
  Field<SetPort, u64> system_image_guid{"system_image_guid", 0x08, 63, 0};
  Field<SetPort, u64> port_guid{"port_guid", 0x10, 63, 0};
  Field<SetPort, u64> node_guid{"node_guid", 0x18, 63, 0};
  Field<SetPort> pkeys{"pkeys", 0x28, 31, 16};
  Field<SetPort> gids{"gids", 0x28, 15, 0};
  Field<SetPort> speeds{"speeds", 0x70, 7, 4};
  Field<SetPort> widths{"widths", 0x70, 3, 0};
};
inline constexpr SetPort set_port;

struct WriteMttHeader {
  static constexpr u32 size = 0x10;
  Field<WriteMttHeader, u64> first_entry_offset{"first_entry_offset", 0x00, 63, 0};
};
inline constexpr WriteMttHeader write_mtt_header;

}  // namespace barehca::model::mlx4
