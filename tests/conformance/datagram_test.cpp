// UD queue pairs, address handles and multicast.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Ud = Fixture;
using Multicast = Fixture;

constexpr Lid group_lid{0xc001};
constexpr std::size_t grh_source = 8;
constexpr std::size_t grh_destination = 24;

/// A datagram's destination together with the handle that must outlive the send.
struct Route {
  Route(End& from, const Address& address, Qpn qpn, std::uint32_t qkey)
      : handle{from.pd.create_address(address)}, to{handle.to(qpn, qkey)} {}
  Route(End& from, const Endpoint& target) : Route{from, {target.lid}, target.qpn, target.qkey} {}

  AddressHandle handle;
  Destination to;
};

void send(End& from, const Destination& to, std::uint32_t length) {
  check(from.qp.post(Datagram{length, from.memory.slice(0, length), to}));
  EXPECT_TRUE(completes(from.cq, length));
}

void post_receive(End& end, std::uint64_t id = 0) {
  check(end.qp.post(Receive{id, end.memory.slice(0, 2 * page_bytes)}));
}

/// The payload length of the next datagram, whose bytes must be the sender's.
std::uint32_t receive(End& end, End& sender) {
  const std::uint32_t length = next(end.cq).bytes - grh_bytes;
  EXPECT_TRUE(same(end.memory.bytes(grh_bytes, length), sender.memory.bytes(0, length)));
  return length;
}

TEST_F_IF(Ud, DeliversUpToTheMtuAndNamesTheSender, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Endpoint target = server.qp.endpoint();
  const Route route{client, {.lid = target.lid, .service_level = 1}, target.qpn, target.qkey};
  for (const std::uint32_t length : {0U, 1U, 255U, std::min(target.mtu, client.qp.endpoint().mtu)}) {
    SCOPED_TRACE(length);
    post_receive(server, 5);
    send(client, route.to, length);
    const Completion received = next(server.cq);
    EXPECT_EQ(received.id, 5U);
    EXPECT_EQ(received.bytes, grh_bytes + length);
    EXPECT_EQ(received.flags, CompletionFlags::none);
    EXPECT_EQ(received.source_qpn, client.qp.number());
    EXPECT_EQ(received.source_lid, device().port(1).info().lid);
    EXPECT_EQ(received.service_level, 1);
    EXPECT_TRUE(same(server.memory.bytes(grh_bytes, length), client.memory.bytes(0, length)));
  }
}

TEST_F_IF(Ud, DeliversTheGlobalRouteHeaderOnEveryCabledPort, offers(Capability::ud)) {
  for (const std::uint8_t port : cabled_ports()) {
    SCOPED_TRACE(int{port});
    auto [client, server] = connected_pair({.transport = Transport::ud, .port = port});
    const Endpoint target = server.qp.endpoint();
    const GlobalRoute global{.destination = target.gid, .traffic_class = 0xab, .flow_label = 0xcdef1};
    const auto handle = client.pd.create_address({.lid = target.lid, .global = global}, port);
    post_receive(server);
    send(client, handle.to(target.qpn, target.qkey), 100);
    EXPECT_EQ(next(server.cq).flags, CompletionFlags::with_grh);
    EXPECT_TRUE(same(server.memory.bytes(0, 4), std::array<std::uint8_t, 4>{0x6a, 0xbc, 0xde, 0xf1}));
    EXPECT_TRUE(same(server.memory.bytes(grh_source, 16), device().port(port).gid()));
    EXPECT_TRUE(same(server.memory.bytes(grh_destination, 16), target.gid));
    EXPECT_TRUE(same(server.memory.bytes(grh_bytes, 100), client.memory.bytes(0, 100)));
  }
}

TEST_F_IF(Ud, SendsWithImmediate, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Route route{client, server.qp.endpoint()};
  post_receive(server);
  check(client.qp.post(Datagram{1, client.memory.slice(0, 9), route.to, Flags::with_immediate, 0x01020304}));
  const Completion received = next(server.cq);
  EXPECT_EQ(received.flags, CompletionFlags::with_immediate);
  EXPECT_EQ(received.immediate, 0x01020304U);
  EXPECT_EQ(received.bytes, grh_bytes + 9);
}

TEST_F_IF(Ud, OneBurstReachesSeveralPeers, offers(Capability::ud)) {
  constexpr std::uint32_t each = 150;
  const Plan plan{Transport::ud, {2 * each, each}};
  End client{device(), plan};
  End servers[] = {End{peer(), plan}, End{peer(), plan}};
  const Route routes[] = {{client, servers[0].qp.endpoint()}, {client, servers[1].qp.endpoint()}};
  std::vector<Datagram> burst(2 * each);
  for (std::uint32_t i = 0; i < burst.size(); ++i) {
    check(servers[i % 2].qp.post(Receive{i, servers[i % 2].memory.slice(i * 48, 48)}));
    burst[i] = {i, client.memory.slice(i * 8, 8), routes[i % 2].to};
  }
  check(client.qp.post(burst));
  ASSERT_TRUE(complete_in_order(client.cq, 0, burst.size()));
  for (std::uint32_t i = 0; i < burst.size(); ++i) {
    ASSERT_TRUE(completes(servers[i % 2].cq, i));
    ASSERT_EQ(servers[i % 2].memory.word(i * 48 + grh_bytes), client.memory.word(i * 8));
  }
}

TEST_F_IF(Ud, OnePollNamesEachSender, offers(Capability::ud)) {
  constexpr std::uint32_t count = 12;
  End server{peer(), {Transport::ud}};
  End clients[] = {End{device(), {Transport::ud}}, End{device(), {Transport::ud}}};
  const Endpoint target = server.qp.endpoint();
  for (std::uint32_t i = 0; i < count; ++i) {
    Address address{target.lid};
    if (i % 3 == 0) address.global = GlobalRoute{target.gid};
    post_receive(server, i);
    send(clients[i % 2], Route{clients[i % 2], address, target.qpn, target.qkey}.to, i);
  }
  const auto batch = next_batch(server.cq, count);
  for (std::uint32_t i = 0; i < count; ++i) {
    EXPECT_EQ(batch[i].id, i);
    EXPECT_EQ(batch[i].bytes, grh_bytes + i);
    EXPECT_EQ(batch[i].source_qpn, clients[i % 2].qp.number());
    EXPECT_EQ(has(batch[i].flags, CompletionFlags::with_grh), i % 3 == 0);
  }
}

TEST_F_IF(Ud, DropsAndCountsAWrongQkey, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Route route{client, server.qp.endpoint()};
  const std::uint32_t violations = peer().port(1).info().qkey_violations;
  post_receive(server);
  send(client, route.handle.to(route.to.qpn, route.to.qkey + 1), 10);
  send(client, route.to, 20);
  EXPECT_EQ(receive(server, client), 20U);
  EXPECT_EQ(peer().port(1).info().qkey_violations, violations + 1);
}

TEST_F_IF(Ud, TopBitOfTheQkeyMeansTheSendersOwn, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Route route{client, server.qp.endpoint()};
  for (const std::uint32_t qkey : {0x1234U, 0x80005678U}) {
    client.qp.modify({.qkey = qkey});
    server.qp.modify({.qkey = qkey});
    post_receive(server);
    send(client, route.handle.to(route.to.qpn, 0x80000000), 10);
    EXPECT_EQ(receive(server, client), 10U);
  }
}

TEST_F_IF(Ud, RefusesAMessagePastItsLimit, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Route route{client, server.qp.endpoint()};
  const auto limit = static_cast<std::uint32_t>(device().info().limits.ud.message_bytes);
  EXPECT_EQ(client.qp.post(Datagram{1, client.memory.slice(0, limit + 1), route.to}).why, Refusal::too_large);
}

TEST_F_IF(Ud, ReceiveMustHaveRoomForTheGlobalRouteHeader, offers(Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  const Route route{client, server.qp.endpoint()};
  check(server.qp.post(Receive{1, server.memory.slice(0, 100 + grh_bytes - 1)}));
  send(client, route.to, 100);
  EXPECT_TRUE(completes(server.cq, 1, Status::local_length_error));
}

TEST_F_IF(Ud, AddressHandlesRefuseWhatAPacketCannotHold, offers(Capability::ud)) {
  auto pd = device().create_pd();
  const DeviceInfo& info = device().info();
  const auto past_the_gids = static_cast<std::uint8_t>(info.limits.gids);
  EXPECT_REFUSED(pd.create_address({Lid{1}}, info.ports + 1), "port");
  EXPECT_REFUSED(pd.create_address({.lid = Lid{1}, .service_level = 16}), "service_level", "16", "15");
  EXPECT_REFUSED(pd.create_address({.lid = Lid{1}, .global = GlobalRoute{.flow_label = 1U << 20}}),
                 "flow_label");
  EXPECT_REFUSED(pd.create_address({.lid = Lid{1}, .global = GlobalRoute{.source_gid_index = past_the_gids}}),
                 "source_gid_index");
}

Gid group(std::uint8_t number) {
  return {0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0, 1, number};
}

Route route_to(End& from, const Gid& gid) {
  return {from, {.lid = group_lid, .global = GlobalRoute{gid}}, multicast_qpn, from.qp.endpoint().qkey};
}

/// Whether a datagram for the group reaches the end. One addressed to the end itself follows, so that
/// silence need not be waited for.
bool hears(End& end, End& sender, const Gid& gid) {
  const Route to_group = route_to(sender, gid);
  const Route direct{sender, end.qp.endpoint()};
  post_receive(end);
  send(sender, to_group.to, 10);
  send(sender, direct.to, 20);
  const bool heard = receive(end, sender) == 10;
  // A member has no receive left for the second datagram, which must be gone before it posts another.
  if (heard) settle();
  return heard;
}

TEST_F_IF(Multicast, ReachesEveryMemberOnce, offers(Capability::multicast)) {
  End sender{device(), {Transport::ud}};
  End members[] = {End{peer(), {Transport::ud}}, End{peer(), {Transport::ud}}};
  members[0].qp.attach(group(1));
  for (End& member : members) {
    member.qp.attach(group(1));
    post_receive(member);
    post_receive(member);
  }
  const Route route = route_to(sender, group(1));
  send(sender, route.to, 77);
  settle();
  for (End& member : members) {
    EXPECT_EQ(receive(member, sender), 77U);
    EXPECT_TRUE(same(member.memory.bytes(grh_destination, 16), group(1)));
    EXPECT_TRUE(is_empty(member.cq));
  }
}

TEST_F_IF(Multicast, DetachLeavesTheOtherMembers, offers(Capability::multicast)) {
  auto [sender, leaves] = connected_pair({Transport::ud});
  End stays{peer(), {Transport::ud}};
  leaves.qp.attach(group(1));
  stays.qp.attach(group(1));
  leaves.qp.detach(group(1));
  EXPECT_TRUE(hears(stays, sender, group(1)));
  EXPECT_FALSE(hears(leaves, sender, group(1)));
}

TEST_F_IF(Multicast, KeepsManyGroupsApart, offers(Capability::multicast)) {
  constexpr std::uint8_t groups = 48;  // enough for some to share a hash chain in the model
  auto [sender, member] = connected_pair({Transport::ud});
  for (std::uint8_t i = 0; i < groups; ++i) member.qp.attach(group(i));
  for (std::uint8_t i = 0; i < groups; i += 2) member.qp.detach(group(i));
  for (std::uint8_t i = 0; i < groups; ++i) post_receive(member);
  for (std::uint8_t i = 0; i < groups; ++i) send(sender, route_to(sender, group(i)).to, i);
  for (std::uint32_t i = 1; i < groups; i += 2) ASSERT_EQ(next(member.cq).bytes, grh_bytes + i);
}

TEST_F_IF(Multicast, GroupHoldsItsLimitAndADestroyedMemberLeavesIt, offers(Capability::multicast)) {
  auto [sender, last] = connected_pair({Transport::ud});
  const std::uint32_t limit = peer().info().limits.multicast_members;
  std::vector<QueuePair> members(limit);
  for (QueuePair& member : members) {
    member = last.pd.create_qp(Transport::ud, {.cq = last.cq, .sizes = {1, 1}});
    member.attach(group(1));
  }
  EXPECT_REFUSED(last.qp.attach(group(1)), std::to_string(limit));
  members.front() = {};
  last.qp.attach(group(1));
  EXPECT_TRUE(hears(last, sender, group(1)));
}

TEST_F_IF(Multicast, RefusesWhatIsNoMembership, offers(Capability::multicast)) {
  End ud{device(), {Transport::ud}};
  End rc{device()};
  EXPECT_REFUSED(rc.qp.attach(group(1)), "UD");
  EXPECT_REFUSED(ud.qp.attach(device().port(1).gid()), "multicast");
  EXPECT_REFUSED(ud.qp.detach(group(1)));
}

}  // namespace
}  // namespace barehca::conformance
