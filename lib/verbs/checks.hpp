// Checks of arguments. Each throws an Error that names the field, its value and the limit.
#pragma once

#include <barehca/device_info.hpp>
#include <barehca/endpoint.hpp>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::verbs {

inline constexpr u32 max_24_bits = 0xffffff;
inline constexpr u32 largest_mtu = 4096;

/// "RC", "UC" or "UD". Throws for any other value.
const char* name_of(Transport transport);

void check_at_most(std::string_view field, u64 value, u64 limit);
void check_range(std::string_view field, u64 value, u64 least, u64 most);
void check_index(std::string_view field, u64 index, u64 entries);
void check_capability(const DeviceInfo& device, Capability needed, std::string_view feature);
void check_port(const DeviceInfo& device, std::string_view field, u8 port);
void check_mtu(std::string_view field, u32 mtu, u32 limit);
void check_access(std::string_view field, Access access);
void check_address(const DeviceInfo& device, std::string_view field, const Address& address);
void check_endpoint(const Endpoint& endpoint);

/// Returns what to ask the family for: at least one of each, and no receive queue beside an SRQ.
QpSizes checked_sizes(const DeviceInfo& device, Transport transport, QpSizes sizes, bool has_srq);

}  // namespace barehca::verbs
