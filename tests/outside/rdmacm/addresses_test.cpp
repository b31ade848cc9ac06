// Binding and resolving. The card has the address 10.0.0.1/24.
#include <infiniband/ib.h>
#include <netdb.h>

#include "tests/outside/rdmacm/fixture.hpp"

namespace outside {
namespace {

class Addresses : public Fixture {
 protected:
  rdma_cm_id* with_option(int option) {
    rdma_cm_id* const id = make_id(servers);
    int on = 1;
    must(rdma_set_option(id, RDMA_OPTION_ID, option, &on, sizeof on));
    return id;
  }

  static int bind(rdma_cm_id* id, const char* ip, std::uint16_t port = 0) {
    return error_from(rdma_bind_addr(id, Address{ip, port}.get()));
  }

  rdma_cm_id* listen_on(const char* ip, std::uint16_t port = 0) {
    rdma_cm_id* const id = with_option(RDMA_OPTION_ID_AFONLY);
    must(bind(id, ip, port));
    must(rdma_listen(id, 0));
    return id;
  }

  rdma_cm_id* dial(const char* ip, std::uint16_t port) {
    rdma_cm_id* const id = make_id(nullptr);
    must(rdma_resolve_addr(id, nullptr, Address{ip, port}.get(), patience_ms));
    must(rdma_resolve_route(id, patience_ms));
    must(rdma_migrate_id(id, clients));
    make_qp(id);
    must(rdma_connect(id, nullptr));
    return id;
  }

  rdma_cm_id* listener_that_hears(const char* ip, std::uint16_t port) {
    dial(ip, port);
    const Heard request = expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST);
    keep(request.id);
    return request.listen_id;
  }
};

TEST_F(Addresses, OnlyOnesOwnCanBeBoundAndTheyGiveTheCard) {
  for (const char* ip : {"10.0.0.1", "127.0.0.1", "127.0.1.1", "::1"}) {
    rdma_cm_id* const id = make_id(servers);
    EXPECT_EQ(bind(id, ip), 0) << ip;
    EXPECT_TRUE(id->verbs != nullptr && id->port_num == 1 && port_of(id) != 0) << ip;
    EXPECT_EQ(bind(id, ip), EINVAL) << "a second time";
  }
  EXPECT_EQ(make_listener()->verbs, nullptr);
  EXPECT_EQ(bind(make_id(servers), "10.0.0.2"), EADDRNOTAVAIL);
  EXPECT_EQ(bind(make_id(servers), "no address"), EINVAL);
}

TEST_F(Addresses, APortHasOneOwnerInEachPortSpace) {
  rdma_cm_id* const first = make_listener();
  const std::uint16_t port = port_of(first);
  for (const char* ip : {"0.0.0.0", "10.0.0.1", "::"})
    EXPECT_EQ(bind(make_id(servers), ip, port), EADDRINUSE);
  EXPECT_EQ(bind(make_id(servers, RDMA_PS_UDP), "0.0.0.0", port), 0);
  destroy(first);
  EXPECT_EQ(port_of(listen_on("0.0.0.0", port)), port);
}

TEST_F(Addresses, ThatAreReusedCannotBeListenedOn) {
  rdma_cm_id* const one = with_option(RDMA_OPTION_ID_REUSEADDR);
  rdma_cm_id* const other = with_option(RDMA_OPTION_ID_REUSEADDR);
  must(bind(one, "10.0.0.1"));
  EXPECT_EQ(bind(other, "10.0.0.1", port_of(one)), 0);
  EXPECT_EQ(error_from(rdma_listen(one, 0)), EADDRINUSE);
  destroy(other);
  EXPECT_EQ(rdma_listen(one, 0), 0);
}

TEST_F(Addresses, ListenersOnOnePortEachHearTheirOwn) {
  rdma_cm_id* const card = listen_on("10.0.0.1");
  const std::uint16_t port = port_of(card);
  rdma_cm_id* const loopback = listen_on("127.0.0.1", port);
  rdma_cm_id* const six = listen_on("::", port);
  EXPECT_EQ(listener_that_hears("10.0.0.1", port), card);
  EXPECT_EQ(listener_that_hears("127.0.0.1", port), loopback);
  EXPECT_EQ(listener_that_hears("::1", port), six);
  destroy(card);
  const rdma_cm_id* const unheard = dial("10.0.0.1", port);
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_REJECTED).id, unheard);
}

TEST_F(Addresses, BeyondThePrefixAreNotResolved) {
  rdma_cm_id* const id = make_id(clients);
  must(rdma_resolve_addr(id, nullptr, Address{"10.0.1.1", 1}.get(), patience_ms));
  EXPECT_EQ(expect(clients, RDMA_CM_EVENT_ADDR_ERROR).status, -ENETUNREACH);
  must(rdma_resolve_addr(id, nullptr, Address{"10.0.0.1", 1}.get(), patience_ms));
  expect(clients, RDMA_CM_EVENT_ADDR_RESOLVED);
  EXPECT_EQ(id->route.addr.src_sin.sin_addr.s_addr, id->route.addr.dst_sin.sin_addr.s_addr);
}

TEST_F(Addresses, AGidThatNobodyHasGetsNoRoute) {
  const rdma_addrinfo hints{
      .ai_flags = RAI_FAMILY | RAI_NUMERICHOST, .ai_family = AF_IB, .ai_port_space = RDMA_PS_IB};
  rdma_addrinfo* address = nullptr;
  ASSERT_EQ(rdma_getaddrinfo("fe80::1234", "7", &hints, &address), 0);
  EXPECT_EQ(be64toh(reinterpret_cast<sockaddr_ib*>(address->ai_dst_addr)->sib_sid), RDMA_IB_PS_IB | 7);
  rdma_cm_id* const id = make_id(clients, RDMA_PS_IB);
  must(rdma_resolve_addr(id, nullptr, address->ai_dst_addr, patience_ms));
  rdma_freeaddrinfo(address);
  expect(clients, RDMA_CM_EVENT_ADDR_RESOLVED);
  must(rdma_resolve_route(id, patience_ms));
  EXPECT_LT(expect(clients, RDMA_CM_EVENT_ROUTE_ERROR).status, 0);
}

TEST_F(Addresses, AreLookedUpWithWhatTheHintsImply) {
  Address source{"10.0.0.1"};
  const rdma_addrinfo hints{.ai_flags = RAI_NUMERICHOST,
                            .ai_port_space = RDMA_PS_UDP,
                            .ai_src_len = sizeof(sockaddr_in),
                            .ai_src_addr = source.get()};
  rdma_addrinfo* found = nullptr;
  ASSERT_EQ(rdma_getaddrinfo("10.0.0.2", "7471", &hints, &found), 0);
  EXPECT_EQ(found->ai_qp_type, IBV_QPT_UD);
  EXPECT_EQ(memcmp(found->ai_src_addr, source.get(), found->ai_src_len), 0);
  EXPECT_EQ(memcmp(found->ai_dst_addr, Address{"10.0.0.2", 7471}.get(), sizeof(sockaddr_in)), 0);
  rdma_freeaddrinfo(found);
  EXPECT_EQ(rdma_getaddrinfo("localhost", "7471", &hints, &found), EAI_NONAME);
  EXPECT_EQ(error_from(rdma_getaddrinfo(nullptr, nullptr, nullptr, &found)), EINVAL);
}

}  // namespace
}  // namespace outside
