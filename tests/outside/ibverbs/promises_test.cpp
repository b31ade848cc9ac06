// What libibverbs promises and the outside programs do not try.
#include <fcntl.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "tests/outside/ibverbs/fixture.hpp"

namespace outside {
namespace {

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

TEST_F(DropIn, AChildLeavesWhatItInheritedAloneAndOpensACardOfItsOwn) {
  ibv_qp* const qp = make_qp(cq);
  const auto writes = [&](ibv_qp* through, std::uint32_t value) {
    words[0] = value;
    ibv_sge from = word(0);
    ibv_send_wr write{.sg_list = &from, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE};
    write.wr.rdma = {word(1).addr, mr->rkey};
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(through, &write, &refused) == 0 && next_completion(cq).status == IBV_WC_SUCCESS &&
           words[1] == value;
  };
  const Child child{[&] {
    if (ibv_alloc_pd(context) != nullptr || errno != EPERM) return false;
    if (ibv_destroy_qp(qp) != 0 || ibv_dereg_mr(mr) != 0 || ibv_close_device(context) != 0) return false;
    context = ibv_open_device(context->device);
    pd = ibv_alloc_pd(context);
    mr = ibv_reg_mr(pd, words.data(), sizeof words, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    cq = ibv_create_cq(context, 1, nullptr, nullptr, 0);
    return writes(make_qp(cq), 1);
  }};
  EXPECT_TRUE(writes(qp, 2));
  EXPECT_TRUE(child.succeeds());
  EXPECT_TRUE(writes(qp, 3));
}

TEST_F(DropIn, APathMigratesAtBothEnds) {
  constexpr std::uint8_t service_level = 1, timeout = 17;
  const std::array ends{create_rc(cq), create_rc(cq)};
  connect(ends[0], ends[1]);
  connect(ends[1], ends[0]);
  ibv_qp_attr change{.path_mig_state = IBV_MIG_REARM,
                     .alt_ah_attr = attributes_of(ends[0]).ah_attr,
                     .alt_port_num = 1,
                     .alt_timeout = timeout};
  change.alt_ah_attr.sl = service_level;
  for (ibv_qp* qp : ends) ASSERT_EQ(ibv_modify_qp(qp, &change, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE), 0);
  EXPECT_EQ(attributes_of(ends[0]).alt_ah_attr.sl, service_level);
  const auto writes = [&](ibv_qp* qp) {
    return post_empty(qp, IBV_WR_RDMA_WRITE) == 0 && next_completion(cq).status == IBV_WC_SUCCESS;
  };
  const auto is_armed = [](ibv_qp* qp) { return attributes_of(qp).path_mig_state == IBV_MIG_ARMED; };
  // Each end arms once it has heard from the other.
  ASSERT_TRUE(
      eventually([&] { return std::ranges::all_of(ends, writes) && std::ranges::all_of(ends, is_armed); }));

  change.path_mig_state = IBV_MIG_MIGRATED;
  ASSERT_EQ(ibv_modify_qp(ends[0], &change, IBV_QP_PATH_MIG_STATE), 0);
  EXPECT_TRUE(writes(ends[0]));
  ibv_async_event event = next_async_event();
  if (event.element.qp == ends[0]) event = next_async_event();  // the end that asked may be told too
  EXPECT_EQ(std::pair(event.event_type, event.element.qp), std::pair(IBV_EVENT_PATH_MIG, ends[1]));
  for (ibv_qp* qp : ends) {
    const ibv_qp_attr now = attributes_of(qp);
    EXPECT_EQ(std::tuple(now.path_mig_state, now.ah_attr.sl, now.timeout),
              std::tuple(IBV_MIG_MIGRATED, service_level, timeout));
  }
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
}  // namespace outside
