// ARP for IPv4 with InfiniBand's link addresses (RFC 826, and RFC 4391 section 9.2).
#pragma once

#include "lib/ipoib/frame.hpp"

namespace barehca::ipoib {

struct Arp {
  static constexpr u32 size = 56;
  enum class Operation : u16 { request = 1, reply = 2 };

  Operation operation = Operation::request;
  LinkAddress sender;
  u32 sender_ip = 0;  ///< 10.0.0.1 is 0x0a000001.
  LinkAddress target;
  u32 target_ip = 0;

  bool operator==(const Arp&) const = default;
};

/// From a Frame's payload. Nothing if it is short, of another kind, or from an address that no port can have.
[[nodiscard]] std::optional<Arp> parse_arp(ConstBytes payload);

/// Writes Arp::size bytes, which belong after a header of type_arp.
void write_arp(u8* into, const Arp& packet);

}  // namespace barehca::ipoib
