// What the firmware says of the card, checked for sense.
#pragma once

#include <barehca/device_info.hpp>

#include "drivers/mthca/layout/bring_up.hpp"

namespace barehca::mthca {

struct Population {
  u64 most;
  u64 reserved;  ///< The firmware's own, at the start of the table.
  u64 entry_bytes;
};

struct CardLimits {
  Population qps, srqs, cqs, eqs, mpts, pds, uars;
  u64 eqpc_bytes;
  u64 reserved_mtt_segments;
  u64 multicast_entries;
  u32 multicast_members;
  u64 icm_bytes;
  u32 qp_depth;
  u32 srq_entries;
  u32 cq_entries;
  u32 wqe_bytes;
  u32 segments;  ///< Gather or scatter entries that fit a WQE of any transport.
  u32 initiator_depth;
  u32 responder_depth;
  u32 mtu_code;
  u32 port_widths;
  u32 vl_code;
  u32 gids;
  u32 pkeys;
  u32 static_rates;  ///< A bit for each code; zero on old firmware.
  u8 ports;
  u8 ack_delay;
  Capability capabilities;
};

/// Throws, naming the field, on an answer that no working card gives.
CardLimits decode_limits(const Image<layout::DevLim>& answer, u64 uar_bar_bytes);

/// InfiniBand's code for an MTU, and back.
constexpr u32 mtu_bytes(u32 code) { return 128U << code; }
constexpr u32 mtu_code(u32 bytes) { return log2_up(bytes / 128); }

}  // namespace barehca::mthca
