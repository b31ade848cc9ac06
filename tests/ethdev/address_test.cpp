// ARP, IPv6 neighbour discovery and multicast.
#include <rte_ip.h>

#include <random>

#include "lib/ethdev/route_table.hpp"
#include "lib/ipoib/groups.hpp"
#include "tests/ethdev/fixture.hpp"

namespace barehca::ethdev::test {
namespace {

using ipoib::LinkAddress;
using ipoib::type_arp;
using ipoib::type_ipv4;
using ipoib::type_ipv6;
using Ipv6Address = std::array<u8, 16>;

using Arp = Running;
using Discovery = Running;

TEST_F(Arp, ANeighbourGetsUnicast) {
  Station bystander;
  const LinkAddress address = introduce(host);
  EXPECT_EQ(mac_of(address.gid), port->mac());
  EXPECT_EQ(port->xstat("neighbours"), 1);
  EXPECT_EQ(bystander.host.receive().group, host.broadcast_group());  // the request

  send(frame(host_mac(), port->mac(), test_type, pattern(100)));
  EXPECT_EQ(host.receive(), (Host::Arrival{datagram(test_type, pattern(100))}));
  expect_host_idle(bystander.host);

  host.send(host.way_to(address), datagram(test_type, pattern(90)));
  EXPECT_EQ(port->receive(), frame(port->mac(), host_mac(), test_type, pattern(90)));

  // Of a sender that never asked, the port knows only the LID.
  bystander.host.send(bystander.host.way_to(address), datagram(test_type, pattern(80)));
  const Mac by_lid{6, 0, 0, 0, 0, static_cast<u8>(bystander.host.lid())};
  EXPECT_EQ(port->receive(), frame(port->mac(), by_lid, test_type, pattern(80)));
}

TEST_F(Arp, ThePortAsks) {
  send(frame(broadcast_mac, port->mac(), type_arp,
             ethernet_arp(1, port->mac(), port_ip, {}, host_ip) + Packet(18)));
  const Packet request = host.receive().datagram;
  const LinkAddress address =
      ipoib::parse_arp(ConstBytes{request}.subspan(ipoib::header_size)).value().sender;
  EXPECT_EQ(request, arp_datagram({.sender = address, .sender_ip = port_ip, .target_ip = host_ip}));

  host.send(host.way_to(address),
            arp_datagram({ipoib::Arp::Operation::reply, host.address(), host_ip, address, port_ip}));
  EXPECT_EQ(port->receive(), frame(port->mac(), host_mac(), type_arp,
                                   ethernet_arp(2, host_mac(), host_ip, port->mac(), port_ip)));
  send(frame(host_mac(), port->mac(), test_type, pattern(100)));
  EXPECT_EQ(host.receive().group, std::nullopt);
}

TEST_F(Arp, ANeighbourMayChangeItsQueuePair) {
  introduce(host);
  Host restarted{station.device};
  introduce(restarted);
  EXPECT_EQ(port->xstat("neighbours"), 1);
}

TEST_F(Arp, PortsThatDoNotExistAreNotLearned) {
  constexpr u8 count = 90;
  LinkAddress invented = host.address();
  invented.gid[12] = 0x77;
  for (u8 i = 0; i < count; ++i) {
    invented.gid[15] = i;
    host.send(host.everyone(), arp_datagram({.sender = invented}));
  }
  for (u8 i = 0; i < count; ++i) EXPECT_EQ(port->receive().size(), 42);
  EXPECT_EQ(port->xstat("neighbours"), 0);
  introduce(host);
}

TEST_F(Arp, MalformedPacketsAreDroppedBothWays) {
  const Packet good = arp_datagram({.sender = host.address()});
  const Packet for_ethernet = ethernet_arp(1, host_mac(), host_ip, {}, port_ip);
  host.send(host.everyone(), ConstBytes{good}.first(good.size() - 1));
  host.send(host.everyone(), datagram(type_arp, {}));
  host.send(host.everyone(), datagram(type_arp, for_ethernet + Packet(40)));
  host.send(host.everyone(), arp_datagram({.sender = {Qpn{1}, host.address().gid}}));
  port->poll_until("rx_malformed_errors", 4);

  send(frame(broadcast_mac, {}, type_arp, ConstBytes{for_ethernet}.first(for_ethernet.size() - 1)));
  send(frame(broadcast_mac, {}, type_arp, ConstBytes{good}.subspan(ipoib::header_size)));
  EXPECT_EQ(port->xstat("tx_malformed_errors"), 2);
  expect_host_idle(host);
}

constexpr Ipv6Address link_local{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x12, 0x34, 0x56};
constexpr Ipv6Address solicited_node{0xff, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0xff, 0x12, 0x34, 0x56};
constexpr u8 echo = 128, solicitation = 135, advertisement = 136;

/// With its length and checksum.
Packet icmpv6(u8 type, ConstBytes options, const Ipv6Address& destination = link_local) {
  const Packet message = Packet{type, 0, 0, 0, 0, 0, 0, 0} + link_local + options;
  Packet packet = Packet{0x60, 0, 0, 0, 0, static_cast<u8>(message.size()), IPPROTO_ICMPV6, 255} +
                  link_local + destination + message;
  const auto header = load<rte_ipv6_hdr>(packet.data());
  store(&packet[sizeof header + 2], rte_ipv6_udptcp_cksum(&header, message.data()));
  return packet;
}

Packet option(u8 type, const Mac& mac) { return Packet{type, 1} + mac; }

Packet option(u8 type, const LinkAddress& address) {
  Packet bytes = Packet{type, 3} + Packet(22);
  address.write(&bytes[4]);
  return bytes;
}

TEST_F(Discovery, LinkAddressOptionsAreTranslated) {
  const Packet nonce{14, 1, 1, 2, 3, 4, 5, 6};
  host.send(host.everyone(), datagram(type_ipv6, icmpv6(solicitation, option(1, host.address()) + nonce)));
  EXPECT_EQ(port->receive(),
            frame(broadcast_mac, host_mac(), type_ipv6, icmpv6(solicitation, option(1, host_mac()) + nonce)));

  send(frame(host_mac(), port->mac(), type_ipv6, icmpv6(advertisement, option(2, port->mac()) + nonce)));
  const Host::Arrival answer = host.receive();
  EXPECT_EQ(answer,
            (Host::Arrival{datagram(type_ipv6, icmpv6(advertisement, option(2, introduce(host)) + nonce))}));
}

TEST_F(Discovery, OtherIcmpPassesAsItIs) {
  const Packet packet = icmpv6(echo, option(1, host.address()));
  host.send(host.everyone(), datagram(type_ipv6, packet));
  EXPECT_EQ(port->receive(), frame(broadcast_mac, host_mac(), type_ipv6, packet));
  send(frame(unknown_mac, {}, type_ipv6, packet));
  EXPECT_EQ(host.receive().datagram, datagram(type_ipv6, packet));
}

TEST_F(Discovery, MalformedPacketsAreDropped) {
  const Packet good = icmpv6(solicitation, option(1, host.address()));
  const std::vector<Packet> bad{{good.begin(), good.end() - 1},
                                {good.begin(), good.begin() + 41},
                                icmpv6(solicitation, Packet(8)),
                                icmpv6(solicitation, Packet{14}),
                                icmpv6(solicitation, Packet{14, 2} + Packet(6)),
                                icmpv6(solicitation, option(1, host_mac())),
                                icmpv6(solicitation, option(1, LinkAddress{}))};
  for (const Packet& packet : bad) host.send(host.everyone(), datagram(type_ipv6, packet));
  port->poll_until("rx_malformed_errors", bad.size());
}

TEST_F(Discovery, EveryDamagedPacketIsDeliveredOrCounted) {
  constexpr u32 count = 400;
  std::minstd_rand random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const std::array originals{
      arp_datagram({.sender = host.address()}),
      datagram(type_ipv6, icmpv6(advertisement, option(2, host.address()) + option(1, host.address())))};
  for (u32 sent = 1; sent <= count; ++sent) {
    Packet packet = originals[sent % 2];
    for (u32 i = 0; i < 3; ++i) packet[random() % packet.size()] = static_cast<u8>(random());
    if (sent % 5 == 0) packet.resize(random() % packet.size());
    host.send(host.everyone(), packet);
    if (sent % 20 != 0) continue;
    wait_until("the packets' fate", [&] {
      rte_mbuf* mbuf = nullptr;
      while (rte_eth_rx_burst(port->id(), 0, &mbuf, 1) == 1) rte_pktmbuf_free(mbuf);
      return port->stats().ipackets + port->stats().ierrors == sent;
    });
  }
  EXPECT_GT(port->stats().ipackets, 0);
  EXPECT_GT(port->stats().ierrors, 0);
}

class Multicast : public Running {
 protected:
  static constexpr Mac ipv4_mac{0x01, 0x00, 0x5e, 1, 2, 3};
  static constexpr Mac ipv6_mac{0x33, 0x33, 0xff, 0x12, 0x34, 0x56};

  static Gid ipv4_gid(u32 address) { return ipoib::ipv4_group(0xffff, address); }

  static Packet ipv4_packet(u32 destination) {
    Packet packet = pattern(60);
    store_be<u32>(&packet[offsetof(rte_ipv4_hdr, dst_addr)], destination);
    return packet;
  }

  int listen_to(std::vector<Mac> macs) const {
    return rte_eth_dev_set_mc_addr_list(port->id(), reinterpret_cast<rte_ether_addr*>(macs.data()),
                                        static_cast<u32>(macs.size()));
  }

  void wait_for_groups(u64 count) const {
    wait_until("the joins", [&] { return port->xstat("multicast_groups") == count; });
  }

  /// Whether the port gets what the host sends to the group, and then with that address.
  bool arrives(const Gid& group, const Mac& mac) {
    host.send(host.way_to(host.listen_to(group)), datagram(test_type, pattern(70)));
    host.send(host.everyone(), datagram(test_type, pattern(1)));
    const Packet first = port->receive();
    if (first == broadcast_frame(pattern(1))) return false;
    EXPECT_EQ(first, frame(mac, host_mac(), test_type, pattern(70)));
    EXPECT_EQ(port->receive(), broadcast_frame(pattern(1)));
    return true;
  }
};

TEST_F(Multicast, TheListChoosesWhatArrives) {
  const Gid ipv6_gid = ipoib::ipv6_group(0xffff, solicited_node);
  EXPECT_FALSE(arrives(ipv4_gid(0xef010203), ipv4_mac));
  ASSERT_EQ(listen_to({ipv4_mac, ipv6_mac, ipv4_mac, {0x01, 0x80, 0xc2, 0, 0, 0}}), 0);
  wait_for_groups(33);
  for (const u32 address : {0xef010203, 0xe0010203, 0xef810203})
    EXPECT_TRUE(arrives(ipv4_gid(address), ipv4_mac));
  EXPECT_FALSE(arrives(ipv4_gid(0xef010204), ipv4_mac));
  EXPECT_TRUE(arrives(ipv6_gid, ipv6_mac));

  ASSERT_EQ(listen_to({ipv6_mac}), 0);
  EXPECT_FALSE(arrives(ipv4_gid(0xef010203), ipv4_mac));
  succeed(rte_eth_dev_stop(port->id()));
  port->start();
  wait_for_groups(1);
  EXPECT_TRUE(arrives(ipv6_gid, ipv6_mac));

  ASSERT_EQ(listen_to({}), 0);
  EXPECT_FALSE(arrives(ipv6_gid, ipv6_mac));
}

TEST_F(Multicast, TheListHasALimit) {
  std::vector<Mac> macs(16);
  for (u8 i = 0; i < 16; ++i) macs[i] = {0x01, 0x00, 0x5e, 0, 1, i};
  ASSERT_EQ(listen_to(macs), 0);
  wait_for_groups(512);
  macs.push_back(ipv6_mac);
  EXPECT_EQ(listen_to(macs), -ENOSPC);
  expect_logged("the limit is 16");
  EXPECT_EQ(listen_to({unknown_mac}), -EINVAL);
  expect_logged("unicast");
  EXPECT_TRUE(arrives(ipv4_gid(0xe000010f), macs[15]));
}

TEST_F(Multicast, FramesGoToTheGroupOfTheirIpAddress) {
  struct Case {
    Gid group;
    Mac mac;
    u16 type;
    Packet packet;
  };
  const std::vector<Case> cases{
      {ipv4_gid(0xef010203), ipv4_mac, type_ipv4, ipv4_packet(0xef010203)},
      {ipv4_gid(0xe1810203), ipv4_mac, type_ipv4, ipv4_packet(0xe1810203)},
      {ipoib::ipv6_group(0xffff, solicited_node), ipv6_mac, type_ipv6, icmpv6(echo, {}, solicited_node)}};
  std::vector<rte_mbuf*> burst;
  for (const auto& [group, mac, type, packet] : cases) {
    host.listen_to(group);
    send(frame(mac, {}, type, packet));
    EXPECT_EQ(host.receive(), (Host::Arrival{datagram(type, packet), host.broadcast_group()}))
        << "until it joins";
    burst.push_back(make_mbuf(pool.get(), frame(mac, {}, type, packet)));
    wait_for_groups(burst.size());
  }
  ASSERT_EQ(rte_eth_tx_burst(port->id(), 0, burst.data(), static_cast<u16>(burst.size())), cases.size());
  for (const auto& [group, mac, type, packet] : cases) {
    EXPECT_EQ(host.receive(), (Host::Arrival{datagram(type, packet), group}));
  }
}

TEST(RouteTable, HoldsItsCapacityAndForgets) {
  enum class Key : u64 {};
  constexpr u32 capacity = 2048;
  RouteTable<Key, capacity> table;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::vector<Key> keys(capacity);
  for (Key& key : keys) key = Key{random() | 1};
  for (const u32 round : {0, 1}) {
    for (u32 i = 0; i < capacity; ++i) table.set(keys[i], {.to = {.qpn = Qpn{i + round + 1}}});
  }
  for (u32 i = 0; i < capacity; ++i) {
    ASSERT_EQ(table.find<Destination>(keys[i]).qpn, Qpn{i + 2});
    ASSERT_EQ(table.find<Destination>(Key{value_of(keys[i]) - 1}).qpn, Qpn{});
  }
  table.clear();
  for (const Key key : keys) ASSERT_EQ(table.find<Destination>(key).qpn, Qpn{});
}

}  // namespace
}  // namespace barehca::ethdev::test
