// Service look-ups and multicast.
#include <arpa/inet.h>
#include <rdma/rdma_verbs.h>

#include <array>

#include "tests/outside/rdmacm/fixture.hpp"

namespace outside {
namespace {

class Datagrams : public Fixture {
 protected:
  rdma_cm_id* make_member(rdma_port_space space = RDMA_PS_UDP) {
    rdma_cm_id* const id = make_id(clients, space);
    must(rdma_bind_addr(id, Address{"10.0.0.1"}.get()));
    make_qp(id);
    return id;
  }

  rdma_ud_param join(rdma_cm_id* id, const char* group) {
    must(rdma_join_multicast(id, Address{group}.get(), this));
    return expect(clients, RDMA_CM_EVENT_MULTICAST_JOIN).param.ud;
  }

  static std::string name_of(const rdma_ud_param& group) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET6, &group.ah_attr.grh.dgid, text.data(), text.size());
  }

  static void expect_delivery(rdma_cm_id* from, rdma_ud_param way, rdma_cm_id* to) {
    ibv_grh header{};
    ibv_mr* const region = rdma_reg_msgs(to, &header, sizeof header);
    must(rdma_post_recv(to, nullptr, &header, sizeof header, region));
    ibv_ah* const address = ibv_create_ah(from->pd, &way.ah_attr);
    ibv_send_wr send{.opcode = IBV_WR_SEND, .wr = {.ud = {address, way.qp_num, way.qkey}}};
    ibv_send_wr* refused = nullptr;
    must(ibv_post_send(from->qp, &send, &refused));
    EXPECT_EQ(next_completion(to->recv_cq).src_qp, from->qp->qp_num);
    EXPECT_EQ(next_completion(from->send_cq).status, IBV_WC_SUCCESS);
    must(ibv_destroy_ah(address));
    must(rdma_dereg_mr(region));
  }
};

TEST_F(Datagrams, ALookUpFindsTheServersQueuePairOrIsRefused) {
  rdma_cm_id* const listener = make_listener(RDMA_PS_UDP);
  rdma_cm_id* const client = resolved(listener);
  must(rdma_connect(client, nullptr));
  rdma_cm_id* const server = keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id);
  make_qp(server);
  rdma_conn_param answer{.private_data = "here", .private_data_len = 4};
  must(rdma_accept(server, &answer));
  const Heard found = expect(clients, RDMA_CM_EVENT_ESTABLISHED);
  EXPECT_EQ(found.data, "here");
  EXPECT_EQ(found.param.ud.qkey, RDMA_UDP_QKEY);
  make_qp(client);
  expect_delivery(client, found.param.ud, server);

  must(rdma_connect(resolved(listener), nullptr));
  must(rdma_reject(keep(expect(servers, RDMA_CM_EVENT_CONNECT_REQUEST).id), nullptr, 0));
  EXPECT_GT(expect(clients, RDMA_CM_EVENT_UNREACHABLE).status, 0);
}

TEST_F(Datagrams, AMemberIsAttachedUntilItLeaves) {
  rdma_cm_id* const member = make_member();
  rdma_cm_id* const sender = make_member();
  const rdma_ud_param group = join(member, "239.1.2.3");
  EXPECT_EQ(group.private_data, this);
  Address address{"239.1.2.3"};
  rdma_cm_join_mc_attr_ex send_only{RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
                                    RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER, address.get()};
  must(rdma_join_multicast_ex(sender, &send_only, nullptr));
  expect_delivery(sender, expect(clients, RDMA_CM_EVENT_MULTICAST_JOIN).param.ud, member);

  const auto detach = [&](rdma_cm_id* id) {
    return ibv_detach_mcast(id->qp, &group.ah_attr.grh.dgid, group.ah_attr.dlid);
  };
  EXPECT_EQ(detach(sender), EINVAL);
  EXPECT_EQ(rdma_leave_multicast(member, address.get()), 0);
  EXPECT_EQ(detach(member), EINVAL);
  EXPECT_EQ(error_from(rdma_leave_multicast(member, address.get())), EADDRNOTAVAIL);
}

TEST_F(Datagrams, GroupsHaveTheNamesThatLinuxGivesThem) {
  const auto joined = [&](rdma_port_space space, const char* ip) {
    rdma_cm_id* const id = make_member(space);
    const rdma_ud_param group = join(id, ip);
    EXPECT_EQ(attributes_of(id->qp).qkey, group.qkey);
    must(rdma_leave_multicast(id, Address{ip}.get()));
    return name_of(group);
  };
  EXPECT_EQ(joined(RDMA_PS_UDP, "224.0.1.2"), "ff12:4001:ffff::102");
  EXPECT_EQ(joined(RDMA_PS_IPOIB, "224.0.1.2"), "ff12:401b:ffff::102");
  EXPECT_EQ(joined(RDMA_PS_UDP, "ff02:1:2:3:4:5:6:7"), "ff12:6001:ffff:3:4:5:6:7");
  EXPECT_EQ(joined(RDMA_PS_UDP, "ff12:a01b::9"), "ff12:a01b::9");
  EXPECT_EQ(joined(RDMA_PS_UDP, "0.0.0.0").substr(0, 3), "ff1") << "the subnet manager's choice";
}

TEST_F(Datagrams, OnlyABoundDatagramIdCanJoin) {
  Address group{"239.1.2.3"};
  EXPECT_EQ(error_from(rdma_join_multicast(make_id(clients, RDMA_PS_UDP), group.get(), nullptr)), EINVAL);
  EXPECT_EQ(error_from(rdma_join_multicast(make_member(RDMA_PS_TCP), group.get(), nullptr)), EINVAL);
}

}  // namespace
}  // namespace outside
