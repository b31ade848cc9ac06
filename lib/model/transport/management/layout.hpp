// Management datagrams as the card's firmware reads them (InfiniBand volume 1, chapters 13, 14 and 16).
// The host side has layouts of its own on purpose: a mistake in one is then seen by the other.
#pragma once

#include "lib/base/field.hpp"

namespace barehca::model::transport {

enum class MadClass : u8 {
  subnet = 0x01,
  performance = 0x04,
  first_vendor = 0x09,
  second_vendor = 0x0a,
  subnet_directed = 0x81,
};

enum class Method : u8 { get = 0x01, set = 0x02, trap = 0x05, trap_repress = 0x07, get_response = 0x81 };

enum class MadStatus : u16 {
  success = 0x00,
  bad_version = 0x04,
  unsupported_method = 0x08,
  unsupported_attribute = 0x0c,
  invalid_value = 0x1c,
};

enum class SubnetAttribute : u16 {
  notice = 0x02,
  node_description = 0x10,
  node_info = 0x11,
  guid_info = 0x14,
  port_info = 0x15,
  pkey_table = 0x16,
  lane_mapping = 0x17,
  lane_arbitration = 0x18,
  led_info = 0x31,
};

enum class PerformanceAttribute : u16 { class_port_info = 0x01, port_counters = 0x12 };

struct MadHeader {
  static constexpr u32 size = 256;
  static constexpr u32 data_offset = 64;  // in subnet and performance management alike
  static constexpr u32 subnet_data_size = 64;
  Field<MadHeader> base_version{"base_version", 0, 31, 24};
  Field<MadHeader, MadClass> management_class{"management_class", 0, 23, 16};
  Field<MadHeader> class_version{"class_version", 0, 15, 8};
  Field<MadHeader, Method> method{"method", 0, 7, 0};
  Field<MadHeader, bool> returning{"returning", 4, 31, 31};
  Field<MadHeader, MadStatus> status{"status", 4, 30, 16};
  Field<MadHeader, u64> transaction{"transaction", 8, 63, 0};
  Field<MadHeader, u16> attribute{"attribute", 16, 31, 16};
  Field<MadHeader> modifier{"modifier", 20, 31, 0};
  Field<MadHeader, u64> m_key{"m_key", 24, 63, 0};
};
inline constexpr MadHeader mad_header;

struct NodeInfo {
  static constexpr u32 size = 64;
  Field<NodeInfo> base_version{"base_version", 0, 31, 24};
  Field<NodeInfo> class_version{"class_version", 0, 23, 16};
  Field<NodeInfo> node_type{"node_type", 0, 15, 8};
  Field<NodeInfo> ports{"ports", 0, 7, 0};
  Field<NodeInfo, u64> system_image_guid{"system_image_guid", 4, 63, 0};
  Field<NodeInfo, u64> node_guid{"node_guid", 12, 63, 0};
  Field<NodeInfo, u64> port_guid{"port_guid", 20, 63, 0};
  Field<NodeInfo> partitions{"partitions", 28, 31, 16};
  Field<NodeInfo> device_id{"device_id", 28, 15, 0};
  Field<NodeInfo> revision{"revision", 32, 31, 0};
  Field<NodeInfo> local_port{"local_port", 36, 31, 24};
  Field<NodeInfo> vendor_id{"vendor_id", 36, 23, 0};
};
inline constexpr NodeInfo node_info;

enum class PhysicalState : u8 { unchanged = 0, sleep = 1, polling = 2, disabled = 3, link_up = 5 };

struct PortInfo {
  static constexpr u32 size = 64;
  Field<PortInfo, u64> m_key{"m_key", 0, 63, 0};
  Field<PortInfo, u64> gid_prefix{"gid_prefix", 8, 63, 0};
  Field<PortInfo, u16> lid{"lid", 16, 31, 16};
  Field<PortInfo, u16> sm_lid{"sm_lid", 16, 15, 0};
  Field<PortInfo> capability_mask{"capability_mask", 20, 31, 0};
  Field<PortInfo, u16> m_key_lease{"m_key_lease", 24, 15, 0};
  Field<PortInfo> local_port{"local_port", 28, 31, 24};
  Field<PortInfo, u8> widths_enabled{"widths_enabled", 28, 23, 16};
  Field<PortInfo, u8> widths_supported{"widths_supported", 28, 15, 8};
  Field<PortInfo, u8> width_active{"width_active", 28, 7, 0};
  Field<PortInfo, u8> speeds_supported{"speeds_supported", 32, 31, 28};
  Field<PortInfo, u8> state{"state", 32, 27, 24};
  Field<PortInfo, PhysicalState> physical_state{"physical_state", 32, 23, 20};
  Field<PortInfo, u8> link_down_default{"link_down_default", 32, 19, 16};
  Field<PortInfo, u8> m_key_protection{"m_key_protection", 32, 15, 14};
  Field<PortInfo, u8> lmc{"lmc", 32, 10, 8};
  Field<PortInfo, u8> speed_active{"speed_active", 32, 7, 4};
  Field<PortInfo, u8> speeds_enabled{"speeds_enabled", 32, 3, 0};
  Field<PortInfo> neighbour_mtu{"neighbour_mtu", 36, 31, 28};
  Field<PortInfo, u8> sm_service_level{"sm_service_level", 36, 27, 24};
  Field<PortInfo> vl_capability{"vl_capability", 36, 23, 20};
  Field<PortInfo, u8> high_priority_limit{"high_priority_limit", 36, 15, 8};
  Field<PortInfo> high_priority_entries{"high_priority_entries", 36, 7, 0};
  Field<PortInfo> low_priority_entries{"low_priority_entries", 40, 31, 24};
  Field<PortInfo> mtu_capability{"mtu_capability", 40, 19, 16};
  Field<PortInfo> operational_vls{"operational_vls", 40, 7, 4};
  Field<PortInfo, u64> m_key_violations{"m_key_violations", 44, 31, 16};
  Field<PortInfo, u64> p_key_violations{"p_key_violations", 44, 15, 0};
  Field<PortInfo, u64> q_key_violations{"q_key_violations", 48, 31, 16};
  Field<PortInfo> guids{"guids", 48, 15, 8};
  Field<PortInfo, bool> client_reregister{"client_reregister", 48, 7, 7};
  Field<PortInfo, u8> subnet_timeout{"subnet_timeout", 48, 4, 0};
  Field<PortInfo> response_time{"response_time", 52, 28, 24};
  Field<PortInfo, u8> error_thresholds{"error_thresholds", 52, 23, 16};
};
inline constexpr PortInfo port_info;

/// A generic notice, with the details of the two traps that the firmware sends.
struct Notice {
  static constexpr u32 size = 64;
  Field<Notice, bool> generic{"generic", 0, 31, 31};
  Field<Notice> type{"type", 0, 30, 24};
  Field<Notice> producer{"producer", 0, 23, 0};
  Field<Notice> trap_number{"trap_number", 4, 31, 16};
  Field<Notice> issuer_lid{"issuer_lid", 4, 15, 0};
  Field<Notice> lid{"lid", 12, 31, 16};
  Field<Notice> capability_mask{"capability_mask", 16, 31, 0};
  Field<Notice, Method> refused_method{"refused_method", 16, 31, 24};
  Field<Notice> refused_attribute{"refused_attribute", 16, 15, 0};
  Field<Notice> refused_modifier{"refused_modifier", 20, 31, 0};
  Field<Notice, u64> refused_m_key{"refused_m_key", 24, 63, 0};
};
inline constexpr Notice notice;

struct ClassPortInfo {
  static constexpr u32 size = 72;
  Field<ClassPortInfo> base_version{"base_version", 0, 31, 24};
  Field<ClassPortInfo> class_version{"class_version", 0, 23, 16};
  Field<ClassPortInfo> response_time{"response_time", 4, 4, 0};
};
inline constexpr ClassPortInfo class_port_info;

struct CounterBlock {
  static constexpr u32 size = 44;
  Field<CounterBlock> port{"port", 0, 23, 16};
  Field<CounterBlock> selected{"selected", 0, 15, 0};
  Field<CounterBlock, u64> link_downs{"link_downs", 4, 7, 0};
  Field<CounterBlock, u64> receive_errors{"receive_errors", 8, 31, 16};
  Field<CounterBlock, u64> transmit_discards{"transmit_discards", 12, 15, 0};
  Field<CounterBlock, u64> vl15_dropped{"vl15_dropped", 20, 15, 0};
  Field<CounterBlock, u64> transmit_words{"transmit_words", 24, 31, 0};
  Field<CounterBlock, u64> receive_words{"receive_words", 28, 31, 0};
  Field<CounterBlock, u64> transmit_packets{"transmit_packets", 32, 31, 0};
  Field<CounterBlock, u64> receive_packets{"receive_packets", 36, 31, 0};
};
inline constexpr CounterBlock counter_block;

inline constexpr u32 mad_version = 1;
inline constexpr u32 channel_adapter = 1;      // node type, and producer of notices
inline constexpr u32 response_time_code = 18;  // about a second: the host relays every request

}  // namespace barehca::model::transport
