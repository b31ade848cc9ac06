// WQEs, CQEs, doorbell records and doorbells. Sources: Linux's mlx4 driver and libmlx4.
#pragma once

#include "drivers/common/firmware/layout.hpp"
#include "drivers/common/rings/send_ring.hpp"

namespace barehca::mlx4::layout {

/// The card fetches WQEs ahead, in blocks of this size, and takes a block for empty if it is stamped.
inline constexpr u32 block_bytes = 64;
inline constexpr u32 prefetch_bytes = 2048;
inline constexpr u32 stamp = 0xffffffff;

/// The first segment of a send WQE. The card may start on it as soon as `lap` is that of its position.
struct Control {
  static constexpr u32 size = 16;
  Field<Control, bool> lap{"lap", 0x00, 31, 31};
  Field<Control, common::WqeOpcode> opcode{"opcode", 0x00, 4, 0};
  Field<Control, bool> fenced{"fenced", 0x04, 6, 6};
  Field<Control> segments{"segments", 0x04, 5, 0};
  Field<Control> signalled{"signalled", 0x08, 3, 2};
  Field<Control, bool> solicited{"solicited", 0x08, 1, 1};
  Field<Control> immediate{"immediate", 0x0c, 31, 0};
};
inline constexpr Control control;

struct AddressVector {
  static constexpr u32 size = 32;
  static constexpr u32 gid_offset = 0x10;
  Field<AddressVector, u8> port{"port", 0x00, 25, 24};
  Field<AddressVector> pd{"pd", 0x00, 23, 0};
  Field<AddressVector, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<AddressVector, u8> path_bits{"path_bits", 0x04, 22, 16};
  Field<AddressVector, Lid> lid{"lid", 0x04, 15, 0};
  Field<AddressVector, u8> gid_index{"gid_index", 0x08, 22, 16};
  Field<AddressVector> static_rate{"static_rate", 0x08, 11, 8};
  Field<AddressVector, u8> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<AddressVector, u8> service_level{"service_level", 0x0c, 31, 28};
  Field<AddressVector, u8> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<AddressVector> flow_label{"flow_label", 0x0c, 19, 0};
};
inline constexpr AddressVector address_vector;

/// In a CQE of 64 bytes, this is the second half.
struct Cqe {
  static constexpr u32 size = 32;
  static constexpr u32 write_with_immediate = 0x00;
  static constexpr u32 send_with_immediate = 0x02;
  static constexpr u32 resized = 0x16;
  static constexpr u32 error = 0x1e;
  Field<Cqe, Qpn> qpn{"qpn", 0x00, 23, 0};
  Field<Cqe> immediate{"immediate", 0x04, 31, 0};
  Field<Cqe> pkey_index{"pkey_index", 0x04, 6, 0};  ///< On QP1.
  Field<Cqe, bool> has_grh{"has_grh", 0x08, 31, 31};
  Field<Cqe, u8> path_bits{"path_bits", 0x08, 30, 24};
  Field<Cqe, Qpn> source_qpn{"source_qpn", 0x08, 23, 0};
  Field<Cqe, u8> service_level{"service_level", 0x0c, 31, 28};
  Field<Cqe, Lid> source_lid{"source_lid", 0x0c, 15, 0};
  Field<Cqe> bytes{"bytes", 0x14, 31, 0};
  Field<Cqe> wqe_counter{"wqe_counter", 0x18, 31, 16};
  Field<Cqe, u8> vendor_syndrome{"vendor_syndrome", 0x18, 15, 8};  ///< This and the next: on an error.
  Field<Cqe, u8> syndrome{"syndrome", 0x18, 7, 0};
  Field<Cqe, bool> lap{"lap", 0x1c, 7, 7};
  Field<Cqe, bool> is_send{"is_send", 0x1c, 6, 6};
  Field<Cqe> opcode{"opcode", 0x1c, 4, 0};
};
inline constexpr Cqe cqe;

/// A CQE's and an EQE's last byte has the lap in its top bit. Software never hands an entry back.
inline constexpr u32 owner_byte = 31;
inline constexpr u8 odd_lap = 0x80;

constexpr u8 lap_of(u32 counter, u32 entries) { return (counter & entries) != 0 ? odd_lap : 0; }

struct CqRecord {
  static constexpr u32 size = 8;
  Field<CqRecord> consumed{"consumed", 0x00, 23, 0};
  Field<CqRecord> arm_sequence{"arm_sequence", 0x04, 29, 28};
  Field<CqRecord, common::ArmCommand> arm_command{"arm_command", 0x04, 26, 24};
  Field<CqRecord> arm_consumed{"arm_consumed", 0x04, 23, 0};
};
inline constexpr CqRecord cq_record;

struct SendDoorbell {
  static constexpr u32 size = 4;
  static constexpr u32 uar_offset = 0x14;
  Field<SendDoorbell, Qpn> qpn{"qpn", 0x00, 31, 8};
};
inline constexpr SendDoorbell send_doorbell;

/// Four to a UAR page, in pages that queues cannot use.
struct EqDoorbell {
  static constexpr u32 size = 4;
  static constexpr u32 per_page = 4;
  static constexpr u32 pages = 128;
  static constexpr u32 uar_offset = 0x800;
  static constexpr u32 spacing = 8;
  Field<EqDoorbell, bool> arm{"arm", 0x00, 31, 31};
  Field<EqDoorbell> consumed{"consumed", 0x00, 23, 0};
};
inline constexpr EqDoorbell eq_doorbell;

}  // namespace barehca::mlx4::layout
