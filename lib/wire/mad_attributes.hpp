// The attributes that a host reads and sets (InfiniBand specification volume 1, 14.2.5 and 16.1.3.5).
#pragma once

#include <barehca/port.hpp>

#include "lib/wire/mad.hpp"

namespace barehca::wire::mad {

enum class NodeType : u8 { channel_adapter = 1, fabric_switch = 2, router = 3 };

struct NodeInfo {
  static constexpr u32 size = smp_data_size;
  Field<NodeInfo, NodeType> type{"type", 0x00, 15, 8};
  Field<NodeInfo, u8> ports{"ports", 0x00, 7, 0};
  Field<NodeInfo, Guid> system_image_guid{"system_image_guid", 0x04, 63, 0};
  Field<NodeInfo, Guid> node_guid{"node_guid", 0x0c, 63, 0};
  Field<NodeInfo, Guid> port_guid{"port_guid", 0x14, 63, 0};
  Field<NodeInfo, u16> device_id{"device_id", 0x1c, 15, 0};
  Field<NodeInfo, u8> local_port{"local_port", 0x24, 31, 24};
  Field<NodeInfo> vendor_id{"vendor_id", 0x24, 23, 0};
};
inline constexpr NodeInfo node_info;

struct SwitchInfo {
  static constexpr u32 size = smp_data_size;
  Field<SwitchInfo> unicast_capacity{"unicast_capacity", 0x00, 31, 16};
  Field<SwitchInfo> multicast_capacity{"multicast_capacity", 0x04, 31, 16};
  Field<SwitchInfo, Lid> top_lid{"top_lid", 0x04, 15, 0};
  Field<SwitchInfo, bool> ports_changed{"ports_changed", 0x08, 2, 2};  // a Set of 1 clears it
};
inline constexpr SwitchInfo switch_info;

struct PortInfo {
  static constexpr u32 size = smp_data_size;
  Field<PortInfo, u64> m_key{"m_key", 0x00, 63, 0};
  Field<PortInfo, u64> gid_prefix{"gid_prefix", 0x08, 63, 0};
  Field<PortInfo, Lid> lid{"lid", 0x10, 31, 16};
  Field<PortInfo, Lid> sm_lid{"sm_lid", 0x10, 15, 0};
  Field<PortInfo> capability_mask{"capability_mask", 0x14, 31, 0};
  Field<PortInfo, u8> width_enabled{"width_enabled", 0x1c, 23, 16};
  Field<PortInfo, u8> width_active{"width_active", 0x1c, 7, 0};
  Field<PortInfo, PortState> state{"state", 0x20, 27, 24};
  Field<PortInfo, u8> physical_state{"physical_state", 0x20, 23, 20};
  Field<PortInfo, u8> link_down_default{"link_down_default", 0x20, 19, 16};
  Field<PortInfo, u8> m_key_protection{"m_key_protection", 0x20, 15, 14};
  Field<PortInfo, u8> lmc{"lmc", 0x20, 10, 8};
  Field<PortInfo, u8> speed_active{"speed_active", 0x20, 7, 4};
  Field<PortInfo, u8> speed_enabled{"speed_enabled", 0x20, 3, 0};
  Field<PortInfo, u8> neighbour_mtu{"neighbour_mtu", 0x24, 31, 28};
  Field<PortInfo, u8> sm_service_level{"sm_service_level", 0x24, 27, 24};
  Field<PortInfo, u8> vl_capability{"vl_capability", 0x24, 23, 20};
  Field<PortInfo, u8> mtu_capability{"mtu_capability", 0x28, 19, 16};
  Field<PortInfo, u8> operational_vls{"operational_vls", 0x28, 7, 4};
  Field<PortInfo, u16> m_key_violations{"m_key_violations", 0x2c, 31, 16};
  Field<PortInfo, u16> pkey_violations{"pkey_violations", 0x2c, 15, 0};
  Field<PortInfo, u16> qkey_violations{"qkey_violations", 0x30, 31, 16};
  Field<PortInfo, bool> client_reregister{"client_reregister", 0x30, 7, 7};
  Field<PortInfo, u8> subnet_timeout{"subnet_timeout", 0x30, 4, 0};
};
inline constexpr PortInfo port_info;

inline constexpr u32 capability_is_sm = 1U << 1;
inline constexpr u32 capability_sl_mapping = 1U << 6;
inline constexpr u32 capability_connection_manager = 1U << 16;
inline constexpr u32 capability_client_reregistration = 1U << 25;
inline constexpr u64 link_local_prefix = 0xfe80'0000'0000'0000;
inline constexpr u16 default_pkey = 0xffff;

/// The tables are read a block at a time; the attribute modifier numbers the blocks.
inline constexpr u32 pkeys_per_block = smp_data_size / sizeof(u16);
inline constexpr u32 guids_per_block = smp_data_size / sizeof(u64);

inline u16 pkey_in(const Mad& block, u32 index) {
  return load_be<u16>(&block.bytes[data_offset + index * sizeof(u16)]);
}

inline Guid guid_in(const Mad& block, u32 index) {
  return Guid{load_be<u64>(&block.bytes[data_offset + index * sizeof(u64)])};
}

struct PortCounters {
  static constexpr u32 size = 44;
  Field<PortCounters, u8> port{"port", 0x00, 23, 16};
  Field<PortCounters, u16> select{"select", 0x00, 15, 0};  // which of them a Set clears
  Field<PortCounters> symbol_errors{"symbol_errors", 0x04, 31, 16};
  Field<PortCounters> link_recoveries{"link_recoveries", 0x04, 15, 8};
  Field<PortCounters> link_downs{"link_downs", 0x04, 7, 0};
  Field<PortCounters> receive_errors{"receive_errors", 0x08, 31, 16};
  Field<PortCounters> send_discards{"send_discards", 0x0c, 15, 0};
  Field<PortCounters> vl15_dropped{"vl15_dropped", 0x14, 15, 0};
  Field<PortCounters> sent_words{"sent_words", 0x18, 31, 0};
  Field<PortCounters> received_words{"received_words", 0x1c, 31, 0};
  Field<PortCounters> sent_packets{"sent_packets", 0x20, 31, 0};
  Field<PortCounters> received_packets{"received_packets", 0x24, 31, 0};
};
inline constexpr PortCounters port_counters;

/// What PortInfo's codes stand for. Each gives 0 for a code that it does not know.
constexpr u32 mtu_bytes(u8 code) { return code >= 1 && code <= 5 ? 128U << code : 0; }

constexpr u32 data_vls(u8 code) {
  constexpr std::array<u32, 6> counts{0, 1, 2, 4, 8, 15};
  return code < counts.size() ? counts[code] : 0;
}

constexpr u32 lanes(u8 width) {
  constexpr std::array<u32, 9> counts{0, 1, 4, 0, 8, 0, 0, 0, 12};
  return width < counts.size() ? counts[width] : 0;
}

constexpr u32 lane_mbps(u8 speed) {
  constexpr std::array<u32, 5> rates{0, 2500, 5000, 0, 10000};
  return speed < rates.size() ? rates[speed] : 0;
}

}  // namespace barehca::wire::mad
