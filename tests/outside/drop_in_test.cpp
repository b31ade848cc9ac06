// What libibverbs promises and the outside programs do not try. It is linked with the drop-in alone.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <infiniband/verbs.h>
#include <poll.h>

#include <future>
#include <numeric>

namespace {

constexpr int patience_ms = 120'000;
constexpr std::uint32_t depth = 256;

bool becomes_readable(int descriptor, int milliseconds = patience_ms) {
  pollfd watched{.fd = descriptor, .events = POLLIN};
  return poll(&watched, 1, milliseconds) == 1;
}

ibv_context* open_device() {
  ibv_device** const list = ibv_get_device_list(nullptr);
  ibv_context* const context = list[0] != nullptr ? ibv_open_device(list[0]) : nullptr;
  ibv_free_device_list(list);
  if (context == nullptr) throw std::runtime_error{"no device"};
  return context;
}

ibv_wc next_completion(ibv_cq* cq) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{patience_ms};
  ibv_wc completion{};
  while (ibv_poll_cq(cq, 1, &completion) == 0) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error{"no completion"};
    std::this_thread::yield();
  }
  return completion;
}

/// Closing the context destroys whatever a test leaves in it.
class DropIn : public testing::Test {
 protected:
  ~DropIn() override { EXPECT_EQ(ibv_close_device(context), 0); }

  /// RC, and connected to itself.
  ibv_qp* make_qp(ibv_cq* receive_cq) {
    ibv_qp_init_attr creation{nullptr, cq, receive_cq, nullptr, {depth, depth, 2, 2}, IBV_QPT_RC, 1};
    ibv_qp* const qp = ibv_create_qp(pd, &creation);
    ibv_port_attr port{};
    EXPECT_EQ(ibv_query_port(context, 1, &port), 0);
    ibv_qp_attr change{.path_mtu = IBV_MTU_1024,
                       .dest_qp_num = qp->qp_num,
                       .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                       .ah_attr = {.dlid = port.lid, .port_num = 1},
                       .min_rnr_timer = 1,
                       .port_num = 1,
                       .rnr_retry = 7};
    const auto step = [&](ibv_qp_state state, int mask) {
      change.qp_state = state;
      EXPECT_EQ(ibv_modify_qp(qp, &change, IBV_QP_STATE | mask), 0);
    };
    step(IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
    step(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    step(IBV_QPS_RTS,
         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
    return qp;
  }

  ibv_sge word(std::size_t index) { return {reinterpret_cast<std::uintptr_t>(&words[index]), 4, mr->lkey}; }

  static int post_empty(ibv_qp* qp, ibv_wr_opcode opcode, std::uint64_t id = 0) {
    ibv_send_wr request{.wr_id = id, .opcode = opcode};
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(qp, &request, &refused);
  }

  std::array<std::uint32_t, 4 * std::size_t{depth}> words{};
  ibv_context* context = open_device();
  ibv_pd* pd = ibv_alloc_pd(context);
  ibv_mr* mr = ibv_reg_mr(pd, words.data(), sizeof words, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
  ibv_comp_channel* channel = ibv_create_comp_channel(context);
  ibv_cq* cq = ibv_create_cq(context, 4 * depth, this, channel, 0);
};

TEST_F(DropIn, RefusesToDestroyWhatIsInUse) {
  ibv_qp* const qp = make_qp(cq);
  EXPECT_EQ(ibv_destroy_cq(cq), EBUSY);
  EXPECT_EQ(ibv_destroy_comp_channel(channel), EBUSY);
  EXPECT_EQ(ibv_destroy_qp(qp), 0);
  EXPECT_EQ(ibv_dealloc_pd(pd), EBUSY);
  EXPECT_EQ(ibv_dereg_mr(mr), 0);
  EXPECT_EQ(ibv_dealloc_pd(pd), 0);
  EXPECT_EQ(ibv_destroy_cq(cq), 0);
  EXPECT_EQ(ibv_destroy_comp_channel(channel), 0);
}

TEST_F(DropIn, PostsAMixedListUpToTheFirstRequestThatDoesNotFit) {
  constexpr std::size_t target = 2 * std::size_t{depth};
  ibv_qp* const qp = make_qp(cq);
  ibv_qp_attr attributes{};
  ibv_qp_init_attr creation{};
  ASSERT_EQ(ibv_query_qp(qp, &attributes, IBV_QP_CAP, &creation), 0);
  const std::uint32_t room = creation.cap.max_send_wr;
  ASSERT_LT(room, target);
  std::iota(words.begin(), words.begin() + room + 1, 1);
  std::vector<ibv_sge> pieces(room + 1);
  std::vector<ibv_send_wr> list(room + 1);
  for (std::size_t i = 0; i <= room; ++i) {
    pieces[i] = word(i);
    list[i] = {i, i < room ? &list[i + 1] : nullptr, &pieces[i], i == 100 ? 0 : 1, IBV_WR_RDMA_WRITE};
    list[i].wr.rdma = {word(target + i).addr, mr->rkey};
  }
  ibv_send_wr* refused = nullptr;
  EXPECT_EQ(ibv_post_send(qp, list.data(), &refused), ENOMEM);
  EXPECT_EQ(refused, &list[room]);
  for (std::size_t i = 0; i < room; ++i) {
    const ibv_wc completion = next_completion(cq);
    ASSERT_EQ(completion.status, IBV_WC_SUCCESS);
    ASSERT_EQ(completion.wr_id, i);
    ASSERT_EQ(words[target + i], i == 100 ? 0 : i + 1);
  }
}

TEST_F(DropIn, CarriesAnImmediateValueAndScatters) {
  ibv_cq* const receive_cq = ibv_create_cq(context, 1, nullptr, nullptr, 0);
  ibv_qp* const qp = make_qp(receive_cq);
  words = {1, 2};
  std::array from{word(1), word(0)};
  std::array into{word(2), word(4)};
  ibv_recv_wr receive{7, nullptr, into.data(), 2};
  ibv_recv_wr* refused_receive = nullptr;
  ASSERT_EQ(ibv_post_recv(qp, &receive, &refused_receive), 0);
  ibv_send_wr send{8, nullptr, from.data(), 2, IBV_WR_SEND_WITH_IMM, 0, {0x01020304}};
  ibv_send_wr* refused = nullptr;
  ASSERT_EQ(ibv_post_send(qp, &send, &refused), 0);
  const ibv_wc completion = next_completion(receive_cq);
  EXPECT_EQ(completion.wc_flags, IBV_WC_WITH_IMM);
  EXPECT_EQ(completion.imm_data, send.imm_data);
  EXPECT_EQ(std::pair(words[2], words[4]), std::pair(2U, 1U));
  EXPECT_EQ(post_empty(qp, IBV_WR_BIND_MW), EINVAL);
}

TEST_F(DropIn, DestroyingACqWaitsForAcknowledgementsAndDropsOtherEvents) {
  ibv_qp* const qp = make_qp(cq);
  ibv_cq* woken = nullptr;
  void* user = nullptr;
  fcntl(channel->fd, F_SETFL, O_NONBLOCK);
  EXPECT_EQ(ibv_get_cq_event(channel, &woken, &user), -1);
  EXPECT_EQ(errno, EAGAIN);
  const auto wake = [&] {
    return ibv_req_notify_cq(cq, 0) == 0 && post_empty(qp, IBV_WR_RDMA_WRITE) == 0 &&
           becomes_readable(channel->fd);
  };
  ASSERT_TRUE(wake());
  ASSERT_EQ(ibv_get_cq_event(channel, &woken, &user), 0);
  EXPECT_TRUE(woken == cq && user == this);
  EXPECT_FALSE(becomes_readable(channel->fd, 0));
  ASSERT_TRUE(wake());
  ASSERT_EQ(ibv_destroy_qp(qp), 0);

  auto destroyed = std::async(std::launch::async, ibv_destroy_cq, cq);
  while (becomes_readable(channel->fd, 0)) std::this_thread::yield();
  EXPECT_EQ(destroyed.wait_for(std::chrono::milliseconds{20}), std::future_status::timeout);
  ibv_ack_cq_events(cq, 1);
  EXPECT_EQ(destroyed.get(), 0);
}

TEST_F(DropIn, AnAsyncEventGoesToItsOwnContextOnly) {
  ibv_context* const other = open_device();
  ibv_qp* const qp = make_qp(cq);
  ibv_qp_attr drain{.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1};
  ASSERT_EQ(ibv_modify_qp(qp, &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
  ASSERT_TRUE(becomes_readable(context->async_fd));
  ibv_async_event event{};
  ASSERT_EQ(ibv_get_async_event(context, &event), 0);
  EXPECT_EQ(event.event_type, IBV_EVENT_SQ_DRAINED);
  EXPECT_EQ(event.element.qp, qp);
  EXPECT_FALSE(becomes_readable(other->async_fd, 0));
  ibv_ack_async_event(&event);
  EXPECT_EQ(ibv_destroy_qp(qp), 0);
  EXPECT_EQ(ibv_close_device(other), 0);
}

TEST_F(DropIn, ThreadsShareAQueuePairWhileOthersJoinItsGroup) {
  constexpr std::uint64_t each = 2000;
  ibv_qp* const qp = make_qp(cq);
  const auto work = [&](std::uint64_t first) {
    std::uint64_t sum = 0;
    for (std::uint64_t id = first; id < first + each; ++id) {
      EXPECT_EQ(post_empty(qp, IBV_WR_RDMA_WRITE, id), 0);
      sum += next_completion(cq).wr_id;
    }
    return sum;
  };
  auto one = std::async(std::launch::async, work, 0);
  auto two = std::async(std::launch::async, work, each);
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(ibv_destroy_qp(make_qp(ibv_create_cq(context, 1, nullptr, nullptr, 0))), 0);
  EXPECT_EQ(one.get() + two.get(), each * (2 * each - 1));
}

TEST_F(DropIn, AProgramMayExitWhileAnotherThreadIsAtWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [&] {
    ibv_qp* const qp = make_qp(cq);
    std::thread{[this, qp] {
      for (ibv_wc completion{};; ibv_poll_cq(cq, 1, &completion)) post_empty(qp, IBV_WR_RDMA_WRITE);
    }}.detach();
    ibv_req_notify_cq(cq, 0);
    std::exit(becomes_readable(channel->fd) ? 0 : 1);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "^$");  // a model prints each rule that is broken
}

TEST(Opening, SaysWhyThereIsNoDevice) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto list = [] {
    setenv("BAREHCA_DEVICE", "model:nonesuch", 1);
    int count = 1;
    ibv_free_device_list(ibv_get_device_list(&count));
    std::exit(count);
  };
  EXPECT_EXIT(list(), testing::ExitedWithCode(0), "^barehca: [^\n]*nonesuch[^\n]*\n$");
}

TEST_F(DropIn, AnswersAMulticastAtTheAddressOfItsCompletion) {
  constexpr std::uint32_t qkey = 7;
  constexpr std::uint16_t group_lid = 0xc001;
  constexpr std::size_t grh_words = sizeof(ibv_grh) / 4;
  const ibv_gid group{.raw = {0xff, 0x12}};
  ibv_qp_init_attr creation{nullptr, cq, cq, nullptr, {depth, depth, 1, 1}, IBV_QPT_UD, 0};
  ibv_qp* const qp = ibv_create_qp(pd, &creation);
  for (const auto& [state, mask] : {std::pair{IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
                                    {IBV_QPS_RTR, 0},
                                    {IBV_QPS_RTS, IBV_QP_SQ_PSN}}) {
    ibv_qp_attr change{.qp_state = state, .qkey = qkey, .port_num = 1};
    ASSERT_EQ(ibv_modify_qp(qp, &change, IBV_QP_STATE | mask), 0);
  }
  const auto carry = [&](ibv_ah* to, std::uint32_t qpn, std::uint32_t value) {
    ibv_sge into{word(2).addr, sizeof(ibv_grh) + 4, mr->lkey};
    ibv_recv_wr receive{.sg_list = &into, .num_sge = 1};
    ibv_recv_wr* refused_receive = nullptr;
    EXPECT_EQ(ibv_post_recv(qp, &receive, &refused_receive), 0);
    words[0] = value;
    ibv_sge from = word(0);
    ibv_send_wr send{.sg_list = &from, .num_sge = 1, .opcode = IBV_WR_SEND, .wr = {.ud = {to, qpn, qkey}}};
    ibv_send_wr* refused_send = nullptr;
    EXPECT_EQ(ibv_post_send(qp, &send, &refused_send), 0);
    const ibv_wc completion = next_completion(cq);
    EXPECT_EQ(words[2 + grh_words], value);
    return completion;
  };

  ASSERT_EQ(ibv_attach_mcast(qp, &group, group_lid), 0);
  ibv_ah_attr way{.grh = {.dgid = group}, .dlid = group_lid, .is_global = 1, .port_num = 1};
  ibv_wc heard = carry(ibv_create_ah(pd, &way), 0xffffff, 11);
  EXPECT_NE(heard.wc_flags & IBV_WC_GRH, 0U);
  EXPECT_EQ(ibv_detach_mcast(qp, &group, group_lid), 0);

  heard.wc_flags = 0;  // the group's GID is none of the port's, so answer by LID
  ibv_ah* const back = ibv_create_ah_from_wc(pd, &heard, nullptr, 1);
  ASSERT_NE(back, nullptr);
  EXPECT_EQ(carry(back, heard.src_qp, 22).status, IBV_WC_SUCCESS);
}

}  // namespace
