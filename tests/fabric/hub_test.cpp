// Joining and leaving a fabric, and what a process at a port can do to it.
#include "lib/model/core/random.hpp"
#include "lib/model/fabric/membership.hpp"
#include "tests/fabric/switched.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::test {
namespace {

namespace shared = model::fabric;
using Hub = Switched;

template <class T>
void scramble(T& object, model::Random& random) {
  random.fill({reinterpret_cast<u8*>(&object), sizeof object});
}

TEST_F(Hub, RefusesACardPastItsLastPortAndReusesPorts) {
  Device first = open_active();
  std::deque<shared::Membership> others;
  while (others.size() + 1 < shared::last_port) others.emplace_back(shared::connect_to(address));
  EXPECT_TRUE(refused([&] { open(); }, {"all 48 ports"}));

  const Guid gone = first.info().node_guid;
  first = {};
  const Device next = open_active();
  EXPECT_EQ(port_of(next).lid, Lid{1});
  EXPECT_NE(next.info().node_guid, gone);
}

TEST_F(Hub, TakesEveryLinkDownWhenItEnds) {
  const Device device = open_active();
  hub.reset();
  EXPECT_TRUE(eventually([&] { return port_of(device).state == PortState::down; }));
  EXPECT_TRUE(refused([&] { open(); }, {"no model fabric", address}));
}

TEST_F(Hub, WorksOnAfterAPortHasSentNonsense) {
  Device first = open_active();
  model::Random random{1};
  {
    shared::Membership broken{shared::connect_to(address)};
    shared::Backplane& backplane = broken.backplane();
    const u32 port = broken.welcome().port;
    broken.station().offered = shared::Training{.request = 1, .mode = {0xff, 0xff}};
    backplane.station(shared::management_port).call(port);
    ASSERT_TRUE(eventually([&] { return broken.station().trained.load().mode.widths != 0; }));

    // Well-formed management packets, so that random routes, attributes and modifiers reach the agent.
    const wire::Headers headers{.lrh = {wire::management_lane, 0, 0xffff, 0xffff},
                                .bth = {.transport = wire::Transport::ud}};
    for (u32 round = 0; round < 3000; ++round) {
      Mad request;
      random.fill(request.bytes);
      request.set(mad::header.base_version, 1).set(mad::header.class_version, 1);
      request.set(mad::header.management_class, mad::Class::directed_route);
      request.set(mad::header.method, mad::Method::get)
          .set(mad::header.route_destination, mad::permissive_lid);
      request.set(mad::header.attribute, static_cast<mad::Attribute>(0x10 + random.below(16)));
      if (round % 2 == 0) request.set(mad::header.hop_count, 1).set(mad::header.hop_pointer, 1);
      shared::PacketBuffer buffer{};
      std::ranges::copy(request.bytes, wire::write_headers(buffer, headers, sizeof request).begin());
      Bytes packet{buffer.data(), wire::seal(buffer)};
      if (round % 5 == 0) random.fill(packet = Bytes{buffer}.first(random.below(buffer.size())));
      for (const u32 to : {shared::management_port, 1U}) {
        ASSERT_TRUE(eventually([&] {
          const bool pushed = backplane.ring(port, to).push(packet, Instant{Duration{random.next() >> 1}});
          backplane.station(to).call(port);
          return pushed;
        }));
      }
    }
    scramble(broken.station().traffic, random);
  }
  Device second = open_active();
  Mailbox from{first}, to{second};
  from.send({.lid = port_of(second).lid}, to.qp().number(), 7);
  EXPECT_EQ(to.receive(), 7);
}

TEST(Ring, GivesPacketsBackInOrderAcrossItsEndAndTheWrapOfItsCursors) {
  const auto storage = std::make_unique<shared::Ring::Storage>();
  shared::Ring::Cursors cursors{.written = 0xffff0000, .read = 0xffff0000};
  shared::Ring ring{cursors, *storage};
  model::Random random{2};
  for (u32 round = 0; round < 20; ++round) {
    std::vector<std::vector<u8>> sent, taken;
    do {
      random.fill(
          sent.emplace_back(wire::lrh_size + random.below(wire::max_packet_size - wire::lrh_size + 1)));
    } while (ring.push(sent.back(), {}));
    sent.pop_back();
    EXPECT_TRUE(ring.drain(
        [&](const auto& arrival) { taken.emplace_back(arrival.packet.begin(), arrival.packet.end()); }));
    ASSERT_EQ(taken, sent);
  }
}

TEST(Ring, SkipsNonsenseAndStaysInBounds) {
  const auto storage = std::make_unique<shared::Ring::Storage>();
  shared::Ring::Cursors cursors{};
  shared::Ring ring{cursors, *storage};
  model::Random random{3};
  const std::array<u8, wire::max_packet_size> largest{};
  u32 skips = 0;
  for (u32 round = 0; round < 2000; ++round) {
    const auto read = static_cast<u32>(random.next());
    cursors.read = read;
    cursors.written = read + static_cast<u32>(random.below(2 * shared::Ring::capacity));
    store(&(*storage)[read % shared::Ring::capacity], random.next() >> random.below(64));
    ring.push(largest, {});
    ring.drain([&](const auto& arrival) {
      skips += arrival.packet.empty() ? 1 : 0;
      EXPECT_LE(arrival.packet.size(), wire::max_packet_size);
    });
    ASSERT_EQ(cursors.read, cursors.written);
  }
  EXPECT_GT(skips, 1000);
}

TEST(PrivateSwitch, JoinsTheDevicesOfOneProcessThatNameIt) {
  const auto open = [](const char* options) { return Device::open("model:" + profile + options); };
  std::array devices{open(",switch=a"), open(", Switch = A "), open(",switch=b")};
  std::vector<Lid> lids;
  for (const Device& device : devices) {
    device.port(1).wait_active(patience);
    lids.push_back(device.port(1).info().lid);
  }
  EXPECT_EQ(lids, (std::vector{Lid{1}, Lid{2}, Lid{1}}));
  Mailbox from{devices[0]}, to{devices[1]};
  from.send({.lid = Lid{2}}, to.qp().number(), 7);
  EXPECT_EQ(to.receive(), 7);

  EXPECT_TRUE(refused([&] { open(",switch=a,capture=late.pcap"); }, {"first device"}));
  EXPECT_TRUE(refused([&] { open(",switch=a,stepped"); }, {"real time"}));
  EXPECT_TRUE(refused([&] { open(",switch=a,cable=b"); }, {"keep one"}));
  EXPECT_TRUE(refused([&] { open(",fabric=a,capture=b"); }, {"--capture"}));
  EXPECT_TRUE(refused([&] { open(",fabric="); }, {"fabric=ADDRESS"}));
}

}  // namespace
}  // namespace barehca::test
