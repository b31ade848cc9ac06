// What query() and modify() make of a state that the card changed by itself, and what a query costs.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Query = Fixture;
using Assume = Fixture;
using enum QpState;

/// Has the card move an RC queue pair to error without the library's knowing.
void fail_by_itself(End& client, End& server) {
  check(client.qp.post(Write{1, client.memory.slice(0, 8), server.memory.remote(Plan{}.bytes)}));
  ASSERT_TRUE(completes(client.cq, 1, Status::remote_access_error));
}

TEST_F(Query, ReturnsThePartsAskedForAndCreationCostsNoCommand) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  const auto receive_cq = device().create_cq();
  auto qp = pd.create_rc({.cq = cq, .receive_cq = &receive_cq, .sizes = {5, 9, 2, 3, 40}});

  const std::uint64_t commands = device().usage().commands;
  const QpReport report = qp.query(QpQuery::creation);
  EXPECT_EQ(device().usage().commands, commands);
  EXPECT_FALSE(report.attributes);
  ASSERT_TRUE(report.creation);
  EXPECT_EQ(report.creation->transport, Transport::rc);
  EXPECT_EQ(report.creation->sizes, qp.sizes());
  EXPECT_EQ(report.creation->send_cq, cq.number());
  EXPECT_EQ(report.creation->receive_cq, receive_cq.number());
  EXPECT_EQ(report.creation->srq, std::nullopt);

  EXPECT_FALSE(qp.query(QpQuery::attributes).creation);
  EXPECT_GT(device().usage().commands, commands);
  const QpReport both = qp.query();
  EXPECT_TRUE(both.creation && both.attributes);
}

TEST_F(Query, SeesAnErrorThatTheCardRaised) {
  auto [client, server] = connected_pair();
  fail_by_itself(client, server);
  EXPECT_TRUE(is_in(client.qp, error));
  EXPECT_TRUE(is_in(server.qp, error));
}

TEST_F_IF(Assume, RecoversFromAStateThatOnlyTheCardKnows, offers(Capability::uc)) {
  auto [client, server] = connected_pair({Transport::uc});
  fail_send_queue(client);
  client.qp.modify({.state = ready_to_send, .assume = send_error});
  EXPECT_TRUE(is_in(client.qp, ready_to_send));
}

TEST_F_IF(Assume, WrongStateIsAnErrorAndCorrectsOurView, offers(Capability::uc)) {
  auto [client, server] = connected_pair({Transport::uc});
  fail_send_queue(client);
  EXPECT_REFUSED(client.qp.modify({.state = ready_to_send, .assume = send_drained}), describe(send_drained),
                 describe(send_error));
  client.qp.modify({.state = ready_to_send});
  EXPECT_TRUE(is_in(client.qp, ready_to_send));
}

TEST_F(Assume, DoesNotReviveAQueuePairInError) {
  auto [client, server] = connected_pair();
  fail_by_itself(client, server);
  EXPECT_REFUSED(client.qp.modify({.state = ready_to_send, .assume = ready_to_send}), describe(error));
  EXPECT_TRUE(is_in(client.qp, error));
}

}  // namespace
}  // namespace barehca::conformance
