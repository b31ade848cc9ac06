// libibumad's calls as its manual pages describe them, on the card that BAREHCA_DEVICE names.
#include <gtest/gtest.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>

#include <array>
#include <numeric>
#include <vector>

namespace {

constexpr int vendor_class = 0x31;
constexpr int headers_size = IB_VENDOR_RANGE2_DATA_OFFS;
constexpr int long_ms = 300'000;

/// libibumad's header, and then a message of `length` bytes.
struct Buffer {
  explicit Buffer(int bytes) : length{bytes}, words((umad_size() + bytes) / sizeof(uint64_t) + 1) {}

  void* umad() { return words.data(); }
  uint8_t* mad() { return static_cast<uint8_t*>(umad_get_mad(umad())); }

  int length;
  std::vector<uint64_t> words;
};

class DropIn : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(umad_init(), 0);
    ASSERT_EQ(umad_get_port(nullptr, 0, &facts), 0);
    port = umad_open_port(facts.ca_name, facts.portnum);
    ASSERT_GE(port, 0);
  }

  void TearDown() override {
    EXPECT_EQ(umad_close_port(port), 0);
    EXPECT_EQ(umad_close_port(port), -EINVAL);
    umad_release_port(&facts);
  }

  int register_server() {
    std::array<long, 2> gets{1 << IB_MAD_METHOD_GET};
    return umad_register(port, vendor_class, 1, 1, gets.data());
  }

  Buffer request_to_self(int length) const {
    Buffer buffer{length};
    mad_set_field(buffer.mad(), 0, IB_MAD_BASEVER_F, 1);
    mad_set_field(buffer.mad(), 0, IB_MAD_MGMTCLASS_F, vendor_class);
    mad_set_field(buffer.mad(), 0, IB_MAD_CLASSVER_F, 1);
    mad_set_field(buffer.mad(), 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
    mad_set_field(buffer.mad(), 0, IB_VEND2_OUI_F, IB_OPENIB_OUI);
    mad_set_field(buffer.mad(), 0, IB_SA_RMPP_FLAGS_F, length > IB_MAD_SIZE ? IB_RMPP_FLAG_ACTIVE : 0);
    std::iota(buffer.mad() + headers_size, buffer.mad() + length, 0);
    umad_set_addr(buffer.umad(), static_cast<int>(facts.base_lid), 1, 0, IB_DEFAULT_QP1_QKEY);
    return buffer;
  }

  umad_port_t facts{};
  int port = -1;
};

TEST_F(DropIn, DescribesTheCardThatLibibverbsHas) {
  ibv_device** const devices = ibv_get_device_list(nullptr);
  ibv_context* const context = ibv_open_device(devices[0]);
  ibv_port_attr attributes{};
  ibv_gid gid{};
  ASSERT_EQ(ibv_query_port(context, 1, &attributes), 0);
  ASSERT_EQ(ibv_query_gid(context, 1, 0, &gid), 0);

  umad_ca_t card{};
  ASSERT_EQ(umad_get_ca(ibv_get_device_name(devices[0]), &card), 0);
  EXPECT_EQ(card.node_guid, ibv_get_device_guid(devices[0]));
  const umad_port_t& first = *card.ports[1];
  EXPECT_EQ(first.state, IBV_PORT_ACTIVE);
  EXPECT_EQ(first.base_lid, attributes.lid);
  EXPECT_EQ(be32toh(first.capmask), attributes.port_cap_flags);
  EXPECT_EQ(first.gid_prefix, gid.global.subnet_prefix);
  EXPECT_EQ(first.port_guid, gid.global.interface_id);
  EXPECT_EQ(first.pkeys_size, attributes.pkey_tbl_len);
  EXPECT_EQ(first.pkeys[0], 0xffff);

  std::array<__be64, UMAD_CA_MAX_PORTS> guids{};
  EXPECT_EQ(umad_get_ca_portguids(nullptr, guids.data(), guids.size()), card.numports + 1);
  EXPECT_EQ(guids[1], first.port_guid);
  EXPECT_EQ(umad_get_ca_portguids(nullptr, guids.data(), 1), -ENOMEM);
  umad_release_ca(&card);
  ibv_close_device(context);
  ibv_free_device_list(devices);
}

TEST_F(DropIn, RefusesWhatIsNotThere) {
  umad_port_t other{};
  Buffer buffer = request_to_self(IB_MAD_SIZE);
  EXPECT_EQ(umad_get_port("mlx5_9", 1, &other), -ENODEV);
  EXPECT_EQ(umad_open_port("mlx5_9", 1), -ENODEV);
  EXPECT_EQ(umad_open_port(nullptr, 3), -EINVAL);
  EXPECT_EQ(umad_register(-1, vendor_class, 1, 0, nullptr), -EINVAL);
  EXPECT_EQ(umad_send(port, 0, buffer.umad(), buffer.length, 0, 0), -EINVAL);
  EXPECT_EQ(umad_unregister(port, 0), -EINVAL);
  EXPECT_EQ(umad_recv(port, buffer.umad(), &buffer.length, 0), -EWOULDBLOCK);
  EXPECT_EQ(umad_recv(port, buffer.umad(), &buffer.length, 1), -ETIMEDOUT);
  EXPECT_EQ(umad_recv(STDIN_FILENO, buffer.umad(), &buffer.length, -1), -EINVAL);
}

TEST_F(DropIn, RegistersEachMethodOnce) {
  const int agent = register_server();
  EXPECT_EQ(register_server(), -EPERM);
  umad_reg_attr wanted{.mgmt_class = vendor_class,
                       .mgmt_class_version = 1,
                       .flags = 0x80,
                       .method_mask = {1 << IB_MAD_METHOD_GET},
                       .oui = IB_OPENIB_OUI};
  uint32_t second = 0;
  EXPECT_EQ(umad_register2(port, &wanted, &second), EINVAL);
  EXPECT_EQ(wanted.flags, UMAD_USER_RMPP);
  EXPECT_EQ(umad_register2(port, &wanted, &second), EINVAL);
  EXPECT_EQ(umad_unregister(port, agent), 0);
  EXPECT_EQ(umad_register2(port, &wanted, &second), 0);
}

TEST_F(DropIn, TransferThatDoesNotFitTellsItsLengthAndWaits) {
  const int server = register_server();
  Buffer sent = request_to_self(5000);
  ASSERT_EQ(
      umad_send(port, umad_register(port, vendor_class, 1, 1, nullptr), sent.umad(), sent.length, 0, 100), 0);
  pollfd watched{.fd = umad_get_fd(port), .events = POLLIN};
  ASSERT_EQ(poll(&watched, 1, long_ms), 1);

  Buffer small{IB_MAD_SIZE};
  EXPECT_EQ(umad_recv(port, small.umad(), &small.length, long_ms), -ENOSPC);
  EXPECT_EQ(errno, ENOSPC);
  ASSERT_EQ(small.length, sent.length);
  Buffer whole{small.length};
  ASSERT_EQ(umad_recv(port, whole.umad(), &whole.length, long_ms), server);
  EXPECT_TRUE(std::equal(sent.mad() + headers_size, sent.mad() + sent.length, whole.mad() + headers_size));
  EXPECT_EQ(be16toh(umad_get_mad_addr(whole.umad())->lid), facts.base_lid);
  EXPECT_EQ(poll(&watched, 1, 0), 0);
}

TEST_F(DropIn, UnansweredRequestComesBackWithEtimedout) {
  const int agent = umad_register(port, vendor_class, 1, 0, nullptr);
  Buffer buffer = request_to_self(IB_MAD_SIZE);
  umad_set_addr(buffer.umad(), 0x1234, 1, 0, IB_DEFAULT_QP1_QKEY);
  ASSERT_EQ(umad_send(port, agent, buffer.umad(), buffer.length, 1, 1), 0);
  ASSERT_EQ(umad_recv(port, buffer.umad(), &buffer.length, long_ms), agent);
  EXPECT_EQ(umad_status(buffer.umad()), ETIMEDOUT);
  EXPECT_EQ(buffer.length, 24);
}

// OpenSM stops its receiver in this way.
TEST_F(DropIn, ThreadThatWaitsCanBeCancelled) {
  const auto receive = [](void* id) -> void* {
    Buffer buffer{IB_MAD_SIZE};
    umad_recv(*static_cast<int*>(id), buffer.umad(), &buffer.length, -1);
    return nullptr;
  };
  pthread_t thread{};
  void* result = nullptr;
  ASSERT_EQ(pthread_create(&thread, nullptr, receive, &port), 0);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  EXPECT_EQ(result, PTHREAD_CANCELED);
}

}  // namespace
