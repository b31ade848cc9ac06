// Moving a connection to its alternate path.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using PathMigration = Fixture;

/// Both ends arm once each has heard from the other.
void arm_migration(Pair& pair, const AlternatePath& for_client, const AlternatePath& for_server) {
  pair.client.qp.modify({.alternate = for_client, .migration = Migration::rearm});
  pair.server.qp.modify({.alternate = for_server, .migration = Migration::rearm});
  EXPECT_EQ(attributes(pair.client.qp).alternate, for_client);
  ASSERT_TRUE(eventually([&pair] {
    EXPECT_TRUE(carries_a_write(pair.client, pair.server));
    EXPECT_TRUE(carries_a_write(pair.server, pair.client));
    return attributes(pair.client.qp).migration == Migration::armed &&
           attributes(pair.server.qp).migration == Migration::armed;
  }));
}

TEST_F_IF(PathMigration, OnRequestMovesBothEnds, offers(Capability::path_migration)) {
  const std::uint8_t port = cabled_ports().back();
  const AlternatePath for_client{{peer().port(port).info().lid, 1}, port, 0, 17};
  const AlternatePath for_server{{device().port(port).info().lid, 1}, port, 0, 18};
  Pair pair = connected_pair();
  ASSERT_NO_FATAL_FAILURE(arm_migration(pair, for_client, for_server));

  pair.client.qp.modify({.migration = Migration::migrated});
  EXPECT_TRUE(carries_a_write(pair.client, pair.server));
  EXPECT_TRUE(raises(peer(), EventKind::qp_migrated, pair.server.qp));
  for (const auto& [end, path] : {std::pair{&pair.client, for_client}, std::pair{&pair.server, for_server}}) {
    const QpAttributes found = attributes(end->qp);
    EXPECT_EQ(found.migration, Migration::migrated);
    EXPECT_EQ(found.path, path.address);
    EXPECT_EQ(found.port, port);
    EXPECT_EQ(found.ack_timeout, path.ack_timeout);
  }
}

TEST_F_IF(PathMigration, SurvivesALostCable, on_model() && device().info().ports > 1) {
  auto one = open_device(another_model("cable=migration"));
  auto other = open_device(another_model("cable=migration"));
  for (const std::uint8_t port : {1, 2})
    for (const Device* card : {&one, &other}) card->port(port).wait_active(patience);
  Pair pair = connected_pair(one, other, {.connect = {.ack_timeout = 10, .retry_count = 2}});
  ASSERT_NO_FATAL_FAILURE(
      arm_migration(pair, {{other.port(2).info().lid}, 2}, {{one.port(2).info().lid}, 2}));

  one.model()->pull_cable(1);
  EXPECT_TRUE(carries_a_write(pair.client, pair.server));
  EXPECT_TRUE(raises(one, EventKind::qp_migrated, pair.client.qp));
  EXPECT_TRUE(raises(other, EventKind::qp_migrated, pair.server.qp));
  EXPECT_EQ(attributes(pair.client.qp).port, 2);
}

}  // namespace
}  // namespace barehca::conformance
