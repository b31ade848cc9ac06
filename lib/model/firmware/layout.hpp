// The blocks that InfiniHost and ConnectX firmware lay out alike. Source: the vendor's MT25218 table.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model {

enum class Status : u8 {
  ok = 0x00,
  internal_error = 0x01,
  bad_opcode = 0x02,
  bad_parameter = 0x03,
  bad_system_state = 0x04,
  bad_resource = 0x05,
  resource_busy = 0x06,
  exceeds_limit = 0x08,
  bad_resource_state = 0x09,
  bad_index = 0x0a,
  bad_qp_state = 0x10,
  no_attached_memory = 0x22,
  bad_packet = 0x30,
  bad_size = 0x40,
};

inline constexpr u64 page_bytes = 4096;
inline constexpr u32 page_shift = 12;
inline constexpr u32 mailbox_bytes = 4096;

struct Hcr {
  static constexpr u32 size = 0x1c;
  Field<Hcr, u64> input{"input", 0x00, 63, 0};
  Field<Hcr> input_modifier{"input_modifier", 0x08, 31, 0};
  Field<Hcr, u64> output{"output", 0x0c, 63, 0};
  Field<Hcr> token{"token", 0x14, 31, 16};
  Field<Hcr, Status> status{"status", 0x18, 31, 24};
  Field<Hcr, bool> go{"go", 0x18, 23, 23};
  Field<Hcr, bool> event{"event", 0x18, 22, 22};
  Field<Hcr, bool> toggle{"toggle", 0x18, 21, 21};  // ConnectX only
  Field<Hcr> opcode_modifier{"opcode_modifier", 0x18, 15, 12};
  Field<Hcr> opcode{"opcode", 0x18, 11, 0};
};
inline constexpr Hcr hcr;

/// One entry of the mailbox of MAP_FA, MAP_ICM_AUX and MAP_ICM.
struct PageListEntry {
  static constexpr u32 size = 0x10;
  Field<PageListEntry, u64> icm_address{"icm_address", 0x00, 63, 0};
  Field<PageListEntry, u64> bus_page{"bus_page", 0x08, 63, 12};
  Field<PageListEntry> log_pages{"log_pages", 0x0c, 5, 0};
};
inline constexpr PageListEntry page_list_entry;

struct MttEntry {
  static constexpr u32 size = 8;
  Field<MttEntry, u64> bus_page{"bus_page", 0x00, 63, 12};
  Field<MttEntry, bool> present{"present", 0x04, 0, 0};
};
inline constexpr MttEntry mtt_entry;

/// The start of a multicast table entry; members fill the rest.
struct MgmHeader {
  static constexpr u32 size = 0x20;
  static constexpr u32 gid_at = 0x10;
  Field<MgmHeader> next_index{"next_index", 0x00, 31, 6};
  Field<MgmHeader> member_count{"member_count", 0x04, 31, 0};  // ConnectX only; 0 above it for InfiniBand
};
inline constexpr MgmHeader mgm_header;

struct MgmMember {
  static constexpr u32 size = 4;
  Field<MgmMember, bool> valid{"valid", 0x00, 31, 31};
  Field<MgmMember> qpn{"qpn", 0x00, 23, 0};
};
inline constexpr MgmMember mgm_member;

}  // namespace barehca::model
