// Send queue drain and path migration with Linux's stack on both cards; no stock program tries them.
#include "tests/lab/pair/linux_side.hpp"
#include "tests/lab/pair/pattern.hpp"

namespace barehca::lab {
namespace {

constexpr std::uint32_t message_bytes = 5000;
constexpr std::uint32_t outbox = 0;
constexpr std::uint32_t inbox = 8192;
constexpr std::uint8_t alternate_service_level = 5;

struct End {
  explicit End(unsigned card) : side{lab_card(card)} {}

  Pattern post_send() {
    const Slice from = side.slice(outbox, message_bytes);
    Pattern pattern = fill(side, outbox, message_bytes);
    queue.post(Request{.operation = Operation::send, .local = &from, .local_count = 1});
    return pattern;
  }

  void post_receive() { queue.post(Receive{.into = side.slice(inbox, message_bytes)}); }

  void set_state(ibv_qp_state state) { queue.modify({.qp_state = state}, IBV_QP_STATE); }

  /// To the same port as the primary path, and told from it by its service level.
  void load_alternate_path() {
    ibv_ah_attr path = queue.query().ah_attr;
    path.sl = alternate_service_level;
    queue.modify({.path_mig_state = IBV_MIG_REARM,
                  .alt_ah_attr = path,
                  .alt_port_num = LinuxQueue::port,
                  .alt_timeout = LinuxQueue::ack_timeout},
                 IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE);
  }

  LinuxSide side;
  LinuxQueue queue{side, {}};
};

void expect_delivery(End& from, End& to, const Pattern& pattern) {
  EXPECT_EQ(to.side.wait().operation, Operation::receive);
  EXPECT_EQ(from.side.wait().operation, Operation::send);
  EXPECT_TRUE(holds(to.side, inbox, pattern));
}

void exchange(End& from, End& to) {
  to.post_receive();
  expect_delivery(from, to, from.post_send());
}

void expect_on_alternate_path(const End& end) {
  const ibv_qp_attr attributes = end.queue.query();
  EXPECT_EQ(attributes.qp_state, IBV_QPS_RTS);
  EXPECT_EQ(attributes.path_mig_state, IBV_MIG_MIGRATED);
  EXPECT_EQ(attributes.ah_attr.sl, alternate_service_level);
}

class LinuxQp : public testing::Test {
 protected:
  LinuxQp() {
    near.queue.connect(far.queue.endpoint());
    far.queue.connect(near.queue.endpoint());
  }

  /// Each card arms itself once it hears that the other has an alternate path too.
  void arm() {
    near.load_alternate_path();
    far.load_alternate_path();
    exchange(near, far);
    exchange(far, near);
    ASSERT_EQ(near.queue.query().path_mig_state, IBV_MIG_ARMED);
    ASSERT_EQ(far.queue.query().path_mig_state, IBV_MIG_ARMED);
  }

  End near{0};
  End far{1};
};

TEST_F(LinuxQp, DrainWaitsForTheSendInFlight) {
  const Pattern pattern = near.post_send();  // with no receive posted, it is retried for ever
  exchange(far, near);                       // by now the card has begun it
  near.queue.modify({.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1},
                    IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
  EXPECT_TRUE(near.queue.query().sq_draining);

  far.post_receive();
  expect_delivery(near, far, pattern);
  EXPECT_EQ(near.side.wait_for_qp_event(), IBV_EVENT_SQ_DRAINED);
  EXPECT_EQ(near.queue.query().qp_state, IBV_QPS_SQD);
  EXPECT_FALSE(near.queue.query().sq_draining);
}

TEST_F(LinuxQp, DrainedQueueReceivesButHoldsSendsBack) {
  near.set_state(IBV_QPS_SQD);
  far.post_receive();
  const Pattern pattern = near.post_send();
  exchange(far, near);
  EXPECT_FALSE(far.side.poll());

  near.set_state(IBV_QPS_RTS);
  expect_delivery(near, far, pattern);
}

TEST_F(LinuxQp, PeerFollowsARequestedMigration) {
  ASSERT_NO_FATAL_FAILURE(arm());
  near.queue.modify({.path_mig_state = IBV_MIG_MIGRATED}, IBV_QP_PATH_MIG_STATE);
  exchange(near, far);
  EXPECT_EQ(far.side.wait_for_qp_event(), IBV_EVENT_PATH_MIG);
  expect_on_alternate_path(near);
  expect_on_alternate_path(far);
}

TEST_F(LinuxQp, MigratesWhenThePrimaryPathFails) {
  constexpr std::uint16_t unused_lid = 0x777;
  ASSERT_NO_FATAL_FAILURE(arm());
  ibv_ah_attr dead_end = near.queue.query().ah_attr;
  dead_end.dlid = unused_lid;
  near.set_state(IBV_QPS_SQD);
  near.queue.modify({.ah_attr = dead_end}, IBV_QP_AV);
  near.set_state(IBV_QPS_RTS);

  exchange(near, far);
  for (End* end : {&near, &far}) {
    EXPECT_EQ(end->side.wait_for_qp_event(), IBV_EVENT_PATH_MIG);
    expect_on_alternate_path(*end);
  }
}

}  // namespace
}  // namespace barehca::lab
