// Registers, doorbells and doorbell records. Source: the vendor's MT25408 table, which lacks the semaphores
// and the send doorbell's one-word form; those are from Linux.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mlx4 {

inline constexpr u32 register_bar = 0;
inline constexpr u32 uar_bar = 2;

inline constexpr u64 hcr_offset = 0x80680;
inline constexpr u64 ownership_offset = 0x8069c;
inline constexpr u64 reset_offset = 0xf0010;
inline constexpr u64 flash_semaphore_offset = 0xf03fc;

/// The lower half of BAR 2 is UAR pages, and the upper half has a BlueFlame page for each.
inline constexpr u32 log_uar_pages = 10;
inline constexpr u32 uar_pages = 1U << log_uar_pages;
inline constexpr u32 log_blueflame_register_bytes = 9;

/// The first UAR pages hold the EQs' doorbells and no others.
inline constexpr u32 eq_doorbell_pages = 128;
inline constexpr u32 eqs_per_page = 4;

/// Within a UAR page.
inline constexpr u64 send_doorbell_offset = 0x14;
inline constexpr u64 cq_doorbell_offset = 0x20;
inline constexpr u64 eq_doorbells_offset = 0x800;
inline constexpr u64 eq_doorbell_stride = 8;

/// CQs and EQs count their entries in 24 bits.
inline constexpr u32 counter_mask = 0xffffff;

struct SendDoorbell {
  static constexpr u32 size = 4;
  Field<SendDoorbell> qpn{"qpn", 0x00, 31, 8};
  Field<SendDoorbell> reserved{"reserved", 0x00, 7, 0};
};
inline constexpr SendDoorbell send_doorbell;

enum class ArmCommand : u8 { solicited = 1, any = 2 };

struct CqDoorbell {
  static constexpr u32 size = 8;
  Field<CqDoorbell> sequence{"sequence", 0x00, 29, 28};
  Field<CqDoorbell, ArmCommand> command{"command", 0x00, 26, 24};
  Field<CqDoorbell> cqn{"cqn", 0x00, 23, 0};
  Field<CqDoorbell> consumer{"consumer", 0x04, 31, 0};
};
inline constexpr CqDoorbell cq_doorbell;

struct EqDoorbell {
  static constexpr u32 size = 4;
  Field<EqDoorbell, bool> arm{"arm", 0x00, 31, 31};
  Field<EqDoorbell> consumer{"consumer", 0x00, 30, 0};
};
inline constexpr EqDoorbell eq_doorbell;

/// From Linux: the vendor's table still shows InfiniHost's records.
struct CqRecord {
  static constexpr u32 size = 8;
  Field<CqRecord> consumer{"consumer", 0x00, 31, 0};
  Field<CqRecord> arm_sequence{"arm_sequence", 0x04, 29, 28};
  Field<CqRecord, ArmCommand> arm_command{"arm_command", 0x04, 26, 24};
  Field<CqRecord> arm_consumer{"arm_consumer", 0x04, 23, 0};
};
inline constexpr CqRecord cq_record;

struct ReceiveRecord {
  static constexpr u32 size = 4;
  Field<ReceiveRecord> reserved{"reserved", 0x00, 31, 16};
  Field<ReceiveRecord> posted{"posted", 0x00, 15, 0};
};
inline constexpr ReceiveRecord receive_record;

}  // namespace barehca::model::mlx4
