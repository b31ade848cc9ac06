#include "lib/ipoib/groups.hpp"

#include <algorithm>

namespace barehca::ipoib {
namespace {

constexpr u16 ipv4_signature = 0x401b;
constexpr u16 ipv6_signature = 0x601b;
constexpr u32 group_id_offset = 6;

Gid group_prefix(u16 signature, u16 pkey) {
  constexpr u16 transient_link_local = 0xff12;
  constexpr u16 full_member = 0x8000;
  Gid gid{};
  store_be<u16>(&gid[0], transient_link_local);
  store_be<u16>(&gid[2], signature);
  store_be<u16>(&gid[4], pkey | full_member);
  return gid;
}

Gid ipv4_group_numbered(u16 pkey, u32 number) {
  Gid gid = group_prefix(ipv4_signature, pkey);
  store_be<u32>(&gid[gid.size() - sizeof number], number);
  return gid;
}

}  // namespace

Gid broadcast_group(u16 pkey) { return ipv4_group_numbered(pkey, ~u32{0}); }

Gid ipv4_group(u16 pkey, u32 address) {
  constexpr u32 group_bits = 0x0fffffff;
  return ipv4_group_numbered(pkey, address & group_bits);
}

Gid ipv6_group(u16 pkey, const std::array<u8, 16>& address) {
  Gid gid = group_prefix(ipv6_signature, pkey);
  std::copy(address.begin() + group_id_offset, address.end(), gid.begin() + group_id_offset);
  return gid;
}

}  // namespace barehca::ipoib
