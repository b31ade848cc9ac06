#include <barehca/barehca.h>
#include <gmock/gmock.h>
#include <poll.h>

namespace {

constexpr int64_t virtual_patience = BHCA_SECONDS(10);

class CConnections : public testing::Test {
 protected:
  struct Program {
    void open(const char* ip) {
      bhca_ip address{};
      uint32_t prefix = 0;
      ASSERT_EQ(bhca_open("model:sinai,stepped,cable=c", nullptr, &device, nullptr), 0);
      ASSERT_EQ(bhca_parse_ip(ip, &address, &prefix), 0);
      ASSERT_EQ(bhca_set_ip(device, 1, &address, prefix), 0);
      ASSERT_EQ(bhca_create_pd(device, &pd), 0);
      ASSERT_EQ(bhca_create_cq(device, nullptr, &cq, nullptr), 0);
      bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
      options.cq = cq;
      ASSERT_EQ(bhca_create_qp(pd, &options, &qp, nullptr), 0);
      ASSERT_EQ(bhca_create_cm(device, &cm), 0);
    }

    void close() const {
      EXPECT_EQ(bhca_destroy_connection(connection), 0);
      EXPECT_EQ(bhca_destroy_qp(qp), 0);
      EXPECT_EQ(bhca_destroy_cq(cq), 0);
      EXPECT_EQ(bhca_destroy_pd(pd), 0);
      EXPECT_EQ(bhca_close(device), EBUSY);
      EXPECT_EQ(bhca_destroy_cm(cm), 0);
      EXPECT_EQ(bhca_close(device), 0);
    }

    bhca_cm_event expect(uint32_t kind) {
      bhca_cm_event event{.size = sizeof event};
      EXPECT_EQ(bhca_next_cm_event(cm, virtual_patience, &event), 0);
      EXPECT_STREQ(bhca_describe_cm_event(event.kind), bhca_describe_cm_event(kind));
      if (event.request != nullptr) connection = event.request;
      return event;
    }

    /// The initiator depth and the responder's, as the card has them.
    [[nodiscard]] std::vector<uint32_t> depths() const {
      bhca_qp_attributes attributes{.size = sizeof attributes};
      EXPECT_EQ(bhca_query_qp(qp, &attributes, nullptr), 0);
      return {attributes.initiator_depth, attributes.responder_depth};
    }

    bhca_device* device = nullptr;
    bhca_pd* pd = nullptr;
    bhca_cq* cq = nullptr;
    bhca_qp* qp = nullptr;
    bhca_cm* cm = nullptr;
    bhca_connection* connection = nullptr;
  };

  void SetUp() override {
    server.open("10.0.0.1/24");
    client.open("10.0.0.2/24");
    ASSERT_EQ(bhca_wait_active(client.device, 1, virtual_patience), 0);
    ASSERT_EQ(bhca_wait_active(server.device, 1, virtual_patience), 0);
    ASSERT_EQ(bhca_parse_socket_address("10.0.0.1:0", &address), 0);
    bhca_listen_options where = BHCA_LISTEN_OPTIONS_INIT;
    where.address = target.address = &address;
    ASSERT_EQ(bhca_listen(server.cm, &where, &listener, &listening), 0);
    address = listening.address;
  }

  void TearDown() override {
    EXPECT_EQ(bhca_destroy_cm(server.cm), EBUSY);
    EXPECT_EQ(bhca_destroy_listener(listener), 0);
    client.close();
    server.close();
  }

  int connect() { return bhca_cm_connect(client.cm, client.qp, &target, &options, &client.connection); }

  static const char* text_of(const bhca_private_data& data) {
    return reinterpret_cast<const char*>(data.bytes);
  }

  Program server, client;
  bhca_socket_address address{};
  bhca_target target = BHCA_TARGET_INIT;
  bhca_connection_options options = BHCA_CONNECTION_OPTIONS_INIT;
  bhca_listener* listener = nullptr;
  bhca_listener_info listening{.size = sizeof listening};
};

TEST_F(CConnections, ConnectByIpAddressAndDisconnect) {
  options.private_data = "hello";
  options.private_bytes = 5;
  ASSERT_EQ(connect(), 0);
  const bhca_cm_event asked = server.expect(BHCA_CM_REQUEST);
  EXPECT_EQ(asked.listener, listening.id);
  EXPECT_EQ(asked.connection, bhca_connection_id(server.connection));
  EXPECT_STREQ(text_of(asked.private_data), "hello");
  EXPECT_EQ(asked.private_data.length, 56);
  ASSERT_EQ(bhca_accept(server.connection, server.qp, nullptr), 0);
  ASSERT_EQ(bhca_wait_established(client.connection, BHCA_FOREVER), 0);
  EXPECT_EQ(server.expect(BHCA_CM_ESTABLISHED).request, nullptr);
  EXPECT_THAT(client.depths(), testing::ElementsAre(16, 16));
  EXPECT_THAT(server.depths(), testing::ElementsAre(16, 16));

  bhca_connection_info info{.size = sizeof info};
  ASSERT_EQ(bhca_query_connection(server.connection, &info), 0);
  EXPECT_EQ(info.service_id, listening.service_id);
  EXPECT_EQ(info.has_addresses, 1);
  EXPECT_EQ(info.local_address.port, address.port);
  EXPECT_EQ(info.peer_address.ip.bytes[15], 2);
  EXPECT_EQ(info.peer_qpn, bhca_qp_number(client.qp));
  EXPECT_EQ(info.path.mtu, 2048);
  bhca_cm_counters counters{.size = sizeof counters};
  ASSERT_EQ(bhca_query_cm_counters(server.cm, &counters), 0);
  EXPECT_EQ(counters.open, 1);

  ASSERT_EQ(bhca_disconnect(client.connection), 0);
  EXPECT_EQ(client.expect(BHCA_CM_DISCONNECTED).cause, BHCA_CAUSE_LOCAL);
  pollfd news{.events = POLLIN};
  ASSERT_EQ(bhca_cm_descriptor(server.cm, &news.fd), 0);
  EXPECT_EQ(poll(&news, 1, 0), 1);
  EXPECT_EQ(server.expect(BHCA_CM_DISCONNECTED).cause, BHCA_CAUSE_PEER);
  server.expect(BHCA_CM_TIME_WAIT_ENDED);
  bhca_cm_event none{.size = sizeof none};
  EXPECT_EQ(bhca_next_cm_event(server.cm, 0, &none), ETIMEDOUT);
}

TEST_F(CConnections, ADepthOfZeroCountsOnlyIfItIsGiven) {
  options.given = BHCA_GIVEN_INITIATOR_DEPTH;
  ASSERT_EQ(connect(), 0);
  const bhca_cm_event asked = server.expect(BHCA_CM_REQUEST);
  EXPECT_EQ(asked.initiator_depth, 16);
  EXPECT_EQ(asked.responder_resources, 0);
  options.initiator_depth = 4;
  ASSERT_EQ(bhca_accept(server.connection, server.qp, &options), 0);
  client.expect(BHCA_CM_ESTABLISHED);
  EXPECT_THAT(client.depths(), testing::ElementsAre(0, 4));
  EXPECT_THAT(server.depths(), testing::ElementsAre(4, 0));
}

TEST_F(CConnections, RejectWithPrivateData) {
  ASSERT_EQ(connect(), 0);
  server.expect(BHCA_CM_REQUEST);
  EXPECT_EQ(bhca_reject(server.connection, nullptr, 4), EINVAL);
  ASSERT_EQ(bhca_reject(server.connection, "full", 4), 0);
  EXPECT_EQ(bhca_wait_established(client.connection, virtual_patience), ECONNREFUSED);
  bhca_connection_info info{.size = sizeof info};
  ASSERT_EQ(bhca_query_connection(client.connection, &info), 0);
  EXPECT_STREQ(bhca_describe_cause(info.cause), "refused or ended by the peer");
  EXPECT_EQ(info.reject_reason, 28);
  EXPECT_STREQ(text_of(info.private_data), "full");
}

TEST_F(CConnections, ByGidWithQueuePairsThatTheProgramMoves) {
  bhca_gid gid{};
  ASSERT_EQ(bhca_query_gid(server.device, 1, 0, &gid), 0);
  bhca_listen_options where = BHCA_LISTEN_OPTIONS_INIT;
  where.service_id = 42;
  ASSERT_EQ(bhca_destroy_listener(listener), 0);
  ASSERT_EQ(bhca_listen(server.cm, &where, &listener, nullptr), 0);
  target = {.size = sizeof target, .gid = &gid, .service_id = 42};
  const auto described = [](const Program& program) {
    bhca_qp_description description = BHCA_QP_DESCRIPTION_INIT;
    description.number = bhca_qp_number(program.qp);
    return description;
  };
  const auto move = [](const Program& program) {
    for (const uint32_t state : {BHCA_STATE_INIT, BHCA_STATE_READY_TO_RECEIVE, BHCA_STATE_READY_TO_SEND}) {
      bhca_qp_attributes step{.size = sizeof step};
      ASSERT_EQ(bhca_step_to(program.connection, state, &step), 0);
      ASSERT_EQ(bhca_modify_qp(program.qp, &step), 0) << bhca_last_error();
    }
  };
  const bhca_qp_description asker = described(client), answerer = described(server);
  ASSERT_EQ(bhca_cm_connect_described(client.cm, &asker, &target, nullptr, &client.connection), 0);
  server.expect(BHCA_CM_REQUEST);
  move(server);
  ASSERT_EQ(bhca_accept_described(server.connection, &answerer, nullptr), 0);
  client.expect(BHCA_CM_REPLY);
  move(client);
  ASSERT_EQ(bhca_establish(client.connection), 0);
  server.expect(BHCA_CM_ESTABLISHED);

  const bhca_write empty{};
  bhca_completion done{};
  ASSERT_EQ(bhca_check_posted(bhca_post_write(client.qp, &empty)), 0);
  ASSERT_EQ(bhca_wait_completion(client.cq, virtual_patience, &done), 0);
  EXPECT_EQ(bhca_check_completion(&done), 0) << bhca_last_error();
}

TEST_F(CConnections, MistakesAreNamed) {
  const auto refusal = [&] { return connect() == EINVAL ? bhca_last_error() : "not EINVAL"; };
  options.initiator_depth = 4;
  EXPECT_THAT(refusal(), testing::HasSubstr("initiator_depth is 4, but options->given leaves it out"));
  options.given = 1 << 3;
  EXPECT_THAT(refusal(), testing::HasSubstr("options->given is 0x8"));
  options = BHCA_CONNECTION_OPTIONS_INIT;
  options.retry_count = 256;
  EXPECT_THAT(refusal(), testing::HasSubstr("retry_count"));
  options.retry_count = 0;
  target.service_id = 1;
  EXPECT_THAT(refusal(), testing::HasSubstr("both name the service"));
  address.port = 65536;
  EXPECT_THAT(refusal(), testing::HasSubstr("port is 65536"));

  bhca_cm_event event{.size = 8};
  EXPECT_EQ(bhca_next_cm_event(server.cm, 0, &event), EINVAL);
  EXPECT_EQ(bhca_cm_connect(client.cm, client.qp, nullptr, nullptr, &client.connection), EINVAL);
  EXPECT_EQ(bhca_accept(nullptr, server.qp, nullptr), EINVAL);
  EXPECT_EQ(bhca_parse_socket_address(nullptr, &address), EINVAL);
  EXPECT_STREQ(bhca_describe_cause(999), "unknown");
}

}  // namespace
