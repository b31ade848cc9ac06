// Subnet administration: path records and multicast membership (InfiniBand specification volume 1, 15.2).
#pragma once

#include "lib/wire/mad_attributes.hpp"

namespace barehca::fabric::sa {

namespace mad = wire::mad;
using mad::Mad;

inline constexpr u8 class_version = 2;
inline constexpr mad::Attribute path_attribute{0x35};
inline constexpr mad::Attribute member_attribute{0x38};

/// The class's own part of a response's status.
enum class Refusal : u16 {
  none = 0,
  no_resources = 0x100,
  invalid_request = 0x200,
  no_records = 0x300,
  invalid_gid = 0x500,
  insufficient_components = 0x600,
  denied = 0x700,
};
inline constexpr u16 status_busy = 0x0001;

/// A few words on any status but 0.
const char* describe_status(u16 status);

/// What follows the common header.
struct Header {
  static constexpr u32 offset = 24;
  static constexpr u32 size = 32;
  Field<Header, bool> segmented{"segmented", 0x00, 8, 8};
  Field<Header, u16> record_words{"record_words", 0x14, 31, 16};  // of 8 bytes
  Field<Header, u64> components{"components", 0x18, 63, 0};       // which fields of the record count
};
inline constexpr Header header;
inline constexpr u32 record_offset = Header::offset + Header::size;

/// How a request's MTU, rate or lifetime is meant. A response's are exact.
enum class Selector : u8 { greater, less, exactly, best };

struct PathLayout {
  static constexpr u32 size = 64;
  static constexpr u32 destination_offset = 0x08;
  static constexpr u32 source_offset = 0x18;
  Field<PathLayout, u64> service_id{"service_id", 0x00, 63, 0};
  Field<PathLayout, Lid> destination_lid{"destination_lid", 0x28, 31, 16};
  Field<PathLayout, Lid> source_lid{"source_lid", 0x28, 15, 0};
  Field<PathLayout> flow_label{"flow_label", 0x2c, 27, 8};
  Field<PathLayout, u8> hop_limit{"hop_limit", 0x2c, 7, 0};
  Field<PathLayout, u8> traffic_class{"traffic_class", 0x30, 31, 24};
  Field<PathLayout, bool> reversible{"reversible", 0x30, 23, 23};
  Field<PathLayout, u8> count{"count", 0x30, 22, 16};
  Field<PathLayout, u16> pkey{"pkey", 0x30, 15, 0};
  Field<PathLayout, u8> service_level{"service_level", 0x34, 19, 16};
  Field<PathLayout, Selector> mtu_selector{"mtu_selector", 0x34, 15, 14};
  Field<PathLayout, u8> mtu{"mtu", 0x34, 13, 8};
  Field<PathLayout, Selector> rate_selector{"rate_selector", 0x34, 7, 6};
  Field<PathLayout, u8> rate{"rate", 0x34, 5, 0};
  Field<PathLayout, Selector> lifetime_selector{"lifetime_selector", 0x38, 31, 30};
  Field<PathLayout, u8> lifetime{"lifetime", 0x38, 29, 24};
};
inline constexpr PathLayout path;

namespace path_component {
inline constexpr u64 service_id = 3, destination = 1 << 2, source = 1 << 3, destination_lid = 1 << 4,
                     source_lid = 1 << 5, traffic_class = 1 << 10, reversible = 1 << 11, count = 1 << 12,
                     pkey = 1 << 13, mtu_selector = 1 << 16, mtu = 1 << 17;
}

struct MemberLayout {
  static constexpr u32 size = 56;
  static constexpr u32 group_offset = 0x00;
  static constexpr u32 port_offset = 0x10;
  Field<MemberLayout> qkey{"qkey", 0x20, 31, 0};
  Field<MemberLayout, Lid> lid{"lid", 0x24, 31, 16};
  Field<MemberLayout, Selector> mtu_selector{"mtu_selector", 0x24, 15, 14};
  Field<MemberLayout, u8> mtu{"mtu", 0x24, 13, 8};
  Field<MemberLayout, u8> traffic_class{"traffic_class", 0x24, 7, 0};
  Field<MemberLayout, u16> pkey{"pkey", 0x28, 31, 16};
  Field<MemberLayout, Selector> rate_selector{"rate_selector", 0x28, 15, 14};
  Field<MemberLayout, u8> rate{"rate", 0x28, 13, 8};
  Field<MemberLayout, Selector> lifetime_selector{"lifetime_selector", 0x28, 7, 6};
  Field<MemberLayout, u8> lifetime{"lifetime", 0x28, 5, 0};
  Field<MemberLayout, u8> service_level{"service_level", 0x2c, 31, 28};
  Field<MemberLayout> flow_label{"flow_label", 0x2c, 27, 8};
  Field<MemberLayout, u8> hop_limit{"hop_limit", 0x2c, 7, 0};
  Field<MemberLayout, u8> scope{"scope", 0x30, 31, 28};
  Field<MemberLayout, u8> join_state{"join_state", 0x30, 27, 24};
};
inline constexpr MemberLayout member;

namespace member_component {
inline constexpr u64 group = 1, port = 1 << 1, qkey = 1 << 2, mtu_selector = 1 << 4, mtu = 1 << 5,
                     traffic_class = 1 << 6, pkey = 1 << 7, rate_selector = 1 << 8, rate = 1 << 9,
                     service_level = 1 << 12, flow_label = 1 << 13, hop_limit = 1 << 14, join_state = 1 << 16;

/// A join needs the first, and one that creates its group needs both.
inline constexpr u64 to_join = group | port | join_state;
inline constexpr u64 to_create = qkey | traffic_class | pkey | service_level | flow_label;
}  // namespace member_component

/// Bits of a join state. Only these two kinds of member create a group and keep it alive.
inline constexpr u8 full_member = 1, send_only_full_member = 8;

inline constexpr Lid first_multicast_lid{0xc000};
inline constexpr u16 pkey_partition_bits = 0x7fff;

constexpr bool is_unicast(Lid lid) { return lid != Lid{} && lid < first_multicast_lid; }
constexpr bool is_multicast(Lid lid) { return lid >= first_multicast_lid && lid != mad::permissive_lid; }
constexpr bool same_partition(u16 a, u16 b) { return ((a ^ b) & pkey_partition_bits) == 0; }

/// 0 for a code that it does not know.
u32 rate_mbps(u8 code);

/// The fastest that is no faster than `mbps`, or else the slowest.
u8 rate_code(u32 mbps);

/// For 256, 512, 1024, 2048 and 4096.
constexpr u8 mtu_code(u32 bytes) { return static_cast<u8>(log2_up(bytes / 128)); }

template <class Layout>
Gid gid_at(const Image<Layout>& record, u32 offset) {
  return load<Gid>(&record.bytes[offset]);
}

template <class Layout>
void set_gid(Image<Layout>& record, u32 offset, const Gid& gid) {
  store(&record.bytes[offset], gid);
}

template <class Layout>
Image<Layout> record_of(const Mad& packet) {
  return packet.part<Layout>(record_offset);
}

inline u64 components_of(const Mad& packet) {
  return packet.part<Header>(Header::offset).get(header.components);
}

template <class Layout>
Mad make_request(mad::Method method, mad::Attribute attribute, u64 components, const Image<Layout>& record) {
  Mad request = mad::make_request(mad::Class::subnet_administration, method, attribute);
  request.set(mad::header.class_version, class_version).set_part(record_offset, record);
  return request.set_part(Header::offset, Image<Header>{}.set(header.components, components));
}

}  // namespace barehca::fabric::sa
