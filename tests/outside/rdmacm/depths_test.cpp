// How many reads each side may have in flight.
#include <rdma/rdma_verbs.h>

#include <array>
#include <numeric>

#include "tests/outside/rdmacm/fixture.hpp"

namespace outside {
namespace {

/// Initiator depth, then responder resources.
using Depths = std::pair<int, int>;

Depths depths_in(const Heard& event) {
  return {event.param.conn.initiator_depth, event.param.conn.responder_resources};
}

Depths depths_of(rdma_cm_id* id) {
  const ibv_qp_attr attributes = attributes_of(id->qp);
  return {attributes.max_rd_atomic, attributes.max_dest_rd_atomic};
}

rdma_conn_param terms(int initiator_depth, int responder_resources) {
  return {.responder_resources = static_cast<std::uint8_t>(responder_resources),
          .initiator_depth = static_cast<std::uint8_t>(initiator_depth),
          .retry_count = 7};
}

class ReadDepths : public Fixture {
 protected:
  static ibv_device_attr query_limits() {
    ibv_context** const devices = rdma_get_devices(nullptr);
    ibv_device_attr attributes{};
    must(ibv_query_device(devices[0], &attributes));
    rdma_free_devices(devices);
    return attributes;
  }

  const ibv_device_attr limits = query_limits();

  /// What two cards like this one allow each other.
  const int most = std::min(limits.max_qp_init_rd_atom, limits.max_qp_rd_atom);
};

TEST_F(ReadDepths, ThatAreLeftOutAreTheMostAndNotZero) {
  ASSERT_GE(most, 16);
  rdma_conn_param greatest = terms(RDMA_MAX_INIT_DEPTH, RDMA_MAX_RESP_RES);
  for (rdma_conn_param* given : {static_cast<rdma_conn_param*>(nullptr), &greatest}) {
    const Pair pair = connected(given, given);
    EXPECT_EQ(depths_in(pair.request), Depths(most, most));
    EXPECT_EQ(depths_in(pair.reply), Depths(most, most));
    EXPECT_EQ(depths_of(pair.client), Depths(most, most));
    EXPECT_EQ(depths_of(pair.server), Depths(most, most));
  }
}

TEST_F(ReadDepths, AnExplicitZeroStaysZero) {
  rdma_conn_param none = terms(0, 0);
  const Pair asked_none = connected(&none, nullptr);
  EXPECT_EQ(depths_in(asked_none.request), Depths(0, 0));
  EXPECT_EQ(depths_in(asked_none.reply), Depths(0, 0));
  EXPECT_EQ(attributes_of(asked_none.server->qp).qp_access_flags & IBV_ACCESS_REMOTE_READ, 0U);

  const Pair granted_none = connected(nullptr, &none);
  EXPECT_EQ(depths_in(granted_none.reply), Depths(0, 0));
  EXPECT_EQ(attributes_of(granted_none.client->qp).qp_access_flags & IBV_ACCESS_REMOTE_READ, 0U);
}

TEST_F(ReadDepths, OneThatIsLeftOutDoesNotTouchTheOther) {
  rdma_conn_param reads_only = terms(RDMA_MAX_INIT_DEPTH, 0);
  EXPECT_EQ(depths_in(requested(&reads_only).request), Depths(0, most));
  rdma_conn_param serves_only = terms(0, RDMA_MAX_RESP_RES);
  EXPECT_EQ(depths_in(requested(&serves_only).request), Depths(most, 0));
}

TEST_F(ReadDepths, EachSideSeesThemFromItsOwnEnd) {
  rdma_conn_param asked = terms(2, 8);
  const Pair pair = connected(&asked, nullptr);
  EXPECT_EQ(depths_in(pair.request), Depths(8, 2));
  EXPECT_EQ(depths_in(pair.reply), Depths(2, 8));
  EXPECT_EQ(depths_of(pair.server), Depths(8, 2));
  EXPECT_EQ(depths_of(pair.client), Depths(2, 8));
}

TEST_F(ReadDepths, AnAcceptMayLowerThemButNotRaiseThem) {
  rdma_conn_param asked = terms(8, 4);
  rdma_conn_param granted = terms(16, 2);
  const Pair pair = connected(&asked, &granted);
  EXPECT_EQ(depths_of(pair.server), Depths(4, 2));
  EXPECT_EQ(depths_of(pair.client), Depths(2, 4));
}

TEST_F(ReadDepths, EachIsHeldToItsOwnLimit) {
  rdma_cm_id* const client = resolved(make_listener());
  make_qp(client);
  for (rdma_conn_param asked :
       {terms(limits.max_qp_init_rd_atom + 1, 0), terms(0, limits.max_qp_rd_atom + 1)})
    EXPECT_EQ(error_from(rdma_connect(client, &asked)), EINVAL);
  rdma_conn_param asked = terms(limits.max_qp_init_rd_atom, limits.max_qp_rd_atom);
  EXPECT_EQ(rdma_connect(client, &asked), 0);
}

TEST_F(ReadDepths, SixteenReadsAtOnceSucceedEachWay) {
  constexpr std::size_t reads = 16;
  const Pair pair = connected();
  for (rdma_cm_id* reader : {pair.client, pair.server}) {
    std::array<std::uint64_t, reads> from{}, into{};
    std::iota(from.begin(), from.end(), 1);
    ibv_mr* const source = rdma_reg_read(reader, from.data(), sizeof from);
    ibv_mr* const sink = rdma_reg_msgs(reader, into.data(), sizeof into);
    std::array<ibv_sge, reads> pieces{};
    std::array<ibv_send_wr, reads> list{};
    for (std::size_t i = 0; i < reads; ++i) {
      pieces[i] = {reinterpret_cast<std::uintptr_t>(&into[i]), sizeof into[i], sink->lkey};
      list[i] = {i, i + 1 < reads ? &list[i + 1] : nullptr, &pieces[i], 1, IBV_WR_RDMA_READ};
      list[i].wr.rdma = {reinterpret_cast<std::uintptr_t>(&from[i]), source->rkey};
    }
    ibv_send_wr* refused = nullptr;
    ASSERT_EQ(ibv_post_send(reader->qp, list.data(), &refused), 0);
    for (std::size_t i = 0; i < reads; ++i)
      EXPECT_EQ(next_completion(reader->send_cq).status, IBV_WC_SUCCESS);
    EXPECT_EQ(into, from);
    must(rdma_dereg_mr(source));
    must(rdma_dereg_mr(sink));
  }
}

}  // namespace
}  // namespace outside
