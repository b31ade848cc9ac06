// What a switch adds to the management datagrams that a card knows (InfiniBand volume 1, chapters 14 and 16).
#pragma once

#include "lib/model/transport/management/layout.hpp"

namespace barehca::model::fabric {

using transport::mad_header;
using transport::MadClass;
using transport::MadHeader;
using transport::MadStatus;
using transport::Method;

inline constexpr u32 switch_node = 2;  // node type, and producer of notices

enum class SwitchAttribute : u16 {
  node_description = 0x10,
  node_info = 0x11,
  switch_info = 0x12,
  guid_info = 0x14,
  port_info = 0x15,
  pkey_table = 0x16,
  unicast_table = 0x19,
  multicast_table = 0x1b,
};

struct DirectedRoute {
  static constexpr u32 size = MadHeader::size;
  static constexpr u32 outward_path = 128, return_path = 192, most_hops = 63;
  Field<DirectedRoute> hop_pointer{"hop_pointer", 4, 15, 8};
  Field<DirectedRoute> hop_count{"hop_count", 4, 7, 0};
  Field<DirectedRoute, u16> source{"source", 32, 31, 16};
  Field<DirectedRoute, u16> destination{"destination", 32, 15, 0};
};
inline constexpr DirectedRoute directed_route;

struct SwitchInfo {
  static constexpr u32 size = 64;
  Field<SwitchInfo> unicast_capacity{"unicast_capacity", 0, 31, 16};
  Field<SwitchInfo> multicast_capacity{"multicast_capacity", 4, 31, 16};
  Field<SwitchInfo, u16> top_lid{"top_lid", 4, 15, 0};
  Field<SwitchInfo> default_ports{"default_ports", 8, 31, 8};
  Field<SwitchInfo> life_time{"life_time", 8, 7, 3};
  Field<SwitchInfo, bool> port_changed{"port_changed", 8, 2, 2};
};
inline constexpr SwitchInfo switch_info;

/// The details of trap 128: the state of some port has changed.
struct PortChangeNotice {
  static constexpr u32 size = 64;
  Field<PortChangeNotice, u16> switch_lid{"switch_lid", 8, 15, 0};
};
inline constexpr PortChangeNotice port_change_notice;

inline constexpr Field<transport::CounterBlock, u64> relay_errors{"relay_errors", 12, 31, 16};

}  // namespace barehca::model::fabric
