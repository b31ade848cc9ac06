#include "tests/ethdev/fixture.hpp"

namespace barehca::ethdev::test {
namespace {

const char* profile = "sinai";

Packet bytes_of_ip(u32 address) { return Packet{} + std::bit_cast<std::array<u8, 4>>(big_endian(address)); }

}  // namespace

std::string model() { return std::string{"model:"} + profile; }

Packet arp_datagram(const ipoib::Arp& arp) {
  Packet payload(ipoib::Arp::size);
  ipoib::write_arp(payload.data(), arp);
  return datagram(ipoib::type_arp, payload);
}

Packet ethernet_arp(u8 operation, const Mac& sender, u32 sender_ip, const Mac& target, u32 target_ip) {
  return Packet{0, 1, 8, 0, 6, 4, 0, operation} + sender + bytes_of_ip(sender_ip) + target +
         bytes_of_ip(target_ip);
}

ipoib::LinkAddress Stopped::introduce(Host& asking) {
  const Mac mac = mac_of(asking.address().gid);
  asking.send(asking.everyone(),
              arp_datagram({.sender = asking.address(), .sender_ip = host_ip, .target_ip = port_ip}));
  EXPECT_EQ(port->receive(),
            frame(broadcast_mac, mac, ipoib::type_arp, ethernet_arp(1, mac, host_ip, {}, port_ip)));
  send(frame(mac, port->mac(), ipoib::type_arp, ethernet_arp(2, port->mac(), port_ip, mac, host_ip)));
  const Host::Arrival answer = asking.receive();
  const auto arp = ipoib::parse_arp(ConstBytes{answer.datagram}.subspan(ipoib::header_size)).value();
  EXPECT_EQ(answer.group, std::nullopt);
  EXPECT_EQ(answer.datagram,
            arp_datagram({ipoib::Arp::Operation::reply, arp.sender, port_ip, asking.address(), host_ip}));
  return arp.sender;
}

void Stopped::expect_host_idle(Host& listener) {
  const Packet marker = pattern(50, 0xdead);
  send(frame(broadcast_mac, port->mac(), test_type, marker));
  EXPECT_EQ(listener.receive().datagram, datagram(test_type, marker));
}

}  // namespace barehca::ethdev::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a fresh process, with an EAL of its own
  if (argc > 1) barehca::ethdev::test::profile = argv[1];
  barehca::ethdev::test::start_eal();
  const int status = RUN_ALL_TESTS();
  return rte_eal_cleanup() == 0 ? status : 1;
}
