#include "lib/ipoib/arp.hpp"

#include <algorithm>

#include "lib/ipoib/groups.hpp"

namespace barehca::ipoib {
namespace {

/// Hardware type InfiniBand, protocol IPv4, and the sizes of their addresses.
constexpr std::array<u8, 6> preamble{0, 32, 0x08, 0x00, LinkAddress::size, sizeof(u32)};

constexpr u32 operation_offset = preamble.size();
constexpr u32 sender_offset = operation_offset + sizeof(u16);
constexpr u32 sender_ip_offset = sender_offset + LinkAddress::size;
constexpr u32 target_offset = sender_ip_offset + sizeof(u32);
constexpr u32 target_ip_offset = target_offset + LinkAddress::size;
static_assert(target_ip_offset + sizeof(u32) == Arp::size);

}  // namespace

std::optional<Arp> parse_arp(ConstBytes payload) {
  if (payload.size() < Arp::size || !std::ranges::equal(payload.first(preamble.size()), preamble)) return {};
  const Arp packet{
      .operation = Arp::Operation{load_be<u16>(&payload[operation_offset])},
      .sender = LinkAddress::read(&payload[sender_offset]),
      .sender_ip = load_be<u32>(&payload[sender_ip_offset]),
      .target = LinkAddress::read(&payload[target_offset]),
      .target_ip = load_be<u32>(&payload[target_ip_offset]),
  };
  if (packet.operation != Arp::Operation::request && packet.operation != Arp::Operation::reply) return {};
  if (!is_unicast(packet.sender)) return {};
  return packet;
}

void write_arp(u8* into, const Arp& packet) {
  store(into, preamble);
  store_be<u16>(into + operation_offset, value_of(packet.operation));
  packet.sender.write(into + sender_offset);
  store_be<u32>(into + sender_ip_offset, packet.sender_ip);
  packet.target.write(into + target_offset);
  store_be<u32>(into + target_ip_offset, packet.target_ip);
}

}  // namespace barehca::ipoib
