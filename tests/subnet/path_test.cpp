#include "lib/subnet/subnet.hpp"
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

using sa::path;

constexpr Gid nobody{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8};

bool grant_path(Mad& response) {
  path.destination_lid.write(record_in(response), Lid{77});
  path.source_lid.write(record_in(response), Lid{2});
  path.mtu.write(record_in(response), sa::mtu_code(1024));
  return true;
}

class Paths : public Link {
 protected:
  PathRecord find(const Gid& gid = nobody, const PathOptions& options = {}) {
    return high.port(1).find_path(gid, 10s, options);
  }
};

TEST_F(Paths, LeadBothWaysAndToThePortItselfOnEachCable) {
  for (const u8 number : {1, 2}) {
    for (const Device* from : {&low, &high}) {
      for (const Device* to : {&low, &high}) {
        const Port source = from->port(number), destination = to->port(number);
        const PathRecord expected{.source = source.gid(),
                                  .destination = destination.gid(),
                                  .source_lid = source.info().lid,
                                  .destination_lid = destination.info().lid,
                                  .mtu = 2048,
                                  .rate_mbps = source.info().rate_mbps,
                                  .packet_lifetime = 14};
        EXPECT_EQ(source.find_path(destination.gid(), 1s), expected);
      }
    }
  }
  EXPECT_EQ(dropped_by(low) + dropped_by(high), 0);
}

TEST_F(Paths, CarryTraffic) {
  Socket from{high, 5}, to{low, 5};
  from.send(find(low.port(1).gid()).address(), to.qp.number(), 5, {1, 2, 3});
  EXPECT_EQ(to.receive(), (Socket::Payload{1, 2, 3}));
}

TEST_F(Paths, AnUnknownPortOrPartitionIsUnreachable) {
  EXPECT_TRUE(fails([&] { find(); }, std::errc::host_unreachable, "no path to fe80::102:304:506:708"));
  set_pkeys(high, {0xffff, 0x8123});
  EXPECT_TRUE(
      fails([&] { find(low.port(1).gid(), {.pkey_index = 1}); }, std::errc::host_unreachable, "0x8123"));
}

TEST_F(Paths, BadArgumentsAreRefused) {
  EXPECT_TRUE(fails([&] { find({}); }, std::errc::invalid_argument, "not a port's GID"));
  EXPECT_TRUE(fails([&] { find(broadcast); }, std::errc::invalid_argument, "not a port's GID"));
  EXPECT_TRUE(fails([&] { find(nobody, {.pkey_index = 9}); }, std::errc::invalid_argument, "is empty"));
  EXPECT_TRUE(fails([&] { find(nobody, {.pkey_index = 999}); }, std::errc::invalid_argument, "pkey_index"));
}

TEST_F(Paths, WaitForThePortAndSaySoIfItStaysDown) {
  const Gid peer = low.port(1).gid();
  model->pull_cable(1);
  EXPECT_TRUE(fails([&] { find(peer); }, std::errc::timed_out, "in state down"));
  model->plug_cable(1);
  EXPECT_EQ(find(peer).destination, peer);
}

TEST_F(Paths, EveryFieldComesFromTheManager) {
  script_administrator([](Mad& response) {
    u8* const record = record_in(response);
    path.service_level.write(record, 3), path.rate.write(record, 5), path.lifetime.write(record, 19);
    path.hop_limit.write(record, 9), path.traffic_class.write(record, 8), path.flow_label.write(record, 7);
    return grant_path(response);
  });
  const PathRecord found = find(nobody, {.service_id = 0x1060001});
  EXPECT_EQ(found.address(), (Address{Lid{77}, 3, 0, 5000, GlobalRoute{nobody, 0, 9, 8, 7}}));
  EXPECT_EQ(found.mtu, 1024);
  EXPECT_EQ(found.packet_lifetime, 19);
  EXPECT_EQ(path.service_id.read(record_in(requests.at(0))), 0x1060001);
  EXPECT_EQ(sa::components_of(requests[0]), 0x380f);  // what Linux's rdma_cm sends, less its class of service
}

TEST_F(Paths, AreAskedForAgainAfterLossOrBusyOrNoManager) {
  script_administrator([this](Mad& response) {
    if (requests.size() == 4) response.set(header.status, sa::status_busy);
    if (requests.size() == 5) response.set(header.status, mad::status_unsupported);
    return requests.size() > 3 && grant_path(response);
  });
  EXPECT_EQ(find().destination_lid, Lid{77});
  EXPECT_EQ(requests.size(), 6);
}

TEST_F(Paths, ASilentManagerIsAskedLessOftenAndNotAfterTheTimeout) {
  script_administrator([](Mad&) { return false; });
  EXPECT_TRUE(fails([&] { find(); }, std::errc::timed_out, "subnet manager at LID 1 does not answer"));
  run_for(3s);
  const std::size_t asked = requests.size();
  EXPECT_LT(asked, 20);
  run_for(5s);
  EXPECT_EQ(requests.size(), asked);
}

TEST_F(Paths, MalformedAnswersAreDroppedAndCounted) {
  const std::vector<std::function<void(Mad&)>> flaws{
      [](Mad& packet) { packet.set(header.class_version, 1); },
      [](Mad& packet) { path.destination_lid.write(record_in(packet), Lid{}); },
      [](Mad& packet) { path.destination_lid.write(record_in(packet), sa::first_multicast_lid); },
      [](Mad& packet) { path.source_lid.write(record_in(packet), Lid{}); },
      [](Mad& packet) { path.mtu.write(record_in(packet), 6); },
      [](Mad& packet) { path.pkey.write(record_in(packet), 0x8001); },
      [](Mad& packet) { record_in(packet)[sa::PathLayout::destination_offset + 15] ^= 1; },
  };
  script_administrator([&](Mad& response) {
    grant_path(response);
    if (requests.size() <= flaws.size()) flaws[requests.size() - 1](response);
    return true;
  });
  EXPECT_EQ(find().mtu, 1024);
  EXPECT_EQ(dropped_by(high), flaws.size());
}

TEST_F(Paths, ManyAtOnceShareQueriesAndLoseNothing) {
  script_administrator(grant_path);
  u32 found = 0;
  for (u32 i = 0; i < 1000; ++i) {
    inside(high).service<subnet::Subnet>()->find_path(
        1, nobody, {.service_id = i % 400}, 10s,
        [&](const auto& result) { found += std::holds_alternative<PathRecord>(result) ? 1 : 0; });
  }
  EXPECT_EQ(found, 0);
  EXPECT_TRUE(within(10s, [&] { return found == 1000; }));
  EXPECT_EQ(requests.size(), 400);
}

TEST_F(Paths, EndWhenTheCardFails) {
  script_administrator([this](Mad&) { return high.model()->fail_card(), false; });
  EXPECT_TRUE(fails([&] { find(); }, std::errc::io_error, ""));
  EXPECT_TRUE(fails([&] { find(); }, std::errc::io_error, ""));
}

}  // namespace
}  // namespace barehca::test
