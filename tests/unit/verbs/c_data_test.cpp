#include <poll.h>

#include "tests/unit/verbs/c_api.hpp"

extern "C" int c_program_write(const char* name, const char* text, char* inbox, uint32_t bytes);

namespace barehca::test {
namespace {

class CData : public CApi {
 protected:
  bhca_slice word(uint32_t index, uint32_t count = 1) { return bhca_mr_slice(mr, 8 * index, 8 * count); }
  bhca_remote remote(uint32_t index) { return bhca_mr_remote(mr, 8 * index); }

  /// Waits for `count` successes, and returns the last.
  bhca_completion finish(bhca_posted posted, uint32_t count) {
    EXPECT_OK(bhca_check_posted(posted));
    bhca_completion completion{};
    for (uint32_t i = 0; i < count; ++i) {
      EXPECT_OK(bhca_wait_completion(cq, second, &completion));
      EXPECT_OK(bhca_check_completion(&completion));
    }
    return completion;
  }

  /// Posts the first of three alone, and then the others as a burst.
  template <class Queue, class Request>
  bhca_completion post_three(Queue* queue, bhca_posted (*one)(Queue*, const Request*),
                             bhca_posted (*burst)(Queue*, const Request*, size_t),
                             const std::function<Request(uint32_t)>& make, uint32_t completions_each = 1) {
    const std::array requests{make(0), make(1), make(2)};
    finish(one(queue, requests.data()), completions_each);
    return finish(burst(queue, &requests[1], 2), 2 * completions_each);
  }

  void SetUp() override {
    CApi::SetUp();
    words = {10, 11, 12};
  }

  void expect_copy_at(uint32_t index, uint32_t stride = 1) {
    EXPECT_EQ(std::tie(words[index], words[index + stride], words[index + 2 * stride]),
              std::tuple(10U, 11U, 12U));
  }

  void send_three(bhca_qp* qp) {
    post_three<bhca_qp, bhca_send>(qp, bhca_post_send, bhca_post_sends, [&](uint32_t i) {
      return bhca_send{.from = word(i), .flags = BHCA_UNSIGNALLED};
    });
  }
};

TEST(CProgram, WritesOnEveryModel) {
  for (const char* name : {"model:sinai", "model:arbel"}) {
    std::array<char, 6> inbox{};
    ASSERT_OK(c_program_write(name, "hello", inbox.data(), inbox.size()));
    EXPECT_STREQ(inbox.data(), "hello");
  }
}

TEST_F(CData, WritesReadsAndGeneralRequests) {
  bhca_qp* qp = connected_qp();
  post_three<bhca_qp, bhca_write>(qp, bhca_post_write, bhca_post_writes, [&](uint32_t i) {
    return bhca_write{.from = word(i), .to = remote(8 + i)};
  });
  expect_copy_at(8);
  post_three<bhca_qp, bhca_read>(qp, bhca_post_read, bhca_post_reads, [&](uint32_t i) {
    return bhca_read{.into = word(16 + i), .from = remote(i)};
  });
  expect_copy_at(16);
  const std::array slices{word(0), word(1), word(2)};
  const auto last =
      post_three<bhca_qp, bhca_request>(qp, bhca_post_request, bhca_post_requests, [&](uint32_t i) {
        return bhca_request{.id = i,
                            .operation = BHCA_OP_WRITE,
                            .local = &slices[i],
                            .local_count = 1,
                            .remote = remote(24 + i)};
      });
  expect_copy_at(24);
  EXPECT_EQ(last.id, 2);
  EXPECT_EQ(last.qpn, bhca_qp_number(qp));

  auto counters = sized<bhca_qp_counters>();
  ASSERT_OK(bhca_query_qp_counters(qp, &counters));
  EXPECT_EQ(counters.sends_finished, 9);
}

TEST_F(CData, Atomics) {
  bhca_qp* qp = connected_qp();
  post_three<bhca_qp, bhca_fetch_add>(qp, bhca_post_fetch_add, bhca_post_fetch_adds, [&](uint32_t i) {
    return bhca_fetch_add{.result = word(8 + i), .target = remote(i)};
  });
  expect_copy_at(8);
  post_three<bhca_qp, bhca_compare_swap>(
      qp, bhca_post_compare_swap, bhca_post_compare_swaps, [&](uint32_t i) {
        return bhca_compare_swap{
            .result = word(16 + i), .target = remote(32 + i), .compare = 0, .swap = ~uint64_t{0}};
      });
  EXPECT_THAT(std::vector(&words[32], &words[35]), ::testing::Each(~uint64_t{0}));
}

TEST_F(CData, ReceivesOfBothKindsOnBothQueues) {
  bhca_qp* own = connected_qp();
  ASSERT_OK(bhca_create_srq(pd, nullptr, &options.srq, nullptr));
  bhca_qp* sharing = connected_qp();
  uint32_t base = 0;
  std::array<bhca_slice, 3> slices{};
  const auto plain = [&](uint32_t i) { return bhca_receive{.into = word(base + i)}; };
  const auto scatter = [&](uint32_t i) {
    return bhca_scatter_receive{.into = &(slices[i] = word(base + i)), .into_count = 1};
  };
  const auto deliver = [&](bhca_qp* qp) {
    send_three(qp);
    expect_copy_at(base);
  };
  base = 8;
  post_three<bhca_qp, bhca_receive>(own, bhca_post_receive, bhca_post_receives, plain, 0);
  deliver(own);
  base = 16;
  post_three<bhca_qp, bhca_scatter_receive>(own, bhca_post_scatter_receive, bhca_post_scatter_receives,
                                            scatter, 0);
  deliver(own);
  base = 24;
  post_three<bhca_srq, bhca_receive>(options.srq, bhca_post_srq_receive, bhca_post_srq_receives, plain, 0);
  deliver(sharing);
  base = 32;
  post_three<bhca_srq, bhca_scatter_receive>(options.srq, bhca_post_srq_scatter_receive,
                                             bhca_post_srq_scatter_receives, scatter, 0);
  uint32_t limit = 0;
  ASSERT_OK(bhca_arm_srq(options.srq, 2));
  ASSERT_OK(bhca_query_srq(options.srq, nullptr, &limit));
  EXPECT_EQ(limit, 2);
  deliver(sharing);
  destroy_qps();
  EXPECT_OK(bhca_destroy_srq(options.srq));
}

TEST_F(CData, DatagramsReachAGroup) {
  constexpr uint32_t stride = BHCA_GRH_BYTES / 8 + 1;
  const bhca_gid group{{0xff, 0x12, 1}};
  options.transport = BHCA_UD;
  bhca_qp* sender = create_qp();
  bhca_qp* member = create_qp();
  ASSERT_OK(bhca_attach(member, &group));
  bhca_ah_options where = BHCA_AH_OPTIONS_INIT;
  where.address = {.lid = 0xc001, .global = 1, .destination = group, .hop_limit = 1};
  bhca_ah* ah = nullptr;
  ASSERT_OK(bhca_create_ah(pd, &where, &ah));

  post_three<bhca_qp, bhca_receive>(
      member, bhca_post_receive, bhca_post_receives,
      [&](uint32_t i) { return bhca_receive{.into = word(8 + i * stride, stride)}; }, 0);
  const auto last =
      post_three<bhca_qp, bhca_datagram>(sender, bhca_post_datagram, bhca_post_datagrams, [&](uint32_t i) {
        return bhca_datagram{.from = word(i),
                             .to = bhca_ah_to(ah, BHCA_MULTICAST_QPN, options.qkey),
                             .flags = BHCA_UNSIGNALLED};
      });
  expect_copy_at(8 + stride - 1, stride);
  EXPECT_EQ(last.source_qpn, bhca_qp_number(sender));
  EXPECT_EQ(last.flags, BHCA_COMPLETION_WITH_GRH);
  EXPECT_OK(bhca_detach(member, &group));
  EXPECT_EQ(bhca_detach(member, &group), EINVAL);
  EXPECT_OK(bhca_destroy_ah(ah));
}

TEST_F(CData, ArmedCqWakesItsDescriptorAndKeepsTheCompletionThroughAFit) {
  options.sizes.send_depth = 2048;
  bhca_qp* qp = connected_qp();
  pollfd watched{.events = POLLIN};
  ASSERT_OK(bhca_cq_descriptor(cq, &watched.fd));
  ASSERT_OK(bhca_arm_cq(cq, BHCA_WAKE_ANY));
  EXPECT_EQ(bhca_sleep_on_cq(cq, second), ETIMEDOUT);

  const bhca_write request{.id = 5, .from = word(0), .to = remote(8)};
  finish(bhca_post_write(qp, &request), 0);
  ASSERT_OK(bhca_model_advance(model, second));
  ASSERT_OK(bhca_progress(device));
  EXPECT_EQ(poll(&watched, 1, 0), 1);
  uint64_t wakeups = 0;
  ASSERT_OK(bhca_acknowledge_cq(cq, &wakeups));
  EXPECT_EQ(wakeups, 1);

  uint32_t depth = 0;
  ASSERT_OK(bhca_fit_cq(cq, &depth));
  EXPECT_GE(depth, bhca_cq_demand(cq));
  std::array<bhca_completion, 2> completions{};
  ASSERT_EQ(bhca_poll(cq, completions.data(), completions.size()), 1);
  EXPECT_EQ(completions[0].id, 5);
}

TEST_F(CData, RefusalsAndFailuresBecomeErrnoValues) {
  const bhca_write request{.from = word(0), .to = {.address = 0, .key = 0x1234}};
  const bhca_posted early = bhca_post_write(create_qp(), &request);
  EXPECT_EQ(early.why, BHCA_REFUSAL_WRONG_STATE);
  EXPECT_EQ(bhca_check_posted(early), ENOTCONN);

  bhca_qp* client = create_qp();
  bhca_qp* server = create_qp();
  const std::array endpoints{endpoint_of(client), endpoint_of(server)};
  ASSERT_OK(bhca_connect(client, &endpoints[1], nullptr));
  ASSERT_OK(bhca_connect(server, endpoints.data(), nullptr));
  finish(bhca_post_write(client, &request), 0);
  bhca_completion completion{};
  ASSERT_OK(bhca_wait_completion(cq, second, &completion));
  EXPECT_EQ(bhca_check_completion(&completion), EACCES);
  EXPECT_THAT(bhca_last_error(), HasSubstr(bhca_describe_status(BHCA_STATUS_REMOTE_ACCESS_ERROR)));
}

}  // namespace
}  // namespace barehca::test
