// Command opcodes and the mailboxes of the commands that concern the whole card or a port.
// Source: the vendor's MT25218 table, except where a comment names Linux.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mthca {

enum class Opcode : u16 {
  sys_en = 0x001,
  sys_dis = 0x002,
  query_dev_lim = 0x003,
  query_fw = 0x004,
  query_ddr = 0x005,
  query_adapter = 0x006,
  init_hca = 0x007,
  close_hca = 0x008,
  init_ib = 0x009,
  close_ib = 0x00a,
  set_ib = 0x00c,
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
  read_mgm = 0x025,
  write_mgm = 0x026,
  mgid_hash = 0x027,
  resize_cq = 0x02c,
  init2init_qp = 0x02d,
  sync_tpt = 0x02f,
  nop = 0x031,
  sw2hw_srq = 0x035,
  hw2sw_srq = 0x036,
  query_srq = 0x037,
  sqd2sqd_qp = 0x038,
  arm_srq = 0x040,
  run_fw = 0xff6,
  disable_lam = 0xff7,
  enable_lam = 0xff8,
  unmap_icm = 0xff9,
  map_icm = 0xffa,
  unmap_icm_aux = 0xffb,
  map_icm_aux = 0xffc,
  set_icm_size = 0xffd,
  unmap_fa = 0xffe,
  map_fa = 0xfff,
};

struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw> fw_pages{"fw_pages", 0x00, 31, 16};
  Field<QueryFw> major{"major", 0x00, 15, 0};
  Field<QueryFw> subminor{"subminor", 0x04, 31, 16};
  Field<QueryFw> minor{"minor", 0x04, 15, 0};
  Field<QueryFw> interface_revision{"interface_revision", 0x08, 15, 0};
  Field<QueryFw> log_max_commands{"log_max_commands", 0x0c, 7, 0};
  Field<QueryFw, bool> command_doorbells{"command_doorbells", 0x10, 0, 0};
  Field<QueryFw, u64> clear_interrupt_address{"clear_interrupt_address", 0x20, 63, 0};
  Field<QueryFw, u64> error_buffer_address{"error_buffer_address", 0x30, 63, 0};
  Field<QueryFw> error_buffer_words{"error_buffer_words", 0x38, 31, 0};
  Field<QueryFw, u64> eq_arm_address{"eq_arm_address", 0x40, 63, 0};
  Field<QueryFw, u64> eq_set_ci_address{"eq_set_ci_address", 0x48, 63, 0};
};
inline constexpr QueryFw query_fw;

struct QueryDevLim {
  static constexpr u32 size = 0x100;
  Field<QueryDevLim> log_max_srq_size{"log_max_srq_size", 0x10, 31, 24};
  Field<QueryDevLim> log_max_qp_size{"log_max_qp_size", 0x10, 23, 16};
  Field<QueryDevLim> log_reserved_qps{"log_reserved_qps", 0x10, 11, 8};
  Field<QueryDevLim> log_max_qps{"log_max_qps", 0x10, 4, 0};
  Field<QueryDevLim> log_reserved_srqs{"log_reserved_srqs", 0x14, 31, 28};
  Field<QueryDevLim> log_max_srqs{"log_max_srqs", 0x14, 20, 16};
  Field<QueryDevLim> log_reserved_eecs{"log_reserved_eecs", 0x14, 11, 8};
  Field<QueryDevLim> log_max_eecs{"log_max_eecs", 0x14, 4, 0};
  Field<QueryDevLim> log_max_cq_size{"log_max_cq_size", 0x18, 23, 16};
  Field<QueryDevLim> log_reserved_cqs{"log_reserved_cqs", 0x18, 11, 8};
  Field<QueryDevLim> log_max_cqs{"log_max_cqs", 0x18, 4, 0};
  Field<QueryDevLim> log_max_eq_size{"log_max_eq_size", 0x1c, 31, 24};
  Field<QueryDevLim> log_max_mpts{"log_max_mpts", 0x1c, 21, 16};
  Field<QueryDevLim> reserved_eqs{"reserved_eqs", 0x1c, 11,
                                  8};  // a count in the vendor's table, an exponent to Linux
  Field<QueryDevLim> log_max_eqs{"log_max_eqs", 0x1c, 2, 0};
  Field<QueryDevLim> log_reserved_mtts{"log_reserved_mtts", 0x20, 31, 28};
  Field<QueryDevLim> log_max_region_size{"log_max_region_size", 0x20, 23, 16};
  Field<QueryDevLim> log_reserved_mpts{"log_reserved_mpts", 0x20, 11, 8};
  Field<QueryDevLim> log_max_mtts{"log_max_mtts", 0x20, 5, 0};
  Field<QueryDevLim> log_max_requester_reads{"log_max_requester_reads", 0x28, 21, 16};
  Field<QueryDevLim> log_max_responder_reads{"log_max_responder_reads", 0x28, 5, 0};
  Field<QueryDevLim> log_max_rdbs{"log_max_rdbs", 0x2c, 5, 0};
  Field<QueryDevLim, bool> resize_srq{"resize_srq", 0x30, 0, 0};
  Field<QueryDevLim> ack_delay{"ack_delay", 0x34, 20, 16};
  Field<QueryDevLim> max_mtu{"max_mtu", 0x34, 15, 12};
  Field<QueryDevLim> max_port_width{"max_port_width", 0x34, 11, 8};
  Field<QueryDevLim> max_vls{"max_vls", 0x34, 7, 4};
  Field<QueryDevLim> ports{"ports", 0x34, 3, 0};
  Field<QueryDevLim> log_max_gids{"log_max_gids", 0x38, 3, 0};
  Field<QueryDevLim> static_rates{"static_rates", 0x3c, 31, 16};
  Field<QueryDevLim> log_max_pkeys{"log_max_pkeys", 0x3c, 3, 0};
  Field<QueryDevLim> flags{"flags", 0x44, 31, 0};
  Field<QueryDevLim> reserved_uars{"reserved_uars", 0x48, 31, 28};
  Field<QueryDevLim> log_uar_mebibytes{"log_uar_mebibytes", 0x48, 21, 16};
  Field<QueryDevLim> log_min_page_size{"log_min_page_size", 0x48, 7, 0};
  Field<QueryDevLim> max_send_gather{"max_send_gather", 0x50, 23, 16};
  Field<QueryDevLim> max_send_descriptor{"max_send_descriptor", 0x50, 15, 0};
  Field<QueryDevLim> max_receive_scatter{"max_receive_scatter", 0x54, 23, 16};
  Field<QueryDevLim> max_receive_descriptor{"max_receive_descriptor", 0x54, 15, 0};
  Field<QueryDevLim> log_max_qps_per_group{"log_max_qps_per_group", 0x60, 23, 16};
  Field<QueryDevLim> reserved_groups{"reserved_groups", 0x60, 11, 8};
  Field<QueryDevLim> log_max_groups{"log_max_groups", 0x60, 7, 0};
  Field<QueryDevLim> reserved_pds{"reserved_pds", 0x64, 31, 28};
  Field<QueryDevLim> log_max_pds{"log_max_pds", 0x64, 21, 16};
  Field<QueryDevLim> eec_entry_size{"eec_entry_size", 0x80, 31, 16};
  Field<QueryDevLim> qpc_entry_size{"qpc_entry_size", 0x80, 15, 0};
  Field<QueryDevLim> eeec_entry_size{"eeec_entry_size", 0x84, 31, 16};
  Field<QueryDevLim> eqpc_entry_size{"eqpc_entry_size", 0x84, 15, 0};
  Field<QueryDevLim> eqc_entry_size{"eqc_entry_size", 0x88, 31, 16};
  Field<QueryDevLim> cqc_entry_size{"cqc_entry_size", 0x88, 15, 0};
  Field<QueryDevLim> srqc_entry_size{"srqc_entry_size", 0x8c, 31, 16};
  Field<QueryDevLim> uar_scratch_entry_size{"uar_scratch_entry_size", 0x8c, 15, 0};
  Field<QueryDevLim> mtt_entry_size{"mtt_entry_size", 0x90, 31, 16};
  Field<QueryDevLim> mpt_entry_size{"mpt_entry_size", 0x90, 15, 0};
  Field<QueryDevLim> memory_extensions{"memory_extensions", 0x94, 5, 0};
  Field<QueryDevLim, bool> needs_attached_memory{"needs_attached_memory", 0x9c, 0, 0};
  Field<QueryDevLim, u64> max_icm_size{"max_icm_size", 0xa0, 63, 0};
};
inline constexpr QueryDevLim dev_lim;

struct QueryAdapter {
  static constexpr u32 size = 0x100;
  static constexpr u32 board_id_at = 0xf0;  // 16 characters, each word reversed (Linux)
  Field<QueryAdapter> inta_pin{"inta_pin", 0x10, 31, 24};
};
inline constexpr QueryAdapter query_adapter;

/// A base that shares its word with a count is declared in units of its alignment.
struct InitHca {
  static constexpr u32 size = 0x200;
  Field<InitHca, bool> key_optimisation{"key_optimisation", 0x0c, 0, 0};  // Linux; not in the vendor's table
  Field<InitHca, bool> checksum_offload{"checksum_offload", 0x14, 3, 3};
  Field<InitHca, bool> big_endian_host{"big_endian_host", 0x14, 1, 1};
  Field<InitHca, bool> check_ud_port{"check_ud_port", 0x14, 0, 0};
  Field<InitHca, u64> qpc_base_128{"qpc_base_128", 0x30, 63, 7};
  Field<InitHca> log_qps{"log_qps", 0x34, 4, 0};
  Field<InitHca, u64> eec_base_128{"eec_base_128", 0x40, 63, 7};
  Field<InitHca> log_eecs{"log_eecs", 0x44, 4, 0};
  Field<InitHca, u64> srqc_base_32{"srqc_base_32", 0x48, 63, 5};
  Field<InitHca> log_srqs{"log_srqs", 0x4c, 4, 0};
  Field<InitHca, u64> cqc_base_64{"cqc_base_64", 0x50, 63, 6};
  Field<InitHca> log_cqs{"log_cqs", 0x54, 4, 0};
  Field<InitHca, u64> eqpc_base{"eqpc_base", 0x60, 63, 0};
  Field<InitHca, u64> eeec_base{"eeec_base", 0x70, 63, 0};
  Field<InitHca, u64> eqc_base_64{"eqc_base_64", 0x80, 63, 6};
  Field<InitHca> log_eqs{"log_eqs", 0x84, 3, 0};
  Field<InitHca, u64> rdb_base{"rdb_base", 0x90, 63, 0};
  Field<InitHca, u64> mgm_base{"mgm_base", 0xc0, 63, 0};
  Field<InitHca> log_mgm_entry_size{"log_mgm_entry_size", 0xd0, 15, 0};
  Field<InitHca> mgm_buckets{"mgm_buckets", 0xd4, 16, 0};
  Field<InitHca> mgm_hash_function{"mgm_hash_function", 0xd8, 26, 24};
  Field<InitHca> log_mgms{"log_mgms", 0xd8, 4, 0};
  Field<InitHca, u64> mpt_base{"mpt_base", 0xf0, 63, 0};
  Field<InitHca> log_mpts{"log_mpts", 0xf8, 5, 0};
  Field<InitHca, u64> mtt_base{"mtt_base", 0x100, 63, 0};
  Field<InitHca> log_uarc_pages{"log_uarc_pages", 0x128, 21, 16};
  Field<InitHca> log_uars{"log_uars", 0x128, 11, 8};
  Field<InitHca> log_uar_page_size{"log_uar_page_size", 0x128, 7, 0};
  Field<InitHca, u64> uar_scratch_base{"uar_scratch_base", 0x130, 63, 0};
  Field<InitHca, u64> uarc_base{"uarc_base", 0x138, 63, 0};
};
inline constexpr InitHca init_hca;

/// Linux clears only this much of the mailbox.
struct InitIb {
  static constexpr u32 size = 0x38;
  Field<InitIb, bool> set_system_image_guid{"set_system_image_guid", 0x00, 18, 18};
  Field<InitIb, bool> set_node_guid{"set_node_guid", 0x00, 17, 17};
  Field<InitIb, bool> set_port_guid{"set_port_guid", 0x00, 16, 16};
  Field<InitIb> mtu_cap{"mtu_cap", 0x00, 15, 12};
  Field<InitIb> port_width_cap{"port_width_cap", 0x00, 11, 8};
  Field<InitIb> vl_cap{"vl_cap", 0x00, 7, 4};
  Field<InitIb> max_gids{"max_gids", 0x04, 15, 0};
  Field<InitIb> max_pkeys{"max_pkeys", 0x08, 15, 0};
  Field<InitIb, u64> port_guid{"port_guid", 0x10, 63, 0};
  Field<InitIb, u64> node_guid{"node_guid", 0x18, 63, 0};
  Field<InitIb, u64> system_image_guid{"system_image_guid", 0x20, 63, 0};
};
inline constexpr InitIb init_ib;

struct SetIb {
  static constexpr u32 size = 0x40;
  Field<SetIb, bool> set_system_image_guid{"set_system_image_guid", 0x00, 18, 18};
  Field<SetIb, bool> reset_qkey_violations{"reset_qkey_violations", 0x00, 0, 0};
  Field<SetIb> capability_mask{"capability_mask", 0x04, 31, 0};
  Field<SetIb, u64> system_image_guid{"system_image_guid", 0x08, 63, 0};
};
inline constexpr SetIb set_ib;

/// Follows the MAD in MAD_IFC's mailbox. As Linux writes it: the vendor's table is 4 bytes off.
struct MadIfcInfo {
  static constexpr u32 size = 0x100;
  static constexpr u32 mailbox_offset = 0x100;
  static constexpr u32 grh_at = 0x40;
  Field<MadIfcInfo> local_qpn{"local_qpn", 0x00, 23, 0};
  Field<MadIfcInfo> remote_qpn{"remote_qpn", 0x08, 23, 0};
  Field<MadIfcInfo> sl{"sl", 0x0c, 31, 28};
  Field<MadIfcInfo, bool> has_grh{"has_grh", 0x0c, 23, 23};
  Field<MadIfcInfo> path_bits{"path_bits", 0x0c, 22, 16};
  Field<MadIfcInfo> remote_lid{"remote_lid", 0x0c, 15, 0};
  Field<MadIfcInfo> pkey_index{"pkey_index", 0x10, 15, 0};
};
inline constexpr MadIfcInfo mad_ifc_info;

struct WriteMttHeader {
  static constexpr u32 size = 0x10;
  Field<WriteMttHeader, u64> first_entry_address{"first_entry_address", 0x00, 63, 0};
};
inline constexpr WriteMttHeader write_mtt_header;

}  // namespace barehca::model::mthca
