// WQEs, CQEs, EQEs, doorbell records and doorbells. Sources: Linux's mthca driver and libmthca.
#pragma once

#include <barehca/types.hpp>

#include "drivers/common/firmware/layout.hpp"
#include "drivers/common/rings/send_ring.hpp"

namespace barehca::mthca::layout {

using common::WqeOpcode;

/// The first segment of a WQE. Its first 8 bytes, the link, describe the WQE that comes next.
struct Control {
  static constexpr u32 size = 16;
  static constexpr u32 smallest_stride = 64;
  Field<Control> next_offset_64{"next_offset_64", 0x00, 31, 6};
  Field<Control, WqeOpcode> next_opcode{"next_opcode", 0x00, 4, 0};
  Field<Control, bool> next_rung{"next_rung", 0x04, 7, 7};
  Field<Control, bool> next_fenced{"next_fenced", 0x04, 6, 6};
  Field<Control> next_segments{"next_segments", 0x04, 5, 0};
  Field<Control, bool> signalled{"signalled", 0x08, 3, 3};
  Field<Control, bool> solicited{"solicited", 0x08, 1, 1};
  Field<Control, bool> always{"always", 0x08, 0, 0};
  Field<Control> immediate{"immediate", 0x0c, 31, 0};
};
inline constexpr Control control;

/// Set in the address word of every link in an SRQ, and in Tavor mode of a receive queue too.
inline constexpr u32 receive_link_bit = 1;

struct AddressVector {
  static constexpr u32 size = 32;
  static constexpr u32 gid_offset = 0x10;
  static constexpr u32 message_2048 = 3;
  /// Without a GRH, the card still needs this in the last word of the GID.
  static constexpr u32 no_gid = 2;
  Field<AddressVector, u8> port{"port", 0x00, 25, 24};
  Field<AddressVector> pd{"pd", 0x00, 23, 0};
  Field<AddressVector, bool> has_grh{"has_grh", 0x04, 23, 23};
  Field<AddressVector, u8> path_bits{"path_bits", 0x04, 22, 16};
  Field<AddressVector, Lid> lid{"lid", 0x04, 15, 0};
  Field<AddressVector, u8> gid_index{"gid_index", 0x08, 21, 16};  ///< Counts on through the ports' tables.
  Field<AddressVector> message_code{"message_code", 0x08, 13, 12};
  Field<AddressVector> static_rate{"static_rate", 0x08, 10, 8};
  Field<AddressVector, u8> hop_limit{"hop_limit", 0x08, 7, 0};
  Field<AddressVector, u8> service_level{"service_level", 0x0c, 31, 28};
  Field<AddressVector, u8> traffic_class{"traffic_class", 0x0c, 27, 20};
  Field<AddressVector> flow_label{"flow_label", 0x0c, 19, 0};
  Field<AddressVector> last_gid_word{"last_gid_word", 0x1c, 31, 0};
};
inline constexpr AddressVector address_vector;

struct Cqe {
  static constexpr u32 size = 32;
  static constexpr u32 receive_error = 0xfe;
  static constexpr u32 send_error = 0xff;
  Field<Cqe, Qpn> qpn{"qpn", 0x00, 23, 0};
  Field<Cqe, Qpn> source_qpn{"source_qpn", 0x08, 23, 0};
  Field<Cqe, u8> service_level{"service_level", 0x0c, 31, 28};
  Field<Cqe, bool> has_grh{"has_grh", 0x0c, 23, 23};
  Field<Cqe, u8> path_bits{"path_bits", 0x0c, 22, 16};
  Field<Cqe, Lid> source_lid{"source_lid", 0x0c, 15, 0};
  Field<Cqe> immediate{"immediate", 0x10, 31, 0};
  Field<Cqe> bytes{"bytes", 0x14, 31, 0};
  Field<Cqe> wqe_offset{"wqe_offset", 0x18, 31, 0};  ///< Real cards leave junk in the low 6 bits.
  Field<Cqe> opcode{"opcode", 0x1c, 31, 24};         ///< A WQE's for sends, the wire's for receives.
  Field<Cqe, bool> is_send{"is_send", 0x1c, 23, 23};
  Field<Cqe, bool> card_owns{"card_owns", 0x1c, 7, 7};
};
inline constexpr Cqe cqe;

/// With an error opcode, only qpn, wqe_offset and these are defined.
struct ErrorCqe {
  static constexpr u32 size = 32;
  Field<ErrorCqe, u8> syndrome{"syndrome", 0x10, 31, 24};
  Field<ErrorCqe, u8> vendor_syndrome{"vendor_syndrome", 0x10, 23, 16};
  Field<ErrorCqe> tavor_doorbells{"tavor_doorbells", 0x10, 15, 0};  ///< Junk in mem-free mode.
};
inline constexpr ErrorCqe error_cqe;

/// CQEs and EQEs are handed back to the card by this value in their last byte.
inline constexpr u32 owner_byte = 31;
inline constexpr u8 owned_by_card = 0x80;

enum class RecordType : u8 { cq_consumer = 1, cq_arm = 2, send = 3, receive = 4, srq = 5, separator = 7 };

/// A counter in host memory that the card reads.
struct Record {
  static constexpr u32 size = 8;
  Field<Record> counter{"counter", 0x00, 31, 0};
  Field<Record> queue{"queue", 0x04, 31, 8};
  Field<Record, RecordType> type{"type", 0x04, 7, 5};
  Field<Record> arm_sequence{"arm_sequence", 0x04, 4, 3};
  Field<Record, common::ArmCommand> arm_command{"arm_command", 0x04, 2, 0};
};
inline constexpr Record record;

/// Describes the first WQE of a batch. It is one 64-bit store.
struct SendDoorbell {
  static constexpr u32 size = 8;
  static constexpr u32 uar_offset = 0x10;
  Field<SendDoorbell> count{"count", 0x00, 63, 56};
  Field<SendDoorbell> counter{"counter", 0x00, 55, 40};  ///< Before the batch.
  Field<SendDoorbell, bool> fenced{"fenced", 0x00, 37, 37};
  Field<SendDoorbell, WqeOpcode> opcode{"opcode", 0x00, 36, 32};
  Field<SendDoorbell, Qpn> qpn{"qpn", 0x04, 31, 8};
  Field<SendDoorbell> segments{"segments", 0x04, 5, 0};
};
inline constexpr SendDoorbell send_doorbell;

}  // namespace barehca::mthca::layout
