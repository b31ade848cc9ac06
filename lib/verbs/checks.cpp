#include "lib/verbs/checks.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::verbs {
namespace {

constexpr u32 max_service_level = 15;
constexpr u32 max_path_bits = 0x7f;
constexpr u32 max_flow_label = 0xfffff;
constexpr u32 max_unicast_lid = 0xbfff;

}  // namespace

const char* name_of(Transport transport) {
  switch (transport) {
    case Transport::rc:
      return "RC";
    case Transport::uc:
      return "UC";
    case Transport::ud:
      return "UD";
  }
  fail(std::errc::invalid_argument, "transport {} is none of RC, UC and UD", value_of(transport));
}

void check_at_most(std::string_view field, u64 value, u64 limit) {
  if (value > limit) fail(std::errc::invalid_argument, "{} is {}, but the limit is {}", field, value, limit);
}

void check_range(std::string_view field, u64 value, u64 least, u64 most) {
  if (value < least || value > most) {
    fail(std::errc::invalid_argument, "{} is {}, but must be from {} to {}", field, value, least, most);
  }
}

void check_index(std::string_view field, u64 index, u64 entries) {
  if (index >= entries) {
    fail(std::errc::invalid_argument, "{} is {}, but the table has {} entries, from 0", field, index,
         entries);
  }
}

void check_capability(const DeviceInfo& device, Capability needed, std::string_view feature) {
  if (!has(device.capabilities, needed)) {
    fail(std::errc::operation_not_supported, "{} does not support {}", device.name, feature);
  }
}

void check_port(const DeviceInfo& device, std::string_view field, u8 port) {
  if (port == device.ports + 1 && !device.unsupported_port.empty()) {
    fail(std::errc::operation_not_supported, "{}: {}", device.name, device.unsupported_port);
  }
  if (port < 1 || port > device.ports) {
    fail(std::errc::invalid_argument, "{} is {}, but {} has {} port{}, numbered from 1", field, port,
         device.name, device.ports, device.ports == 1 ? "" : "s");
  }
}

void check_mtu(std::string_view field, u32 mtu, u32 limit) {
  constexpr u32 smallest_mtu = 256;
  if (!std::has_single_bit(mtu) || mtu < smallest_mtu || mtu > limit) {
    fail(std::errc::invalid_argument, "{} is {}, but must be a power of two from {} to {}", field, mtu,
         smallest_mtu, limit);
  }
}

void check_access(std::string_view field, Access access) {
  constexpr Access all =
      Access::local_write | Access::remote_write | Access::remote_read | Access::remote_atomic;
  if (!has(all, access)) {
    fail(std::errc::invalid_argument, "{} is {:#x}, but the only rights are those in {:#x}", field,
         value_of(access), value_of(all));
  }
}

void check_address(const DeviceInfo& device, std::string_view field, const Address& address) {
  if (address.lid == Lid{} && !address.global) {
    fail(std::errc::invalid_argument, "{}.lid is 0, which no port has; wait until the peer's port is active",
         field);
  }
  // A part's name is put together only for a refusal, so that a good address needs no memory.
  const auto at_most = [&](const char* part, u32 value, u32 limit) {
    if (value > limit) check_at_most(fmt::format("{}.{}", field, part), value, limit);
  };
  at_most("service_level", address.service_level, max_service_level);
  at_most("source_path_bits", address.source_path_bits, max_path_bits);
  if (!address.global) return;
  if (const u32 index = address.global->source_gid_index; index >= device.limits.gids) {
    check_index(fmt::format("{}.global.source_gid_index", field), index, device.limits.gids);
  }
  at_most("global.flow_label", address.global->flow_label, max_flow_label);
}

void check_endpoint(const Endpoint& endpoint) {
  name_of(endpoint.transport);
  check_range("the endpoint's lid", value_of(endpoint.lid), 1, max_unicast_lid);
  check_at_most("the endpoint's qpn", value_of(endpoint.qpn), max_24_bits);
  check_at_most("the endpoint's psn", endpoint.psn, max_24_bits);
  check_mtu("the endpoint's mtu", endpoint.mtu, largest_mtu);
}

QpSizes checked_sizes(const DeviceInfo& device, Transport transport, QpSizes sizes, bool has_srq) {
  const QpSizes& most = device.limits.of(transport).sizes;
  const auto check = [&](const char* field, u32 value, u32 limit) {
    if (value <= limit) return;
    fail(std::errc::invalid_argument, "sizes.{} is {}, but the limit for {} is {}", field, value,
         name_of(transport), limit);
  };
  sizes.send_depth = std::max(sizes.send_depth, 1U);
  sizes.gather = std::max(sizes.gather, 1U);
  sizes.receive_depth = has_srq ? 0 : std::max(sizes.receive_depth, 1U);
  sizes.scatter = has_srq ? 0 : std::max(sizes.scatter, 1U);
  check("send_depth", sizes.send_depth, most.send_depth);
  check("receive_depth", sizes.receive_depth, most.receive_depth);
  check("gather", sizes.gather, most.gather);
  check("scatter", sizes.scatter, most.scatter);
  check("inline_bytes", sizes.inline_bytes, most.inline_bytes);
  return sizes;
}

}  // namespace barehca::verbs
