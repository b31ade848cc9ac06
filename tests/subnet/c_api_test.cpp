#include <barehca/c/device.h>
#include <barehca/c/subnet.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <cstring>

namespace {

constexpr int64_t patience = BHCA_SECONDS(10);  // of a virtual clock

class CSubnet : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(bhca_open("model:sinai,stepped,cable=c", nullptr, &near, nullptr), 0);
    ASSERT_EQ(bhca_open("model:sinai,stepped,cable=c", nullptr, &far, nullptr), 0);
  }

  void TearDown() override {
    EXPECT_EQ(bhca_close(near), 0);
    EXPECT_EQ(bhca_close(far), 0);
  }

  bhca_device* near = nullptr;
  bhca_device* far = nullptr;
};

TEST_F(CSubnet, FromAnIpAddressToAPath) {
  bhca_ip own{}, peer{}, seen{};
  uint32_t prefix = 0;
  EXPECT_EQ(bhca_query_ip(near, 1, &seen, &prefix), EADDRNOTAVAIL);
  EXPECT_EQ(bhca_parse_ip("10.0.0.1", &own, &prefix), EINVAL);
  ASSERT_EQ(bhca_parse_ip("10.0.0.1/24", &own, &prefix), 0);
  ASSERT_EQ(bhca_parse_ip("10.0.0.2", &peer, nullptr), 0);
  ASSERT_EQ(bhca_set_ip(near, 1, &own, prefix), 0);
  ASSERT_EQ(bhca_query_ip(near, 1, &seen, &prefix), 0);
  EXPECT_EQ(std::memcmp(&seen, &own, sizeof own), 0);
  EXPECT_EQ(prefix, 24);

  bhca_gid gid{};
  EXPECT_EQ(bhca_resolve(near, 1, &peer, patience, &gid), EHOSTUNREACH);
  ASSERT_EQ(bhca_set_ip(far, 1, &peer, prefix), 0);
  ASSERT_EQ(bhca_resolve(near, 1, &peer, BHCA_FOREVER, &gid), 0);
  bhca_path path{};
  ASSERT_EQ(bhca_find_path(near, 1, &gid, nullptr, patience, &path), 0);
  EXPECT_EQ(path.mtu, 2048);
  bhca_address address{};
  bhca_port_info port{.size = sizeof port};
  ASSERT_EQ(bhca_path_address(&path, &address), 0);
  ASSERT_EQ(bhca_query_port(far, 1, &port), 0);
  EXPECT_EQ(address.lid, port.lid);

  path.reserved[0] = 1;
  EXPECT_EQ(bhca_path_address(&path, &address), EINVAL);
  EXPECT_EQ(bhca_find_path(near, 1, nullptr, nullptr, patience, &path), EINVAL);
  ASSERT_EQ(bhca_set_ip(near, 1, nullptr, 0), 0);
  EXPECT_EQ(bhca_resolve(near, 1, &peer, patience, &gid), EADDRNOTAVAIL);
}

TEST_F(CSubnet, JoinsAndLeaves) {
  const bhca_gid gid{{0xff, 0x12, 1}};
  bhca_join_options options = BHCA_JOIN_OPTIONS_INIT;
  options.has_qkey = 1;
  options.qkey = 99;
  bhca_membership* membership = nullptr;
  ASSERT_EQ(bhca_join(near, 1, &gid, &options, &membership), 0);
  bhca_group group{.size = sizeof group};
  EXPECT_EQ(bhca_poll_membership(membership, &group), EAGAIN);
  ASSERT_EQ(bhca_wait_membership(membership, patience, &group), 0);
  EXPECT_EQ(group.qkey, 99);
  EXPECT_GT(group.address.lid, 0xc000);
  EXPECT_EQ(std::memcmp(&group.address.destination, &gid, sizeof gid), 0);
  pollfd news{.events = POLLIN};
  ASSERT_EQ(bhca_membership_descriptor(membership, &news.fd), 0);
  EXPECT_EQ(poll(&news, 1, 0), 0);
  EXPECT_EQ(bhca_close(near), EBUSY);
  EXPECT_EQ(bhca_leave(membership), 0);
}

}  // namespace
