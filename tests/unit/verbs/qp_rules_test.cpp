#include "lib/verbs/qp_rules.hpp"

#include <set>

#include "tests/unit/verbs/error_text.hpp"

namespace barehca::test {
namespace {

using enum QpState;

std::string verdict(Transport transport, QpState from, QpState to, const QpChange& change = {}) {
  return error_text([&] { verbs::check_transition(transport, from, to, change); });
}

TEST(QpRules, ExactlyInfiniBandsStepsExist) {
  const std::set<std::pair<QpState, QpState>> forward{
      {reset, init},
      {init, init},
      {init, ready_to_receive},
      {ready_to_receive, ready_to_send},
      {ready_to_send, ready_to_send},
      {ready_to_send, send_drained},
      {send_drained, send_drained},
      {send_drained, ready_to_send},
      {send_error, ready_to_send},
  };
  const std::array states{reset, init, ready_to_receive, ready_to_send, send_drained, send_error, error};
  for (const QpState from : states) {
    for (const QpState to : states) {
      const bool exists = to == reset || (to == error && from != reset) || forward.contains({from, to});
      EXPECT_EQ(verdict(Transport::uc, from, to).find("cannot go") == std::string::npos, exists)
          << describe(from) << " to " << describe(to);
    }
  }
  EXPECT_THAT(verdict(Transport::rc, send_error, ready_to_send), HasSubstr("cannot go"));
  EXPECT_THAT(verdict(Transport::rc, init, QpState{99}), HasSubstr("cannot go from init to unknown"));
}

TEST(QpRules, EachTransportNeedsItsOwnAttributes) {
  using ::testing::EndsWith;
  EXPECT_THAT(verdict(Transport::rc, reset, init), EndsWith("needs port, pkey_index, allow"));
  EXPECT_THAT(verdict(Transport::ud, reset, init), EndsWith("needs port, pkey_index, qkey"));
  EXPECT_THAT(verdict(Transport::rc, init, ready_to_receive),
              EndsWith("needs path, mtu, remote_qpn, receive_psn, responder_depth, min_rnr_timer"));
  EXPECT_THAT(verdict(Transport::uc, init, ready_to_receive),
              EndsWith("needs path, mtu, remote_qpn, receive_psn"));
  EXPECT_EQ(verdict(Transport::ud, init, ready_to_receive), "");
  EXPECT_THAT(verdict(Transport::rc, ready_to_receive, ready_to_send),
              EndsWith("needs send_psn, initiator_depth, ack_timeout, retry_count, rnr_retry_count"));
  EXPECT_THAT(verdict(Transport::uc, ready_to_receive, ready_to_send), EndsWith("needs send_psn"));
}

TEST(QpRules, SurplusAttributesAreNamed) {
  EXPECT_THAT(verdict(Transport::rc, init, init, {.qkey = 1}), HasSubstr("does not take qkey"));
  EXPECT_THAT(verdict(Transport::ud, init, init, {.allow = Access::none}), HasSubstr("does not take allow"));
  EXPECT_THAT(verdict(Transport::rc, ready_to_send, ready_to_send, {.mtu = 256}),
              HasSubstr("does not take mtu"));
  EXPECT_THAT(verdict(Transport::rc, ready_to_send, error, {.assume = ready_to_send}),
              HasSubstr("does not take assume"));
  EXPECT_THAT(verdict(Transport::uc, ready_to_receive, ready_to_send, {.retry_count = 1}),
              HasSubstr("needs send_psn and does not take retry_count"));
}

TEST(QpRules, OnlyRcChangesItsPortWhileDrained) {
  EXPECT_EQ(verdict(Transport::rc, send_drained, send_drained, {.port = 2}), "");
  EXPECT_THAT(verdict(Transport::uc, send_drained, send_drained, {.port = 2}),
              HasSubstr("does not take port"));
}

}  // namespace
}  // namespace barehca::test
