// Where Tavor mode differs from mem-free mode. These layouts have a single source, Linux and its libmthca:
// no vendor table of this mode is at hand.
#pragma once

#include "lib/model/mthca/layout/commands.hpp"
#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"
#include "lib/model/mthca/layout/wqe.hpp"

namespace barehca::model::mthca::tavor {

inline constexpr u32 ddr_bar = 4;

/// In BAR 0, each 64 bits. The first two have a bit for each EQ.
inline constexpr u64 cause_offset = 0x80700;
inline constexpr u64 clear_cause_offset = 0x80708;
inline constexpr u64 clear_interrupt_offset = 0xf00d8;

/// Within a UAR page.
inline constexpr u64 eq_doorbell_offset = 0x28;

// Fields that Tavor mode adds to the blocks of mem-free mode, or puts elsewhere.
inline constexpr Field<QueryFw, u64> firmware_start{"firmware_start", 0x20, 63, 0};
inline constexpr Field<QueryFw, u64> firmware_last{"firmware_last", 0x28, 63, 0};
inline constexpr Field<QueryDevLim> log_max_address_vectors{"log_max_address_vectors", 0x24, 5, 0};
inline constexpr Field<QueryAdapter> vendor_id{"vendor_id", 0x00, 31, 0};
inline constexpr Field<QueryAdapter> device_id{"device_id", 0x04, 31, 0};
inline constexpr Field<QueryAdapter> revision_id{"revision_id", 0x08, 31, 0};
inline constexpr Field<InitHca> log_mtt_segment{"log_mtt_segment", 0xf8, 18, 16};  // in units of 64 bytes
inline constexpr Field<Mpt, u64> mtt_address{"mtt_address", 0x2c, 63, 0};
inline constexpr Field<Eqc> eq_uar{"eq_uar", 0x0c, 23, 0};
inline constexpr Field<Eqc> eq_pd{"eq_pd", 0x10, 23, 0};
inline constexpr Field<Qpc> schedule_queue{"schedule_queue", 0x04, 3, 0};
inline constexpr Field<ErrorCqe> doorbell_count{"doorbell_count", 0x10, 15, 0};
inline constexpr Field<WqeLink, bool> needs_doorbell{"needs_doorbell", 0x04, 7, 7};  // DBD
inline constexpr Field<UdSegment> vector_key{"vector_key", 0x04, 31, 0};
inline constexpr Field<UdSegment, u64> vector_address{"vector_address", 0x08, 63, 0};

inline constexpr u32 smallest_mtt_segment = 64;
inline constexpr u32 address_vector_bytes = 32;

/// An EQ's state codes are those of mem-free mode less this.
inline constexpr u32 eq_state_offset = 8;

struct QueryDdr {
  static constexpr u32 size = 0x100;
  Field<QueryDdr, u64> start{"start", 0x00, 63, 0};
  Field<QueryDdr, u64> last{"last", 0x08, 63, 0};
  Field<QueryDdr, bool> hidden{"hidden", 0x10, 4, 4};
};
inline constexpr QueryDdr query_ddr;

struct Srqc {
  static constexpr u32 size = 0x20;
  Field<Srqc> wqe_base_high{"wqe_base_high", 0x00, 31, 0};
  Field<Srqc> units{"units", 0x04, 5, 0};  // of every WQE
  Field<Srqc> state{"state", 0x08, 31, 28};
  Field<Srqc> pd{"pd", 0x08, 23, 0};
  Field<Srqc> lkey{"lkey", 0x0c, 31, 0};
  Field<Srqc> uar{"uar", 0x10, 23, 0};
  Field<Srqc> limit{"limit", 0x14, 31, 16};
  Field<Srqc> wqe_count{"wqe_count", 0x14, 15, 0};
};
inline constexpr Srqc srqc;

struct SendDoorbell {
  static constexpr u32 size = 8;
  Field<SendDoorbell> address_64{"address_64", 0x00, 31, 6};  // in units of 64 bytes
  Field<SendDoorbell, bool> fence{"fence", 0x00, 5, 5};
  Field<SendDoorbell> opcode{"opcode", 0x00, 4, 0};
  Field<SendDoorbell> qpn{"qpn", 0x04, 31, 8};
  Field<SendDoorbell> units{"units", 0x04, 5, 0};
};
inline constexpr SendDoorbell send_doorbell;

struct ReceiveDoorbell {
  static constexpr u32 size = 8;
  Field<ReceiveDoorbell> address_64{"address_64", 0x00, 31, 6};
  Field<ReceiveDoorbell> units{"units", 0x00, 5, 0};  // 0 for an SRQ
  Field<ReceiveDoorbell> number{"number", 0x04, 31, 8};
  Field<ReceiveDoorbell> count{"count", 0x04, 7, 0};  // 256 is written as 0
};
inline constexpr ReceiveDoorbell receive_doorbell;

enum class CqCommand : u8 { consume = 1, arm = 2, arm_solicited = 3 };

struct CqDoorbell {
  static constexpr u32 size = 8;
  static constexpr u32 arm_parameter = 0xffffffff;
  Field<CqDoorbell, CqCommand> command{"command", 0x00, 31, 24};
  Field<CqDoorbell> cqn{"cqn", 0x00, 23, 0};
  Field<CqDoorbell> parameter{"parameter", 0x04, 31, 0};  // the entries consumed, less 1
};
inline constexpr CqDoorbell cq_doorbell;

enum class EqCommand : u8 { arm = 2, disarm_cq = 3, set_consumer = 4 };

struct EqDoorbell {
  static constexpr u32 size = 8;
  Field<EqDoorbell, EqCommand> command{"command", 0x00, 31, 24};
  Field<EqDoorbell> eqn{"eqn", 0x00, 23, 0};
  Field<EqDoorbell> parameter{"parameter", 0x04, 31, 0};  // a CQ's number, or the consumer index
};
inline constexpr EqDoorbell eq_doorbell;

}  // namespace barehca::model::mthca::tavor
