// Names and numbers to addresses. This needs no card.
#include <netdb.h>

#include <memory>

#include "lib/compat/rdmacm/place.hpp"

namespace barehca::rdmacm {
namespace {

struct AddressInfo : rdma_addrinfo {
  /// What the hints leave open follows from what they say.
  explicit AddressInfo(const rdma_addrinfo& hints)
      : rdma_addrinfo{hints.ai_flags, hints.ai_family, hints.ai_qp_type, hints.ai_port_space} {
    const bool for_datagrams = ai_port_space == RDMA_PS_UDP || ai_port_space == RDMA_PS_IPOIB;
    if (ai_qp_type == 0) ai_qp_type = for_datagrams ? IBV_QPT_UD : IBV_QPT_RC;
    if (ai_port_space == 0) ai_port_space = ai_qp_type == IBV_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP;
  }

  void set_source(const Place& place) { set(place, source, ai_src_addr, ai_src_len); }
  void set_destination(const Place& place) { set(place, destination, ai_dst_addr, ai_dst_len); }

  void set(const Place& place, sockaddr_storage& storage, sockaddr*& address, socklen_t& length) {
    storage = place.stored(static_cast<rdma_port_space>(ai_port_space));
    address = reinterpret_cast<sockaddr*>(&storage);
    length = address_length(place.family);
    ai_family = place.family;
  }

  sockaddr_storage source{}, destination{};
};

/// Gives getaddrinfo()'s code. A GID is written as an IPv6 address is.
int look_up(const char* node, const char* service, AddressInfo& into) {
  const bool passive = (into.ai_flags & RAI_PASSIVE) != 0;
  const bool numeric = (into.ai_flags & RAI_NUMERICHOST) != 0;
  const bool gid = into.ai_family == AF_IB && (into.ai_flags & RAI_FAMILY) != 0 && numeric;
  const addrinfo hints{.ai_flags = (passive ? AI_PASSIVE : 0) | (numeric ? AI_NUMERICHOST : 0),
                       .ai_family = gid                       ? AF_INET6
                                    : into.ai_family == AF_IB ? AF_UNSPEC
                                                              : into.ai_family,
                       .ai_socktype = into.ai_qp_type == IBV_QPT_UD ? SOCK_DGRAM : SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int code = getaddrinfo(node, service, &hints, &list); code != 0) return code;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{list, freeaddrinfo};
  Place place = Place::of(list->ai_addr);
  if (gid) place.family = AF_IB;
  passive ? into.set_source(place) : into.set_destination(place);
  return 0;
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_getaddrinfo(const char* node, const char* service, const rdma_addrinfo* hints, rdma_addrinfo** res) {
  int code = 0;
  const int error = error_of([&] {
    const bool named = node != nullptr || service != nullptr;
    require(named || hints != nullptr);
    const rdma_addrinfo wishes = hints != nullptr ? *hints : rdma_addrinfo{};
    auto info = std::make_unique<AddressInfo>(wishes);
    if (named) code = look_up(node, service, *info);
    if (!named && wishes.ai_dst_len != 0) info->set_destination(Place::of(wishes.ai_dst_addr));
    if (info->ai_src_len == 0 && wishes.ai_src_len != 0) info->set_source(Place::of(wishes.ai_src_addr));
    if (code == 0) *res = info.release();
  });
  return error != 0 ? -1 : code;
}

void rdma_freeaddrinfo(rdma_addrinfo* res) { delete static_cast<AddressInfo*>(res); }
