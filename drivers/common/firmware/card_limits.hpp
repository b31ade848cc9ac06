// What the firmware says of the card, checked for sense.
#pragma once

#include <barehca/device_info.hpp>

#include "drivers/common/firmware/layout.hpp"

namespace barehca::common {

inline constexpr u32 queue_number_bits = 24;

struct Population {
  u64 most;
  u64 reserved;  ///< The firmware's own, at the start of the table.
  u64 entry_bytes;
};

struct CardLimits {
  Population qps, srqs, cqs, mpts, pds, uars;
  u64 multicast_entries;
  u32 multicast_members;
  u32 cq_entries;
  u32 initiator_depth;
  u32 responder_depth;
  u32 static_rates;  ///< A bit for each code.
  u8 ports;
  u8 ack_delay;
  Capability capabilities;

  // A family fills in the rest.
  Population eqs;
  u64 reserved_mtt_segments;
  u64 special_qp_base;  ///< QP0 of each of two ports, then QP1 of each.
  u64 first_ordinary_qp;
  u32 qp_depth;
  u32 srq_depth;
  u32 wqe_bytes;
  u32 segments;  ///< Gather or scatter entries that fit a WQE of any transport.
  u32 srq_segments;
  u32 mtu_code;
  u32 gids;
  u32 pkeys;
};

/// Reads the fields of an answer, and throws, naming the field, on one that no working card gives.
class AnswerReader {
 public:
  AnswerReader(const char* command, const u8* answer) : command_{command}, answer_{answer} {}

  u32 within(const FieldInfo& field, u64 least, u64 most) const;

  /// Two to the power of the field, but no more than the driver can use.
  [[nodiscard]] u32 power(const FieldInfo& field, u64 usable_log, u64 least_log = 0) const;

  [[nodiscard]] u32 entry_bytes(const FieldInfo& field) const;
  [[nodiscard]] Population population(const FieldInfo& log_most, const FieldInfo& log_reserved,
                                      u64 bytes) const;

  template <class Block, class T>
  [[nodiscard]] T get(const Field<Block, T>& field) const {
    return field.read(answer_);
  }

 private:
  const char* command_;
  const u8* answer_;
};

/// The part of QUERY_DEV_LIM that means the same on every card.
CardLimits decode_shared_limits(const AnswerReader& answer, u64 uar_bar_bytes, u64 mpt_bytes);

/// InfiniBand's code for an MTU, and back.
constexpr u32 mtu_bytes(u32 code) { return 128U << code; }
constexpr u32 mtu_code(u32 bytes) { return log2_up(bytes / 128); }

}  // namespace barehca::common
