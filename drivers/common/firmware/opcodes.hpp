// The firmware commands and statuses that InfiniHost and ConnectX have in common.
#pragma once

#include "lib/base/bytes.hpp"

namespace barehca::common {

struct Opcode {
  u16 code;
  const char* name;
};

namespace op {
inline constexpr Opcode query_dev_lim{0x003, "QUERY_DEV_LIM"};
inline constexpr Opcode query_fw{0x004, "QUERY_FW"};
inline constexpr Opcode query_adapter{0x006, "QUERY_ADAPTER"};
inline constexpr Opcode init_hca{0x007, "INIT_HCA"};
inline constexpr Opcode close_hca{0x008, "CLOSE_HCA"};
inline constexpr Opcode init_ib{0x009, "INIT_IB"};
inline constexpr Opcode close_ib{0x00a, "CLOSE_IB"};
inline constexpr Opcode set_ib{0x00c, "SET_IB"};
inline constexpr Opcode sw2hw_mpt{0x00d, "SW2HW_MPT"};
inline constexpr Opcode hw2sw_mpt{0x00f, "HW2SW_MPT"};
inline constexpr Opcode write_mtt{0x011, "WRITE_MTT"};
inline constexpr Opcode map_eq{0x012, "MAP_EQ"};
inline constexpr Opcode sw2hw_eq{0x013, "SW2HW_EQ"};
inline constexpr Opcode hw2sw_eq{0x014, "HW2SW_EQ"};
inline constexpr Opcode sw2hw_cq{0x016, "SW2HW_CQ"};
inline constexpr Opcode hw2sw_cq{0x017, "HW2SW_CQ"};
inline constexpr Opcode rst2init_qp{0x019, "RST2INIT_QP"};
inline constexpr Opcode init2rtr_qp{0x01a, "INIT2RTR_QP"};
inline constexpr Opcode rtr2rts_qp{0x01b, "RTR2RTS_QP"};
inline constexpr Opcode rts2rts_qp{0x01c, "RTS2RTS_QP"};
inline constexpr Opcode sqerr2rts_qp{0x01d, "SQERR2RTS_QP"};
inline constexpr Opcode to_err_qp{0x01e, "2ERR_QP"};
inline constexpr Opcode rts2sqd_qp{0x01f, "RTS2SQD_QP"};
inline constexpr Opcode sqd2rts_qp{0x020, "SQD2RTS_QP"};
inline constexpr Opcode to_rst_qp{0x021, "2RST_QP"};
inline constexpr Opcode query_qp{0x022, "QUERY_QP"};
inline constexpr Opcode conf_special_qp{0x023, "CONF_SPECIAL_QP"};
inline constexpr Opcode mad_ifc{0x024, "MAD_IFC"};
inline constexpr Opcode write_mgm{0x026, "WRITE_MGM"};
inline constexpr Opcode mgid_hash{0x027, "MGID_HASH"};
inline constexpr Opcode resize_cq{0x02c, "RESIZE_CQ"};
inline constexpr Opcode init2init_qp{0x02d, "INIT2INIT_QP"};
inline constexpr Opcode sw2hw_srq{0x035, "SW2HW_SRQ"};
inline constexpr Opcode hw2sw_srq{0x036, "HW2SW_SRQ"};
inline constexpr Opcode query_srq{0x037, "QUERY_SRQ"};
inline constexpr Opcode sqd2sqd_qp{0x038, "SQD2SQD_QP"};
inline constexpr Opcode arm_srq{0x040, "ARM_SRQ"};
inline constexpr Opcode run_fw{0xff6, "RUN_FW"};
inline constexpr Opcode unmap_icm{0xff9, "UNMAP_ICM"};
inline constexpr Opcode map_icm{0xffa, "MAP_ICM"};
inline constexpr Opcode unmap_icm_aux{0xffb, "UNMAP_ICM_AUX"};
inline constexpr Opcode map_icm_aux{0xffc, "MAP_ICM_AUX"};
inline constexpr Opcode set_icm_size{0xffd, "SET_ICM_SIZE"};
inline constexpr Opcode unmap_fa{0xffe, "UNMAP_FA"};
inline constexpr Opcode map_fa{0xfff, "MAP_FA"};
}  // namespace op

/// Opcode modifiers: HW2SW_MPT need not return the entry, and 2RST_QP neither, from any state.
inline constexpr u8 without_output = 1;
inline constexpr u8 from_any_state_without_output = 3;

enum class FwStatus : u8 {
  ok = 0x00,
  internal_error = 0x01,
  bad_opcode = 0x02,
  bad_parameter = 0x03,
  bad_system_state = 0x04,
  bad_resource = 0x05,
  resource_busy = 0x06,
  memory_error = 0x07,
  over_limit = 0x08,
  bad_resource_state = 0x09,
  bad_index = 0x0a,
  bad_flash = 0x0b,
  bad_qp_state = 0x10,
  no_attached_memory = 0x22,
  bad_packet = 0x30,
  too_many_entries = 0x40,
};

}  // namespace barehca::common
