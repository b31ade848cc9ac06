// What management reads and writes in a port.
#pragma once

#include <optional>
#include <vector>

#include "lib/base/clock.hpp"
#include "lib/model/transport/node.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::model::transport {

inline constexpr u16 first_multicast_lid = 0xc000;
inline constexpr u16 permissive_lid = 0xffff;
inline constexpr u64 link_local_prefix = 0xfe80'0000'0000'0000;

constexpr bool is_multicast(u16 lid) { return lid >= first_multicast_lid && lid != permissive_lid; }

/// Never wrap here; they are clipped to their fields when read.
struct PortCounters {
  u64 link_downs = 0;
  u64 receive_errors = 0;
  u64 transmit_discards = 0;
  u64 vl15_dropped = 0;
  u64 transmit_words = 0;
  u64 receive_words = 0;
  u64 transmit_packets = 0;
  u64 receive_packets = 0;
  u64 m_key_violations = 0;
  u64 p_key_violations = 0;
  u64 q_key_violations = 0;
};

/// All of it outlasts a link drop.
struct PortSettings {
  static constexpr u32 arbitration_entries = 8;
  using ArbitrationTable = std::array<u8, 2 * arbitration_entries>;

  PortLimits limits;
  u32 capability_mask = 0;

  u16 lid = 0;
  u8 lmc = 0;
  u16 sm_lid = 0;
  u8 sm_service_level = 0;
  u64 gid_prefix = link_local_prefix;
  std::vector<u64> guids;
  std::vector<u16> pkeys;

  u64 m_key = 0;
  u8 m_key_protection = 0;
  u16 m_key_lease_seconds = 0;
  std::optional<Instant> m_key_lease_end;

  LinkMode enabled{};
  bool disabled = false;
  u32 neighbour_mtu = 512;
  u32 operational_vls = 1;
  std::array<u8, 16> lane_of_service_level{};

  // Kept for the subnet manager to read back; they change nothing here.
  ArbitrationTable low_priority{};
  ArbitrationTable high_priority{};
  u8 high_priority_limit = 0;
  u8 link_down_default = 2;  // polling
  u8 subnet_timeout = 0;
  u8 error_thresholds = 0;
  bool led = false;

  [[nodiscard]] u16 path_mask() const { return static_cast<u16>((1U << lmc) - 1); }
  [[nodiscard]] bool owns(u16 address) const { return lid != 0 && ((address ^ lid) & ~path_mask()) == 0; }
  [[nodiscard]] u16 source_lid(u32 path_bits) const {
    return static_cast<u16>((lid & ~path_mask()) | (path_bits & path_mask()));
  }

  /// Outside the table these give the invalid P_Key, and a GID with no GUID.
  [[nodiscard]] u16 pkey(u32 index) const { return index < pkeys.size() ? pkeys[index] : 0; }
  [[nodiscard]] wire::Gid gid(u32 index) const {
    wire::Gid result{};
    store_be<u64>(result.data(), gid_prefix);
    store_be<u64>(&result[8], index < guids.size() ? guids[index] : 0);
    return result;
  }
};

}  // namespace barehca::model::transport
