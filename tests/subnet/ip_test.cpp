#include "lib/ipoib/arp.hpp"
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

using ipoib::Arp;

constexpr u32 ours = 0x0a000001, theirs = 0x0a000002;

Socket::Payload frame_of(const Arp& packet) {
  Socket::Payload frame(ipoib::header_size + Arp::size);
  ipoib::write_header(frame.data(), ipoib::type_arp);
  ipoib::write_arp(&frame[ipoib::header_size], packet);
  return frame;
}

/// `high` has the address `ours`.
class Ip : public Link {
 protected:
  void SetUp() override {
    Link::SetUp();
    high.port(1).set_ip(IpInterface::parse("10.0.0.1/24"));
  }

  Gid resolve(u32 address = theirs) { return high.port(1).resolve(IpAddress::from_v4(address), 2s); }
};

TEST_F(Ip, ResolvesBothWaysAndItself) {
  low.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  EXPECT_EQ(resolve(), low.port(1).gid());
  EXPECT_EQ(resolve(ours), high.port(1).gid());
  EXPECT_EQ(low.port(1).resolve(IpAddress::from_v4(ours), 1s), high.port(1).gid());
  EXPECT_EQ(high.port(1).ip()->text(), "10.0.0.1/24");
  EXPECT_FALSE(high.port(2).ip());
}

TEST_F(Ip, EachPortHasItsOwn) {
  high.port(2).set_ip(IpInterface::parse("10.0.0.3/24"));
  low.port(2).set_ip(IpInterface::parse("10.0.0.2/24"));
  EXPECT_EQ(high.port(2).resolve(IpAddress::from_v4(theirs), 1s), low.port(2).gid());
  EXPECT_TRUE(fails([&] { resolve(); }, std::errc::host_unreachable, "nobody answers ARP for 10.0.0.2"));
}

TEST_F(Ip, AnEarlierAddressIsNotAnswered) {
  low.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  low.port(1).set_ip(IpInterface::parse("10.0.0.3/24"));
  EXPECT_TRUE(fails([&] { resolve(); }, std::errc::host_unreachable, ""));
  EXPECT_EQ(resolve(theirs + 1), low.port(1).gid());
  low.port(1).set_ip(std::nullopt);
  run_for(31s);
  EXPECT_TRUE(fails([&] { resolve(theirs + 1); }, std::errc::host_unreachable, ""));
}

TEST_F(Ip, SaysWhyItCannotResolve) {
  EXPECT_TRUE(fails([&] { resolve(0x0a000102); }, std::errc::network_unreachable, "prefix of 10.0.0.1/24"));
  EXPECT_TRUE(fails([&] { resolve(0x0a0000ff); }, std::errc::network_unreachable, "10.0.0.255"));
  EXPECT_TRUE(fails([&] { (void)high.port(1).resolve(IpAddress::parse("fe80::1"), 1s); },
                    std::errc::address_family_not_supported, "IPv6"));
  EXPECT_TRUE(fails([&] { (void)low.port(1).resolve(IpAddress::from_v4(ours), 1s); },
                    std::errc::address_not_available, "BAREHCA_IP"));
  EXPECT_TRUE(fails(
      [&] {
        low.port(1).set_ip(IpInterface{IpAddress::from_v4(theirs), 40});
      },
      std::errc::invalid_argument, "prefix length"));
  script_administrator([](Mad&) { return false; });
  EXPECT_TRUE(fails([&] { resolve(); }, std::errc::timed_out, "subnet manager"));
}

TEST_F(Ip, WorksAgainAfterACablePull) {
  low.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  resolve();
  replug();
  EXPECT_EQ(resolve(), low.port(1).gid());
}

TEST_F(Ip, EndsWhenTheCardFails) {
  run_for(100ms);
  high.model()->fail_card();
  EXPECT_TRUE(fails([&] { resolve(); }, std::errc::io_error, ""));
}

TEST_F(Ip, WithNoRoomForTheBroadcastGroupSaysSoAndHoldsNothingElseUp) {
  auto pd = low.create_pd();
  auto cq = low.create_cq();
  auto hog = pd.create_ud({.cq = cq});
  const auto attach_all = [&] {
    for (u32 number = 0;; ++number) hog.attach(numbered_group(number));
  };
  ASSERT_TRUE(fails(attach_all, std::errc::not_enough_memory, ""));
  low.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  const auto resolve_high = [&] { return low.port(1).resolve(IpAddress::from_v4(ours), 2s); };
  EXPECT_TRUE(fails(resolve_high, std::errc::not_enough_memory, "multicast"));
  EXPECT_EQ(low.port(1).find_path(high.port(1).gid(), 1s).destination, high.port(1).gid());
  hog = {};
  EXPECT_EQ(resolve_high(), high.port(1).gid());
}

TEST_F(Ip, ComesFromTheEnvironment) {
  low = {};
  setenv("BAREHCA_IP", "10.0.0.2/99", 1);
  EXPECT_TRUE(fails([] { open({}); }, std::errc::invalid_argument, "BAREHCA_IP: the prefix length is '99'"));
  setenv("BAREHCA_IP", " 10.0.0.2/24\r", 1);
  low = open({});
  unsetenv("BAREHCA_IP");
  const Gid found = resolve();
  EXPECT_EQ(found, low.port(1).gid());
}

/// The test itself is an IP over InfiniBand interface on `low`.
class IpPeer : public Ip {
 protected:
  void SetUp() override {
    Ip::SetUp();
    membership = low.port(1).join(broadcast);
    group = membership.wait(1s);
    socket.emplace(low, group.qkey);
    socket->qp.attach(broadcast);
    self = {socket->qp.number(), low.port(1).gid()};
    run_for(100ms);
    socket->drain();
  }

  void TearDown() override {
    socket.reset();
    membership = {};
    Ip::TearDown();
  }

  /// What `high` has sent since the last call.
  std::vector<Arp> heard() {
    run_for(10ms);
    std::vector<Arp> packets;
    for (const auto& datagram : socket->drain()) {
      const auto frame = ipoib::parse_frame(datagram);
      const auto packet = frame ? ipoib::parse_arp(frame->payload) : std::nullopt;
      if (packet && packet->sender.gid == high.port(1).gid()) packets.push_back(*packet);
    }
    return packets;
  }

  Arp asking_for(u32 address) const { return {.sender = self, .sender_ip = theirs, .target_ip = address}; }

  Membership membership;
  Group group;
  std::optional<Socket> socket;
  ipoib::LinkAddress self;
};

TEST_F(IpPeer, GetsAReplyToABroadcastAndToAProbe) {
  socket->send(group, frame_of(asking_for(ours + 9)));
  socket->send(group, frame_of(asking_for(ours)));
  const std::vector<Arp> replies = heard();
  ASSERT_EQ(replies.size(), 1);
  EXPECT_EQ(replies[0], (Arp{Arp::Operation::reply, replies[0].sender, ours, self, theirs}));
  socket->send({.lid = high.port(1).info().lid}, replies[0].sender.qpn, group.qkey,
               frame_of(asking_for(ours)));
  EXPECT_EQ(heard(), replies);
}

TEST_F(IpPeer, IsRememberedAndCorrectedByItsAnnouncement) {
  socket->send(group, frame_of(asking_for(ours)));
  heard();
  EXPECT_EQ(resolve(), self.gid);
  self.gid.back() ^= 0x40;
  socket->send(group, frame_of(asking_for(theirs)));
  EXPECT_EQ(heard().size(), 0);
  EXPECT_EQ(resolve(), self.gid);
}

TEST_F(IpPeer, HearsANewAddressAnnouncedAndRequestsThatSlowDown) {
  high.port(1).set_ip(IpInterface::parse("10.0.0.5/24"));
  const std::vector<Arp> announced = heard();
  ASSERT_EQ(announced.size(), 1);
  EXPECT_EQ(announced[0], (Arp{.sender = announced[0].sender, .sender_ip = ours + 4, .target_ip = ours + 4}));
  EXPECT_TRUE(fails([&] { resolve(); }, std::errc::host_unreachable, ""));
  run_for(5s);
  const std::size_t asked = heard().size();
  EXPECT_GT(asked, 3);
  EXPECT_LT(asked, 10);
}

TEST_F(IpPeer, MalformedPacketsAreDroppedAndCountedButOtherTrafficIsNot) {
  const Socket::Payload good = frame_of(asking_for(ours));
  std::vector<Socket::Payload> bad{{}, {0x08, 0x06}, {good.begin(), good.end() - 1}, good, good, good};
  bad[3][5] = 1;      // Ethernet's hardware type
  bad[4][11] = 9;     // the operation
  bad[5][16] = 0xff;  // a multicast sender
  for (const auto& payload : bad) socket->send(group, payload);
  Socket::Payload largest(2048);
  ipoib::write_header(largest.data(), ipoib::type_ipv4);
  socket->send(group, largest);
  EXPECT_EQ(heard().size(), 0);
  EXPECT_EQ(dropped_by(high), bad.size());
  socket->send(group, good);
  EXPECT_EQ(heard().size(), 1);
}

TEST_F(IpPeer, ManyMoreRequestsThanBuffersAreAllAnswered) {
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 20; ++i) socket->send(group, frame_of(asking_for(ours)));
    EXPECT_EQ(heard().size(), 20);
  }
}

TEST_F(IpPeer, WithTheWrongQkeyIsNotHeard) {
  socket->qp.detach(broadcast);
  socket->send(group.address(), multicast_qpn, group.qkey + 1, frame_of(asking_for(ours)));
  EXPECT_EQ(heard().size(), 0);
  EXPECT_EQ(high.port(1).info().qkey_violations, 1);
}

}  // namespace
}  // namespace barehca::test
