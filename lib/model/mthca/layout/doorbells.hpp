// Registers, doorbells and doorbell records. Source: the vendor's MT25218 table.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::mthca {

inline constexpr u32 register_bar = 0;
inline constexpr u32 uar_bar = 2;

inline constexpr u64 hcr_offset = 0x80680;
inline constexpr u64 reset_offset = 0xf0010;

/// Within a UAR page.
inline constexpr u64 send_doorbell_offset = 0x10;
inline constexpr u64 tavor_receive_doorbell_offset = 0x18;
inline constexpr u64 cq_doorbell_offset = 0x20;

struct SendDoorbell {
  static constexpr u32 size = 8;
  Field<SendDoorbell> count{"count", 0x00, 31, 24};
  Field<SendDoorbell> counter{"counter", 0x00, 23, 8};  // WQEs posted before this batch
  Field<SendDoorbell, bool> fence{"fence", 0x00, 5, 5};
  Field<SendDoorbell> opcode{"opcode", 0x00, 4, 0};
  Field<SendDoorbell> qpn{"qpn", 0x04, 31, 8};
  Field<SendDoorbell> units{"units", 0x04, 5, 0};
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

enum class RecordType : u8 { cq_consumer = 1, cq_arm = 2, sq = 3, rq = 4, srq = 5 };

/// Work queues use the low 16 bits of the counter. Only a CQ's arm record has a sequence and a command.
struct DoorbellRecord {
  static constexpr u32 size = 8;
  Field<DoorbellRecord> counter{"counter", 0x00, 31, 0};
  Field<DoorbellRecord> number{"number", 0x04, 31, 8};
  Field<DoorbellRecord, RecordType> type{"type", 0x04, 7, 5};
  Field<DoorbellRecord> sequence{"sequence", 0x04, 4, 3};
  Field<DoorbellRecord, ArmCommand> command{"command", 0x04, 2, 0};
};
inline constexpr DoorbellRecord doorbell_record;

}  // namespace barehca::model::mthca
