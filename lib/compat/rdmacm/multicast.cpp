#include "lib/compat/rdmacm/multicast.hpp"

#include <algorithm>

#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/qp_states.hpp"
#include "lib/compat/rdmacm/resolving.hpp"

namespace barehca::rdmacm {

struct Join {
  Place place;
  void* context = nullptr;
  bool send_only = false;
  std::shared_ptr<Membership> membership;
  std::optional<Watches::Watch> watch;
  Group group;  ///< As the program was told.
  bool attached = false;
};

namespace {

// RFC 4391's groups: ff12, a signature, the P_Key, and the end of the IP address.
constexpr std::uint16_t transient_link_local = 0xff12;
constexpr std::uint16_t ipv4_signature = 0x401b;
constexpr std::uint16_t ipv6_signature = 0x601b;
constexpr std::uint16_t assigned_signature = 0xa01b;  ///< Of a GID that a subnet manager chose.

struct GroupName {
  __be16 prefix, signature, pkey;
  std::array<std::uint8_t, 10> tail;
};

/// Of an IPv4 group only the last four bytes of `address` count, and of an IPv6 group the last ten.
Gid ip_group(const Id& id, std::uint16_t signature, const IpAddress& address) {
  constexpr std::uint16_t full_member = 0x8000;
  GroupName name{htobe16(transient_link_local), htobe16(signature),
                 htobe16(be16toh(id.route.addr.addr.ibaddr.pkey) | full_member)};
  const std::size_t counted = address.v4() ? sizeof(in_addr) : name.tail.size();
  std::copy_n(address.bytes.rbegin(), counted, name.tail.rbegin());
  return std::bit_cast<Gid>(name);
}

Event& post(Id& id, const Join& join, rdma_cm_event_type type, int status = 0) {
  Event& event = id.post(type, status);
  event.join = &join;
  event.param.ud.private_data = join.context;
  return event;
}

/// As on Linux, the program must now leave the group, and may join it again.
void fail_join(Id& id, Join& join, int error) {
  join.watch.reset();
  join.membership = nullptr;
  post(id, join, RDMA_CM_EVENT_MULTICAST_ERROR, -error);
}

/// The library joins again by itself. The program need hear only if its address handle no longer fits.
void check_membership(Id& id, Join& join) {
  const int error = error_of([&] {
    const std::optional<Group> now = join.membership->poll();
    require(!now || (now->address() == join.group.address() && now->qkey == join.group.qkey), ENETRESET);
  });
  if (error != 0) fail_join(id, join, error);
}

void attach_qp(Event& event, Join& join) {
  ibv_qp* const qp = event.id->qp;
  if (qp == nullptr || join.send_only) return;
  const auto gid = std::bit_cast<ibv_gid>(join.group.gid);
  event.status = -ibv_attach_mcast(qp, &gid, value_of(join.group.lid));
  join.attached = event.status == 0;
  if (!join.attached) event.event = RDMA_CM_EVENT_MULTICAST_ERROR;
}

void announce(Id& id, Join& join, const Group& group) {
  join.group = group;
  join.watch.emplace(id.host.watches, join.membership->descriptor(),
                     [&id, &join] { check_membership(id, join); });
  Event& event = post(id, join, RDMA_CM_EVENT_MULTICAST_JOIN);
  event.param.ud.ah_attr = ibverbs::verbs_address(group.address(), id.port_num);
  event.param.ud.qp_num = value_of(multicast_qpn);
  event.param.ud.qkey = group.qkey;
  event.on_taking = [&join](Event& taken) { attach_qp(taken, join); };
}

void join_group(Id& id, const Place& place, bool send_only, void* context) {
  require(id.is_datagram() && id.verbs != nullptr);
  require(id.stage == Stage::bound || id.stage == Stage::address_resolved);
  const auto join = std::make_shared<Join>();
  join->place = place;
  join->context = context;
  join->send_only = send_only;
  join->membership = std::make_shared<Membership>(
      id.host.port()->join(group_gid(id, place), {.send_only = send_only, .qkey = qkey_of(id)}));

  // The program may leave before the answer comes.
  const std::weak_ptr<Join> pending = join;
  const auto lookup = [pending, membership = join->membership](Port&) -> Host::Finish {
    return [pending, group = membership->wait(least_patience)](Id& member) {
      if (const auto joined = pending.lock()) announce(member, *joined, group);
    };
  };
  id.host.in_background(id, lookup, [pending](Id& member, int error) {
    if (const auto failed = pending.lock()) fail_join(member, *failed, error);
  });
  id.joins.push_back(join);
}

void leave_group(Id& id, const Place& place) {
  const auto found = std::ranges::find_if(id.joins, [&](const auto& join) { return join->place == place; });
  require(found != id.joins.end(), EADDRNOTAVAIL);
  const Join& join = **found;
  const auto gid = std::bit_cast<ibv_gid>(join.group.gid);
  if (join.attached && id.qp != nullptr) ibv_detach_mcast(id.qp, &gid, value_of(join.group.lid));
  id.queue->withdraw([&](const Event& event) { return event.join == &join; });
  id.joins.erase(found);
}

}  // namespace

Gid group_gid(const Id& id, const Place& place) {
  constexpr std::uint32_t ipv4_group_bits = 0x0fffffff;
  if (place.is_any()) return {};
  if (place.is_gid() || be16toh(std::bit_cast<GroupName>(place.ip.bytes).signature) == assigned_signature)
    return place.ip.bytes;
  const auto v4 = place.ip.v4();
  std::uint16_t signature = v4 ? ipv4_signature : ipv6_signature;
  // The UDP port space has another Q_Key than IP over InfiniBand, and so groups of its own.
  if (id.ps == RDMA_PS_UDP) signature = (signature & 0xff00) | 0x01;
  return ip_group(id, signature, v4 ? IpAddress::from_v4(*v4 & ipv4_group_bits) : place.ip);
}

std::uint32_t broadcast_qkey(const Id& id) {
  const Gid broadcast = ip_group(id, ipv4_signature, IpAddress::from_v4(INADDR_BROADCAST));
  return id.host.port()->join(broadcast, {.create = false}).wait(least_patience).qkey;
}

}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_join_multicast(rdma_cm_id* id, sockaddr* addr, void* context) {
  return control_and_complete(id, [&](Id& member) { join_group(member, Place::of(addr), false, context); });
}

int rdma_join_multicast_ex(rdma_cm_id* id, rdma_cm_join_mc_attr_ex* mc_join_attr, void* context) {
  return control_and_complete(id, [&](Id& member) {
    const auto [given, flags, address] = *mc_join_attr;
    require(given < RDMA_CM_JOIN_MC_ATTR_RESERVED, EOPNOTSUPP);
    require(given == (RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS));
    require(flags < RDMA_MC_JOIN_FLAG_RESERVED);
    join_group(member, Place::of(address), flags == RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER, context);
  });
}

int rdma_leave_multicast(rdma_cm_id* id, sockaddr* addr) {
  return control(id, [&](Id& member) { leave_group(member, Place::of(addr)); });
}
