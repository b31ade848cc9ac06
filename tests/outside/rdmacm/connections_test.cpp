// Connections and their events, in the ways that the outside programs do not try.
#include <fcntl.h>
#include <rdma/rdma_verbs.h>
#include <rdma/rsocket.h>

#include <future>

#include "tests/outside/rdmacm/fixture.hpp"

namespace outside {
namespace {

// InfiniBand's reasons for a rejection.
constexpr int no_such_service = 8;
constexpr int program_says_no = 28;

using Connections = Fixture;

rdma_conn_param saying(const std::string& text) {
  return {.private_data = text.data(), .private_data_len = static_cast<std::uint8_t>(text.size())};
}

void move_qp(rdma_cm_id* id, ibv_qp* qp) {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    ibv_qp_attr attributes{.qp_state = state};
    int mask = 0;
    must(rdma_init_qp_attr(id, &attributes, &mask));
    must(ibv_modify_qp(qp, &attributes, mask));
  }
}

TEST_F(Connections, CarryPrivateDataAndTellEachSideOfTheOther) {
  const std::string question(56, 'q'), answer(196, 'a');
  rdma_conn_param asked = saying(question), granted = saying(answer);
  asked.retry_count = 5;
  asked.rnr_retry_count = 200;
  const Pair pair = connected(&asked, &granted);
  EXPECT_EQ(pair.request.data, question);
  EXPECT_EQ(pair.reply.data, answer);
  EXPECT_EQ(pair.request.param.conn.qp_num, pair.client->qp->qp_num);
  EXPECT_EQ(pair.server->context, this);
  EXPECT_EQ(rdma_get_dst_port(pair.server), rdma_get_src_port(pair.client));
  EXPECT_EQ(rdma_get_dst_port(pair.client), rdma_get_src_port(pair.request.listen_id));
  EXPECT_EQ(pair.server->route.addr.dst_sin.sin_addr.s_addr, htobe32(INADDR_LOOPBACK));
  EXPECT_EQ(pair.server->route.path_rec->dlid, pair.client->route.path_rec->slid);
  EXPECT_EQ(attributes_of(pair.server->qp).retry_cnt, 5);
  EXPECT_EQ(attributes_of(pair.server->qp).rnr_retry, 7);
}

TEST_F(Connections, RefuseCallsOutOfTurnAndTooMuchData) {
  rdma_cm_id* const idle = make_id(clients);
  rdma_conn_param terms{};
  for (const int error : {error_from(rdma_resolve_route(idle, 1)), error_from(rdma_connect(idle, &terms)),
                          error_from(rdma_accept(idle, &terms)), error_from(rdma_reject(idle, nullptr, 0)),
                          error_from(rdma_establish(idle)), error_from(rdma_disconnect(idle))})
    EXPECT_EQ(error, EINVAL);

  const std::string too_long(57, 'x');
  terms = saying(too_long);
  for (rdma_cm_id* client : {resolved(make_listener()), resolved(std::uint16_t{1})}) {
    EXPECT_EQ(error_from(rdma_connect(client, nullptr)), EINVAL) << "with no queue pair";
    make_qp(client);
    EXPECT_EQ(error_from(rdma_connect(client, &terms)), EINVAL);
  }
}

TEST_F(Connections, ARejectionHasItsReasonAndFlushesTheQueuePair) {
  for (const auto reject : {rdma_reject, rdma_reject_ece}) {
    const Pair pair = requested(nullptr);
    ASSERT_EQ(reject(pair.server, "busy", 4), 0);
    const Heard rejection = expect(clients, RDMA_CM_EVENT_REJECTED);
    EXPECT_EQ(rejection.status, program_says_no);
    EXPECT_EQ(rejection.data, "busy");
    EXPECT_EQ(attributes_of(pair.client->qp).qp_state, IBV_QPS_ERR);
  }
}

TEST_F(Connections, AListenerMayComeAfterTheAddressIsResolvedOrNotAtAll) {
  rdma_cm_id* const late = make_id(servers);
  must(rdma_bind_addr(late, Address{"0.0.0.0"}.get()));
  rdma_cm_id* const first = resolved(late);
  rdma_cm_id* const second = resolved(late);
  make_qp(first);
  make_qp(second);
  must(rdma_connect(first, nullptr));
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_REJECTED).status, no_such_service);
  must(rdma_listen(late, 1));
  must(rdma_connect(second, nullptr));
  EXPECT_EQ(keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id)->route.addr.dst_sin.sin_port,
            rdma_get_src_port(second));
}

TEST_F(Connections, BothSidesHearOfADisconnectionAndThenOfTheTimeWait) {
  const Pair pair = connected();
  ASSERT_EQ(rdma_disconnect(pair.client), 0);
  EXPECT_EQ(attributes_of(pair.client->qp).qp_state, IBV_QPS_ERR);
  EXPECT_EQ(expect(servers, RDMA_CM_EVENT_DISCONNECTED).id, pair.server);
  EXPECT_EQ(rdma_disconnect(pair.server), 0);
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_DISCONNECTED).status, 0);
  expect(clients, RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

TEST_F(Connections, AProgramMayMoveItsQueuePairsItself) {
  rdma_cm_id* const client = resolved(make_listener());
  ibv_cq* const cq = ibv_create_cq(client->verbs, 1, nullptr, nullptr, 0);
  ibv_qp_init_attr wanted{nullptr, cq, cq, nullptr, {1, 1, 1, 1}, IBV_QPT_RC, 1};
  ibv_qp* const near = ibv_create_qp(client->pd, &wanted);
  ibv_qp* const far = ibv_create_qp(client->pd, &wanted);
  rdma_conn_param terms{.retry_count = 7, .qp_num = near->qp_num};
  must(rdma_connect(client, &terms));
  rdma_cm_id* const server = keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id);
  move_qp(server, far);
  terms.qp_num = far->qp_num;
  must(rdma_accept(server, &terms));
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_CONNECT_RESPONSE).param.conn.qp_num, far->qp_num);
  move_qp(client, near);

  // The server need not wait for the client's word, if it has seen data.
  ASSERT_EQ(rdma_notify(server, IBV_EVENT_COMM_EST), 0);
  expect(servers, RDMA_CM_EVENT_ESTABLISHED);
  EXPECT_EQ(error_from(rdma_notify(server, IBV_EVENT_COMM_EST)), EISCONN);
  ASSERT_EQ(rdma_establish(client), 0);

  ibv_send_wr write{.opcode = IBV_WR_RDMA_WRITE};
  ibv_send_wr* refused = nullptr;
  ASSERT_EQ(ibv_post_send(near, &write, &refused), 0);
  EXPECT_EQ(next_completion(cq).status, IBV_WC_SUCCESS);
  for (ibv_qp* qp : {near, far}) must(ibv_destroy_qp(qp));
  must(ibv_destroy_cq(cq));
}

TEST_F(Connections, AFloodOfRequestsWaitsUpToTheLimitAndIsRejectedWhenTheListenerGoes) {
  constexpr std::uint32_t limit = 1024;
  rdma_cm_id* const listener = make_listener(RDMA_PS_TCP, 2);
  rdma_cm_id* last = nullptr;
  for (std::uint32_t sent = 0; sent <= limit; ++sent) {
    ASSERT_FALSE(becomes_readable(clients->fd, 0)) << "after " << sent;
    rdma_conn_param terms{.qp_num = 0x1000 + sent};
    last = resolved(listener);
    must(rdma_connect(last, &terms));
  }
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_REJECTED).id, last);
  destroy(listener);
  EXPECT_FALSE(becomes_readable(servers->fd, 0));
  for (std::uint32_t i = 0; i < limit; ++i) expect(clients, RDMA_CM_EVENT_REJECTED);
}

TEST_F(Connections, AChannelNeedNotBlockAndDestroyingAnIdWaitsForItsAcknowledgements) {
  rdma_cm_event* event = nullptr;
  fcntl(clients->fd, F_SETFL, O_NONBLOCK);
  EXPECT_EQ(error_from(rdma_get_cm_event(clients, &event)), EAGAIN);
  rdma_cm_id* id = nullptr;
  must(rdma_create_id(clients, &id, nullptr, RDMA_PS_TCP));
  must(rdma_resolve_addr(id, nullptr, Address{"127.0.0.1", 1}.get(), patience_ms));
  ASSERT_TRUE(becomes_readable(clients->fd));
  ASSERT_EQ(rdma_get_cm_event(clients, &event), 0);
  EXPECT_FALSE(becomes_readable(clients->fd, 0));
  must(rdma_resolve_route(id, patience_ms));
  ASSERT_TRUE(becomes_readable(clients->fd));

  auto destroyed = std::async(std::launch::async, rdma_destroy_id, id);
  EXPECT_TRUE(eventually([&] { return !becomes_readable(clients->fd, 0); })) << "its other event is dropped";
  EXPECT_EQ(destroyed.wait_for(std::chrono::milliseconds{20}), std::future_status::timeout);
  rdma_ack_cm_event(event);
  EXPECT_EQ(destroyed.get(), 0);
}

TEST_F(Connections, AListenerTakesItsWaitingRequestsToAnotherChannel) {
  rdma_cm_id* const listener = make_listener();
  rdma_cm_id* const client = resolved(listener);
  make_qp(client);
  must(rdma_connect(client, nullptr));
  ASSERT_TRUE(becomes_readable(servers->fd));
  ASSERT_EQ(rdma_migrate_id(listener, clients), 0);
  EXPECT_FALSE(becomes_readable(servers->fd, 0));
  EXPECT_EQ(keep(expect(clients, RDMA_CM_EVENT_CONNECT_REQUEST).id)->channel, clients);
}

TEST_F(Connections, DestroyingAChannelEndsWhatIsOnIt) {
  const Pair pair = connected();
  rdma_destroy_event_channel(std::exchange(servers, rdma_create_event_channel()));
  expect(clients, RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(error_from(rdma_disconnect(pair.server)), EINVAL);
}

TEST_F(Connections, SynchronousIdsWaitInEachCall) {
  const auto endpoint = [](const char* node, std::uint16_t port, int flags) {
    ibv_qp_init_attr wanted{.cap = {1, 1, 1, 1}};
    const rdma_addrinfo hints{.ai_flags = flags, .ai_port_space = RDMA_PS_TCP};
    rdma_addrinfo* address = nullptr;
    rdma_cm_id* id = nullptr;
    must(rdma_getaddrinfo(node, std::to_string(port).c_str(), &hints, &address));
    must(rdma_create_ep(&id, address, nullptr, &wanted));
    rdma_freeaddrinfo(address);
    return id;
  };
  rdma_cm_id* const listener = keep(endpoint("0.0.0.0", 0, RAI_PASSIVE));
  must(rdma_listen(listener, 0));
  const auto dial = [&] {
    rdma_cm_id* const id = endpoint("127.0.0.1", port_of(listener), 0);
    const int error = error_from(rdma_connect(id, nullptr) == 0 ? rdma_disconnect(id) : -1);
    const rdma_cm_event_type last = id->event->event;
    rdma_destroy_ep(id);
    return std::pair{error, last};
  };
  rdma_cm_id* server = nullptr;

  auto refused = std::async(std::launch::async, dial);
  ASSERT_EQ(rdma_get_request(listener, &server), 0);
  EXPECT_EQ(rdma_reject(keep(server), nullptr, 0), 0);
  EXPECT_EQ(refused.get(), std::pair(ECONNREFUSED, RDMA_CM_EVENT_REJECTED));

  auto served = std::async(std::launch::async, dial);
  ASSERT_EQ(rdma_get_request(listener, &server), 0);
  EXPECT_EQ(rdma_accept(keep(server), nullptr), 0);
  EXPECT_EQ(served.get(), std::pair(0, RDMA_CM_EVENT_DISCONNECTED));
  EXPECT_EQ(rdma_disconnect(server), 0);
  EXPECT_EQ(server->event->event, RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(rdma_disconnect(server), 0) << "with nothing left to wait for";
}

TEST_F(Connections, AQueuePairTakesTheSharedReceiveQueueOfItsId) {
  rdma_cm_id* const client = resolved(make_listener());
  ibv_srq_init_attr_ex xrc{.attr = {8, 1}, .comp_mask = IBV_SRQ_INIT_ATTR_TYPE, .srq_type = IBV_SRQT_XRC};
  EXPECT_EQ(error_from(rdma_create_srq_ex(client, &xrc)), EOPNOTSUPP);
  ibv_srq_init_attr sizes{.attr = {8, 1}};
  ASSERT_EQ(rdma_create_srq(client, nullptr, &sizes), 0);
  ibv_qp_init_attr_ex wanted{.cap = {1, 0, 1, 0}, .qp_type = IBV_QPT_RC};
  ASSERT_EQ(rdma_create_qp_ex(client, &wanted), 0);
  EXPECT_EQ(client->qp->srq, client->srq);
  EXPECT_EQ(client->recv_cq->cq_context, client);
  must(rdma_connect(client, nullptr));
  const Heard request = expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST);
  keep(request.id);
  EXPECT_EQ(request.param.conn.srq, 1);
  rdma_destroy_qp(client);
  rdma_destroy_srq(client);
  EXPECT_TRUE(client->srq == nullptr && client->send_cq == nullptr && client->recv_cq_channel == nullptr);
}

TEST_F(Connections, TakeAnAckTimeoutAndAPathFromTheProgram) {
  rdma_cm_id* const listener = make_listener();
  const ibv_sa_path_rec known = *resolved(listener)->route.path_rec;
  rdma_cm_id* const client = make_id(clients);
  must(rdma_resolve_addr(client, nullptr, Address{"127.0.0.1", port_of(listener)}.get(), patience_ms));
  expect(clients, RDMA_CM_EVENT_ADDR_RESOLVED);
  ibv_path_data path{.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL};
  path.path = {0, known.dgid, known.sgid, known.dlid, known.slid};
  path.path.pkey = known.pkey;
  path.path.mtu = IBV_MTU_512;
  ASSERT_EQ(rdma_set_option(client, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &path, sizeof path), 0);
  expect(clients, RDMA_CM_EVENT_ROUTE_RESOLVED);
  std::uint8_t timeout = 21;
  EXPECT_EQ(error_from(rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 4)),
            EINVAL);
  ASSERT_EQ(rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 1), 0);

  make_qp(client);
  must(rdma_connect(client, nullptr));
  rdma_cm_id* const server = keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id);
  make_qp(server);
  must(rdma_accept(server, nullptr));
  expect(clients, RDMA_CM_EVENT_ESTABLISHED);
  EXPECT_EQ(attributes_of(client->qp).timeout, timeout);
  EXPECT_EQ(attributes_of(server->qp).path_mtu, IBV_MTU_512);
}

TEST_F(Connections, SayWhatIsNotSupported) {
  rdma_cm_id* id = make_id(clients);
  ibv_ece options{.vendor_id = 1, .options = 1};
  EXPECT_EQ(error_from(rdma_set_local_ece(id, &options)), EOPNOTSUPP);
  EXPECT_EQ(rdma_get_remote_ece(id, &options), 0);
  EXPECT_EQ(options.options, 0U);
  EXPECT_EQ(error_from(rdma_set_option(id, RDMA_OPTION_ID, 99, &options, sizeof options)), ENOSYS);
  EXPECT_EQ(error_from(rsocket(AF_INET, SOCK_STREAM, 0)), EOPNOTSUPP);
  rdma_addrinfo xrc{.ai_qp_type = IBV_QPT_XRC_SEND, .ai_port_space = RDMA_PS_IB};
  EXPECT_EQ(error_from(rdma_create_ep(&id, &xrc, nullptr, nullptr)), EOPNOTSUPP);
}

}  // namespace
}  // namespace outside
