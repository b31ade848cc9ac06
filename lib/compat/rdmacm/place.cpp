#include "lib/compat/rdmacm/place.hpp"

#include <bit>
#include <cstring>

namespace barehca::rdmacm {
namespace {

/// Programs do not always align their addresses.
template <class Form>
Form read_as(const sockaddr* address) {
  Form form{};
  std::memcpy(&form, address, sizeof form);
  return form;
}

template <class Form>
sockaddr_storage storage_of(const Form& form) {
  sockaddr_storage storage{};
  std::memcpy(&storage, &form, sizeof form);
  return storage;
}

}  // namespace

Place Place::of(const sockaddr* address) {
  require(address != nullptr);
  if (address->sa_family == AF_INET) {
    const auto v4 = read_as<sockaddr_in>(address);
    return {AF_INET, IpAddress::from_v4(be32toh(v4.sin_addr.s_addr)), be16toh(v4.sin_port)};
  }
  if (address->sa_family == AF_INET6) {
    const auto v6 = read_as<sockaddr_in6>(address);
    return {AF_INET6, {std::bit_cast<Gid>(v6.sin6_addr)}, be16toh(v6.sin6_port)};
  }
  require(address->sa_family == AF_IB);
  const auto gid = read_as<sockaddr_ib>(address);
  return {AF_IB, {std::bit_cast<Gid>(gid.sib_addr)}, static_cast<std::uint16_t>(be64toh(gid.sib_sid))};
}

Place Place::of(const SocketAddress& address) {
  return {static_cast<sa_family_t>(address.ip.v4() ? AF_INET : AF_INET6), address.ip, address.port};
}

sockaddr_storage Place::stored(rdma_port_space space) const {
  constexpr std::uint16_t default_pkey = 0xffff;
  if (family == AF_INET) return storage_of(sockaddr_in{AF_INET, htobe16(port), {htobe32(*ip.v4())}});
  if (family == AF_INET6)
    return storage_of(sockaddr_in6{AF_INET6, htobe16(port), 0, std::bit_cast<in6_addr>(ip.bytes)});
  return storage_of(
      sockaddr_ib{.sib_family = AF_IB,
                  .sib_pkey = default_pkey,
                  .sib_addr = std::bit_cast<ib_addr>(ip.bytes),
                  .sib_sid = htobe64(service_id(space, port)),
                  .sib_sid_mask = htobe64(RDMA_IB_IP_PS_MASK | (port != 0 ? RDMA_IB_IP_PORT_MASK : 0))});
}

bool Place::is_loopback() const {
  if (const auto v4 = ip.v4()) return *v4 >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return ip == loopback().ip;
}

bool Place::is_multicast() const {
  constexpr std::uint8_t multicast_prefix = 0xff;
  if (const auto v4 = ip.v4()) return IN_MULTICAST(*v4);
  return ip.bytes[0] == multicast_prefix;
}

Place Place::loopback() const {
  const IpAddress v6{std::bit_cast<Gid>(in6addr_loopback)};
  return {family, family == AF_INET ? IpAddress::from_v4(INADDR_LOOPBACK) : v6, port};
}

socklen_t address_length(sa_family_t family) {
  if (family == AF_INET) return sizeof(sockaddr_in);
  return family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_ib);
}

}  // namespace barehca::rdmacm
