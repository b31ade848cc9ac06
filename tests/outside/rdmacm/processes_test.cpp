// fork() and exit(), on a model fabric, where each process has a card of its own.
#include "tests/outside/rdmacm/fixture.hpp"

namespace outside {
namespace {

using Processes = Fixture;

TEST_F(Processes, AChildConnectsToItsParentAndItsExitDisconnects) {
  rdma_cm_id* const listener = make_listener();
  Child child{[&] {
    if (error_from(rdma_listen(listener, 0)) != EPERM || rdma_destroy_id(listener) != 0) return false;
    clients = rdma_create_event_channel();
    rdma_cm_id* const id = resolved(listener);
    make_qp(id);
    must(rdma_connect(id, nullptr));
    expect(clients, RDMA_CM_EVENT_ESTABLISHED);
    return true;
  }};
  rdma_cm_id* const server = keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id);
  EXPECT_NE(server->route.path_rec->dlid, server->route.path_rec->slid);
  make_qp(server);
  must(rdma_accept(server, nullptr));
  expect(servers, RDMA_CM_EVENT_ESTABLISHED);
  EXPECT_EQ(expect(servers, RDMA_CM_EVENT_DISCONNECTED).status, 0);
  EXPECT_TRUE(child.succeeds());
}

TEST_F(Processes, AChildDoesNotKeepItsParentsPortTaken) {
  rdma_cm_id* const listener = make_listener();
  Address address{"0.0.0.0", port_of(listener)};
  Child child{[&] {
    rdma_cm_id* const id = make_id(nullptr);
    return eventually([&] { return rdma_bind_addr(id, address.get()) == 0; });
  }};
  destroy(listener);
  EXPECT_TRUE(child.succeeds());
}

}  // namespace
}  // namespace outside
