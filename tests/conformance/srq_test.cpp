// Shared receive queues.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Srq = Fixture;

bool has_srq() { return offers(Capability::srq); }

/// Two clients, each connected to its own QP of a server that has one SRQ and one CQ.
struct Star {
  explicit Star(const SrqSizes& sizes) : srq{pd.create_srq(sizes)} {
    for (std::size_t i = 0; i < 2; ++i) {
      qps[i] = pd.create_rc({.cq = cq, .srq = &srq});
      connect(clients[i].qp, qps[i]);
    }
  }

  void send(std::size_t client, std::uint32_t length = 8) {
    check(clients[client].qp.post(Send{0, clients[client].memory.slice(0, length)}));
    EXPECT_TRUE(completes(clients[client].cq, 0));
  }

  ProtectionDomain pd = peer().create_pd();
  Buffer memory{pd, page_bytes};
  CompletionQueue cq = peer().create_cq();
  SharedReceiveQueue srq;
  QueuePair qps[2];
  End clients[2] = {End{device()}, End{device()}};
};

TEST_F_IF(Srq, ServesSeveralQueuePairsInTheOrderPosted, has_srq()) {
  Star star{{.depth = 5}};
  const std::uint32_t depth = star.srq.sizes().depth;
  for (std::uint64_t first = 0; first < 400; first += 100) {
    check(star.srq.post(receives(star.memory, depth, first)));
    for (std::uint32_t i = 0; i < depth; ++i) {
      star.clients[i % 2].memory.set_word(0, first + i);
      star.send(i % 2);
      const Completion received = next(star.cq);
      EXPECT_EQ(received.id, first + i);
      EXPECT_EQ(received.qpn, star.qps[i % 2].number());
      EXPECT_EQ(star.memory.word(i * 8), first + i);
    }
  }
}

TEST_F_IF(Srq, OnePollFreesAllThatItTakes, has_srq()) {
  Star star{{.depth = 7}};
  const std::uint32_t depth = star.srq.sizes().depth;
  for (std::uint64_t first = 0; first < 300; first += 100) {
    check(star.srq.post(receives(star.memory, depth, first)));
    for (std::uint32_t i = 0; i < depth; ++i) star.send(0, i % 8);
    const auto batch = next_batch(star.cq, depth);
    for (std::uint32_t i = 0; i < depth; ++i) {
      EXPECT_EQ(batch[i].id, first + i);
      EXPECT_EQ(batch[i].bytes, i % 8);
    }
  }
}

TEST_F_IF(Srq, TakesWhatFitsOfABurstLongerThanOneDoorbellAnnounces, has_srq()) {
  Star star{{.depth = 300}};
  const std::uint32_t depth = star.srq.sizes().depth;
  for (const std::uint32_t empty : {depth, 7U}) {
    auto burst = receives(star.memory, depth + 1);
    burst[empty].into.length = 0;
    const Posted posted = star.srq.post(burst);
    EXPECT_EQ(posted.count, depth);
    EXPECT_EQ(posted.why, Refusal::queue_full);
    for (std::uint32_t i = 0; i < depth; ++i) {
      star.send(0, burst[i].into.length);
      ASSERT_TRUE(completes(star.cq, i));
    }
  }
}

TEST_F_IF(Srq, ReusesSlotsThatAreFreedOutOfOrder, has_srq()) {
  Star star{{.depth = 3}};
  auto own_cq = peer().create_cq();
  star.clients[1].qp.modify({.state = QpState::reset});
  star.qps[1] = star.pd.create_rc({.cq = own_cq, .srq = &star.srq});
  connect(star.clients[1].qp, star.qps[1]);
  for (std::uint64_t id = 0; id < 20; id += 2) {
    check(star.srq.post(receives(star.memory, 2, id)));
    star.send(0);
    star.send(1);
    ASSERT_TRUE(completes(own_cq, id + 1));
    ASSERT_TRUE(completes(star.cq, id));
  }
}

TEST_F_IF(Srq, GrantsAtLeastWhatWasAskedAndAllOfItIsUsable, has_srq()) {
  for (const SrqSizes asked : {SrqSizes{1, 1}, {16, 2}, {100, peer().info().limits.srq_scatter}}) {
    Star star{asked};
    const auto [depth, scatter] = star.srq.sizes();
    EXPECT_GE(depth, asked.depth);
    EXPECT_GE(scatter, asked.scatter);
    std::vector<Slice> into(scatter + 1);
    for (std::uint32_t i = 0; i <= scatter; ++i) into[i] = star.memory.slice(i * 2, 1);
    EXPECT_EQ(star.srq.post(ScatterReceive{0, into.data(), scatter + 1}).why, Refusal::too_many_segments);

    const Posted posted = star.srq.post(std::vector(depth + 1, ScatterReceive{7, into.data(), scatter}));
    EXPECT_EQ(posted.count, depth);
    EXPECT_EQ(posted.why, Refusal::queue_full);
    for (std::uint32_t i = 0; i < depth; ++i) {
      star.send(0, scatter);
      ASSERT_EQ(next(star.cq).bytes, scatter);
    }
    for (std::uint32_t i = 0; i < scatter; ++i)
      EXPECT_TRUE(same(star.memory.bytes(i * 2, 1), star.clients[0].memory.bytes(i, 1)));
  }
}

TEST_F_IF(Srq, RefusesSizesPastTheLimits, has_srq()) {
  auto pd = device().create_pd();
  const std::uint32_t depth = device().info().limits.srq_depth;
  const std::uint32_t scatter = device().info().limits.srq_scatter;
  EXPECT_EQ(pd.create_srq({depth, 1}).sizes().depth, depth);
  EXPECT_REFUSED(pd.create_srq({depth + 1, 1}), "depth", std::to_string(depth + 1), std::to_string(depth));
  EXPECT_REFUSED(pd.create_srq({1, scatter + 1}), "scatter", std::to_string(scatter + 1),
                 std::to_string(scatter));
  auto srq = pd.create_srq({.depth = 7});
  EXPECT_REFUSED(srq.arm(srq.sizes().depth + 1), "limit");
}

TEST_F_IF(Srq, RaisesItsLimitEventOnce, has_srq()) {
  Star star{{.depth = 8}};
  check(star.srq.post(receives(star.memory, 8)));
  star.srq.arm(5);
  for (int i = 0; i < 3; ++i) star.send(0);
  EXPECT_EQ(star.srq.limit(), 5U);
  EXPECT_FALSE(has_raised(peer(), EventKind::srq_limit, star.srq.number()));

  star.send(1);
  EXPECT_TRUE(raises(peer(), EventKind::srq_limit, star.srq.number()));
  EXPECT_EQ(star.srq.limit(), 0U);

  star.send(1);
  settle();
  EXPECT_FALSE(has_raised(peer(), EventKind::srq_limit, star.srq.number()));
}

TEST_F_IF(Srq, KeepsItsReceivesWhenOneQueuePairFails, has_srq()) {
  Star star{{.depth = 4}};
  check(star.srq.post(receives(star.memory, 2)));
  star.qps[0].modify({.state = QpState::error});
  EXPECT_TRUE(raises(peer(), EventKind::qp_last_srq_receive, star.qps[0]));
  EXPECT_TRUE(is_empty(star.cq));
  star.send(1);
  EXPECT_TRUE(completes(star.cq, 0));
}

TEST_F_IF(Srq, GetsBackTheSlotsOfADestroyedQueuePair, has_srq()) {
  Star star{{.depth = 7}};
  const std::uint32_t depth = star.srq.sizes().depth;
  check(star.srq.post(receives(star.memory, depth)));
  for (std::uint32_t i = 0; i < depth; ++i) star.send(0);
  star.qps[0] = {};
  check(star.srq.post(receives(star.memory, depth, 100)));
  for (std::uint32_t i = 0; i < depth; ++i) star.send(1);
  EXPECT_TRUE(complete_in_order(star.cq, 100, depth));
}

TEST_F_IF(Srq, TakesThePlaceOfTheReceiveQueue, has_srq()) {
  Star star{{}};
  EXPECT_EQ(star.qps[0].sizes().receive_depth, 0U);
  EXPECT_EQ(star.qps[0].query(QpQuery::creation).creation->srq, star.srq.number());
  EXPECT_EQ(star.qps[0].post(Receive{1, star.memory.slice(0, 8)}).why, Refusal::invalid);
}

TEST_F_IF(Srq, ReceivesDatagrams, offers(Capability::srq | Capability::ud)) {
  auto [client, server] = connected_pair({Transport::ud});
  auto srq = server.pd.create_srq();
  server.qp = server.pd.create_ud({.cq = server.cq, .srq = &srq});
  const Endpoint target = server.qp.endpoint();
  const auto address = client.pd.create_address({target.lid});
  check(srq.post(Receive{1, server.memory.slice(0, grh_bytes + 8)}));
  check(client.qp.post(Datagram{2, client.memory.slice(0, 8), address.to(target.qpn, target.qkey)}));
  EXPECT_EQ(next(server.cq).source_qpn, client.qp.number());
  EXPECT_EQ(server.memory.word(grh_bytes), client.memory.word(0));
  EXPECT_TRUE(completes(client.cq, 2));
}

}  // namespace
}  // namespace barehca::conformance
