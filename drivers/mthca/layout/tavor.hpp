// What only Tavor mode has. Sources: Linux's mthca driver and libmthca; no vendor's table confirms it.
#pragma once

#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca::layout::tavor {

/// The rest of QUERY_FW: where the firmware lies in the card's memory.
struct QueryFw {
  static constexpr u32 size = 0x100;
  Field<QueryFw, u64> start{"start", 0x20, 63, 0};
};
inline constexpr QueryFw query_fw;

struct QueryDdr {
  static constexpr u32 size = 0x100;
  Field<QueryDdr, u64> start{"start", 0x00, 63, 0};
  Field<QueryDdr, u64> last{"last", 0x08, 63, 0};
  Field<QueryDdr, bool> hidden{"hidden", 0x10, 4, 4};
};
inline constexpr QueryDdr query_ddr;

inline constexpr u32 ddr_bar = 4;

/// The entries follow.
struct WriteMtt {
  static constexpr u32 size = 16;
  Field<WriteMtt, u64> address{"address", 0x00, 63, 0};
};
inline constexpr WriteMtt write_mtt;

struct SrqContext {
  static constexpr u32 size = 32;
  Field<SrqContext> wqe_segments{"wqe_segments", 0x04, 5, 0};
  Field<SrqContext> pd{"pd", 0x08, 23, 0};
  Field<SrqContext, Key> key{"key", 0x0c, 31, 0};
  Field<SrqContext> uar{"uar", 0x10, 23, 0};
  Field<SrqContext> limit{"limit", 0x14, 31, 16};
};
inline constexpr SrqContext srq_context;

/// Stands in a UD WQE for the address vector, which the card fetches from there.
struct VectorPointer {
  static constexpr u32 size = 32;
  Field<VectorPointer, Key> key{"key", 0x04, 31, 0};
  Field<VectorPointer, u64> address{"address", 0x08, 63, 0};
};
inline constexpr VectorPointer vector_pointer;

/// As the mem-free doorbell, but with the first WQE's place for its count and counter.
struct SendDoorbell {
  static constexpr u32 size = 8;
  Field<SendDoorbell> offset_64{"offset_64", 0x00, 63, 38};
};
inline constexpr SendDoorbell send_doorbell;

struct ReceiveDoorbell {
  static constexpr u32 size = 8;
  static constexpr u32 uar_offset = 0x18;
  static constexpr u32 most = 256;  ///< Written as 0.
  Field<ReceiveDoorbell> offset_64{"offset_64", 0x00, 63, 38};
  Field<ReceiveDoorbell> segments{"segments", 0x00, 37, 32};  ///< 0 for an SRQ.
  Field<ReceiveDoorbell> queue{"queue", 0x04, 31, 8};
  Field<ReceiveDoorbell> count{"count", 0x04, 7, 0};
};
inline constexpr ReceiveDoorbell receive_doorbell;

enum class CqCommand : u8 { consume = 1, arm_any = 2, arm_solicited = 3 };
enum class EqCommand : u8 { arm = 2, disarm_cq = 3, set_consumed = 4 };

/// The CQ's and the EQ's.
struct CommandDoorbell {
  static constexpr u32 size = 8;
  static constexpr u32 eq_uar_offset = 0x28;
  Field<CommandDoorbell> command{"command", 0x00, 59, 56};
  Field<CommandDoorbell> queue{"queue", 0x00, 55, 32};
  Field<CommandDoorbell> argument{"argument", 0x04, 31, 0};
};
inline constexpr CommandDoorbell command_doorbell;

constexpr u64 command_for(auto command, u32 queue, u32 argument) {
  return command_doorbell.command.place(value_of(command)) | command_doorbell.queue.place(queue) | argument;
}

}  // namespace barehca::mthca::layout::tavor
