// The segments of a work queue entry. Source: the vendor's MT25218 table.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mthca {

inline constexpr u32 wqe_unit = 16;
inline constexpr u32 wqe_alignment = 64;

/// Ends a receive WQE's scatter list early (Linux).
inline constexpr u32 end_of_list_key = 0x100;

enum class WqeOpcode : u8 {
  nop = 0x00,
  write = 0x08,
  write_immediate = 0x09,
  send = 0x0a,
  send_immediate = 0x0b,
  read = 0x10,
  compare_swap = 0x11,
  fetch_add = 0x12,
};

/// Starts every WQE, and describes the one after it.
struct WqeLink {
  static constexpr u32 size = 8;
  Field<WqeLink> address_64{"address_64", 0x00, 31, 6};  // in units of 64 bytes
  Field<WqeLink> opcode{"opcode", 0x00, 4, 0};           // 1 in an SRQ (Linux), 0 in a receive queue
  Field<WqeLink, bool> always_one{"always_one", 0x04, 7, 7};
  Field<WqeLink, bool> fence{"fence", 0x04, 6, 6};
  Field<WqeLink> units{"units", 0x04, 5, 0};
};
inline constexpr WqeLink wqe_link;

/// Follows the link in an RC, UC or UD send WQE.
struct SendControl {
  static constexpr u32 size = 8;
  Field<SendControl> checksums{"checksums", 0x00, 5, 4};
  Field<SendControl, bool> signalled{"signalled", 0x00, 3, 3};
  Field<SendControl, bool> event{"event", 0x00, 2, 2};
  Field<SendControl, bool> solicited{"solicited", 0x00, 1, 1};
  Field<SendControl, bool> always_one{"always_one", 0x00, 0, 0};
  Field<SendControl> immediate{"immediate", 0x04, 31, 0};
};
inline constexpr SendControl send_control;

/// Follows the link in a WQE of QP0 or QP1.
struct MlxControl {
  static constexpr u32 size = 8;
  Field<MlxControl, bool> vl15{"vl15", 0x00, 17, 17};
  Field<MlxControl, bool> keep_source_lid{"keep_source_lid", 0x00, 16, 16};
  Field<MlxControl> static_rate{"static_rate", 0x00, 15, 12};
  Field<MlxControl> sl{"sl", 0x00, 11, 8};
  Field<MlxControl> icrc_mode{"icrc_mode", 0x00, 5, 4};
  Field<MlxControl, bool> signalled{"signalled", 0x00, 3, 3};
  Field<MlxControl, bool> event{"event", 0x00, 2, 2};
  Field<MlxControl> remote_lid{"remote_lid", 0x04, 31, 16};
  Field<MlxControl> vcrc{"vcrc", 0x04, 15, 0};
};
inline constexpr MlxControl mlx_control;

/// An address vector, then the destination.
struct UdSegment {
  static constexpr u32 size = 0x30;
  static constexpr u32 gid_at = 0x10;
  Field<UdSegment> port{"port", 0x00, 25, 24};
  Field<UdSegment> pd{"pd", 0x00, 23, 0};
  Field<UdSegment, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<UdSegment> path_bits{"path_bits", 0x04, 22, 16};
  Field<UdSegment> remote_lid{"remote_lid", 0x04, 15, 0};
  Field<UdSegment> gid_index{"gid_index", 0x08, 21, 16};  // counted across both ports' tables
  Field<UdSegment> message_size{"message_size", 0x08, 13, 12};
  Field<UdSegment> static_rate{"static_rate", 0x08, 10, 8};
  Field<UdSegment> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<UdSegment> sl{"sl", 0x0c, 31, 28};
  Field<UdSegment> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<UdSegment> flow_label{"flow_label", 0x0c, 19, 0};
  Field<UdSegment> gid_last_word{"gid_last_word", 0x1c, 31, 0};
  Field<UdSegment> remote_qpn{"remote_qpn", 0x20, 23, 0};
  Field<UdSegment> qkey{"qkey", 0x24, 31, 0};
};
inline constexpr UdSegment ud_segment;

struct RemoteSegment {
  static constexpr u32 size = 0x10;
  Field<RemoteSegment, u64> address{"address", 0x00, 63, 0};
  Field<RemoteSegment> rkey{"rkey", 0x08, 31, 0};
};
inline constexpr RemoteSegment remote_segment;

struct AtomicSegment {
  static constexpr u32 size = 0x10;
  Field<AtomicSegment, u64> swap_or_add{"swap_or_add", 0x00, 63, 0};
  Field<AtomicSegment, u64> compare{"compare", 0x08, 63, 0};
};
inline constexpr AtomicSegment atomic_segment;

struct DataSegment {
  static constexpr u32 size = 0x10;
  Field<DataSegment, bool> is_inline{"is_inline", 0x00, 31, 31};
  Field<DataSegment> length{"length", 0x00, 30, 0};
  Field<DataSegment> lkey{"lkey", 0x04, 31, 0};
  Field<DataSegment, u64> address{"address", 0x08, 63, 0};
};
inline constexpr DataSegment data_segment;

struct InlineHeader {
  static constexpr u32 size = 4;
  Field<InlineHeader, bool> is_inline{"is_inline", 0x00, 31, 31};
  Field<InlineHeader> length{"length", 0x00, 9, 0};
};
inline constexpr InlineHeader inline_header;

}  // namespace barehca::model::mthca
