// Management datagrams (InfiniBand specification volume 1, sections 13.4 and 14.2.1).
#pragma once

#include <barehca/types.hpp>

#include "lib/base/field.hpp"

namespace barehca::wire::mad {

enum class Class : u8 {
  lid_routed = 0x01,
  subnet_administration = 0x03,
  performance = 0x04,
  connection = 0x07,
  firmware_vendor_1 = 0x09,
  firmware_vendor_2 = 0x0a,
  directed_route = 0x81,
};

enum class Method : u8 {
  get = 0x01,
  set = 0x02,
  send = 0x03,
  trap = 0x05,
  report = 0x06,
  trap_repress = 0x07,
  get_table = 0x12,  // this and the next are Class::subnet_administration's
  remove = 0x15,
  get_response = 0x81,
  report_response = 0x86,
};

/// A number has its meaning only within a class.
enum class Attribute : u16 {
  class_port_info = 0x01,
  notice = 0x02,
  node_description = 0x10,
  node_info = 0x11,
  switch_info = 0x12,
  guid_info = 0x14,
  port_info = 0x15,
  pkey_table = 0x16,
  sl_to_vl_table = 0x17,
  unicast_table = 0x19,
  multicast_table = 0x1b,
  sm_info = 0x20,
  first_vendor = 0xff00,

  port_counters = 0x12,  // Class::performance
};

inline constexpr u8 base_version = 1;
inline constexpr u8 response_bit = 0x80;  // of a method
inline constexpr u16 status_bad_version = 0x0004;
inline constexpr u16 status_unsupported = 0x000c;  // "method and attribute"
inline constexpr u16 status_invalid_value = 0x001c;
inline constexpr Lid permissive_lid{0xffff};
inline constexpr u32 general_services_qkey = 0x80010000;

struct Header {
  static constexpr u32 size = 256;
  Field<Header, u8> base_version{"base_version", 0x00, 31, 24};
  Field<Header, Class> management_class{"class", 0x00, 23, 16};
  Field<Header, u8> class_version{"class_version", 0x00, 15, 8};
  Field<Header, Method> method{"method", 0x00, 7, 0};
  Field<Header, u16> status{"status", 0x04, 30, 16};  // without the bit that directed routes take
  Field<Header, u64> transaction{"transaction", 0x08, 63, 0};
  Field<Header, Attribute> attribute{"attribute", 0x10, 31, 16};
  Field<Header> modifier{"modifier", 0x14, 31, 0};

  Field<Header, u64> m_key{"m_key", 0x18, 63, 0};  // subnet management only

  // Class::directed_route only.
  Field<Header, bool> returning{"returning", 0x04, 31, 31};
  Field<Header, u8> hop_pointer{"hop_pointer", 0x04, 15, 8};
  Field<Header, u8> hop_count{"hop_count", 0x04, 7, 0};
  Field<Header, Lid> route_source{"route_source", 0x20, 31, 16};
  Field<Header, Lid> route_destination{"route_destination", 0x20, 15, 0};
};
inline constexpr Header header;

using Mad = Image<Header>;

/// Where the attribute lies, in the subnet management and performance classes.
inline constexpr u32 data_offset = 64;
inline constexpr u32 smp_data_size = 64;

/// A directed route's two lists of ports. Entry 0 of each is unused.
inline constexpr u32 initial_path_offset = 128;
inline constexpr u32 return_path_offset = 192;
inline constexpr u32 max_hops = 63;

/// These travel on QP0, and all others on QP1.
constexpr bool is_subnet_management(Class value) {
  return value == Class::lid_routed || value == Class::directed_route;
}

constexpr bool is_response(Method method) { return (value_of(method) & response_bit) != 0; }

constexpr Method response_to(Method method) {
  return method == Method::set ? Method::get_response : static_cast<Method>(value_of(method) | response_bit);
}

/// For the classes whose version is 1.
inline Mad make_request(Class management_class, Method method, Attribute attribute, u32 modifier = 0) {
  Mad mad;
  mad.set(header.base_version, base_version).set(header.management_class, management_class);
  mad.set(header.class_version, 1).set(header.method, method);
  mad.set(header.attribute, attribute).set(header.modifier, modifier);
  return mad;
}

}  // namespace barehca::wire::mad
