// The segments of work queue entries. Source: the vendor's MT25408 table; BlueFlame's fields are Linux's.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mlx4 {

inline constexpr u32 wqe_unit = 16;

/// The card reads send rings in blocks of this size, and up to `prefetch_bytes` ahead.
inline constexpr u32 wqe_block = 64;
inline constexpr u32 prefetch_bytes = 2048;

/// The first word of a block that holds nothing yet.
inline constexpr u32 stamp = 0xffffffff;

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

/// The first half of every send WQE's control segment.
struct WqeHeader {
  static constexpr u32 size = 8;
  Field<WqeHeader, bool> lap{"lap", 0x00, 31, 31};
  Field<WqeHeader> blueflame_counter{"blueflame_counter", 0x00, 23, 8};
  Field<WqeHeader, WqeOpcode> opcode{"opcode", 0x00, 4, 0};
  Field<WqeHeader> blueflame_qpn{"blueflame_qpn", 0x04, 31, 8};
  Field<WqeHeader, bool> fence{"fence", 0x04, 6, 6};
  Field<WqeHeader> units{"units", 0x04, 5, 0};
};
inline constexpr WqeHeader wqe_header;

/// The second half.
struct SendControl {
  static constexpr u32 size = 8;
  Field<SendControl, bool> strong_order{"strong_order", 0x00, 7, 7};
  Field<SendControl> signalled{"signalled", 0x00, 3, 2};  // both bits, or neither
  Field<SendControl, bool> solicited{"solicited", 0x00, 1, 1};
  Field<SendControl> immediate{"immediate", 0x04, 31, 0};
};
inline constexpr SendControl send_control;

/// The second half on QP0 and QP1.
struct MlxControl {
  static constexpr u32 size = 8;
  Field<MlxControl, bool> vl15{"vl15", 0x00, 17, 17};
  Field<MlxControl, bool> keep_source_lid{"keep_source_lid", 0x00, 16, 16};
  Field<MlxControl> static_rate{"static_rate", 0x00, 15, 12};
  Field<MlxControl> sl{"sl", 0x00, 11, 8};
  Field<MlxControl> signalled{"signalled", 0x00, 3, 2};
  Field<MlxControl> remote_lid{"remote_lid", 0x04, 31, 16};
};
inline constexpr MlxControl mlx_control;

struct UdSegment {
  static constexpr u32 size = 0x30;
  static constexpr u32 gid_at = 0x10;
  Field<UdSegment> port{"port", 0x00, 31, 24};  // with the flags of Ethernet and forced loopback above it
  Field<UdSegment> pd{"pd", 0x00, 23, 0};
  Field<UdSegment, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<UdSegment> path_bits{"path_bits", 0x04, 22, 16};
  Field<UdSegment> remote_lid{"remote_lid", 0x04, 15, 0};
  Field<UdSegment> gid_index{"gid_index", 0x08, 23, 16};
  Field<UdSegment> static_rate{"static_rate", 0x08, 15, 8};
  Field<UdSegment> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<UdSegment> sl{"sl", 0x0c, 31, 28};
  Field<UdSegment> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<UdSegment> flow_label{"flow_label", 0x0c, 19, 0};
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

/// Inline data follows the first word, in place of the key and the address.
struct DataSegment {
  static constexpr u32 size = 0x10;
  static constexpr u32 inline_at = 4;
  Field<DataSegment, bool> is_inline{"is_inline", 0x00, 31, 31};
  Field<DataSegment> length{"length", 0x00, 30, 0};
  Field<DataSegment> lkey{"lkey", 0x04, 31, 0};
  Field<DataSegment, u64> address{"address", 0x08, 63, 0};
};
inline constexpr DataSegment data_segment;

/// What an SRQ's WQEs start with. From Linux.
struct SrqLink {
  static constexpr u32 size = 0x10;
  Field<SrqLink> next{"next", 0x00, 15, 0};
};
inline constexpr SrqLink srq_link;

}  // namespace barehca::model::mlx4
