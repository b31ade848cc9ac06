// The exported calls that the other tests leave out. Each works, or says that it is not supported.
#include "tests/outside/ibverbs/fixture.hpp"

// The real library exports these two, but no installed header declares them.
extern "C" int ibv_query_gid_type(ibv_context* context, uint8_t port_num, unsigned index, unsigned* type);
extern "C" int ibv_read_sysfs_file(const char* dir, const char* file, char* buf, size_t size);

namespace outside {
namespace {

using Calls = DropIn;

TEST_F(Calls, DescribeTheDevice) {
  ibv_device* const device = context->device;
  ibv_device_attr attributes{};
  ASSERT_EQ(ibv_query_device(context, &attributes), 0);
  EXPECT_EQ(ibv_get_device_guid(device), attributes.node_guid);
  EXPECT_NE(attributes.node_guid, 0U);
  const std::string name = ibv_get_device_name(device);
  EXPECT_TRUE(name == "mthca0" || name == "mlx4_0") << name;
  EXPECT_EQ(ibv_get_device_index(device), -1);
  std::array<char, sizeof attributes.fw_ver> firmware{};
  EXPECT_GT(ibv_read_sysfs_file(device->ibdev_path, "fw_ver", firmware.data(), firmware.size()), 0);
  EXPECT_STREQ(firmware.data(), attributes.fw_ver);
  EXPECT_EQ(ibv_read_sysfs_file(device->ibdev_path, "nonesuch", firmware.data(), firmware.size()), -1);
  EXPECT_EQ(ibv_fork_init(), 0);
  EXPECT_EQ(ibv_is_fork_initialized(), IBV_FORK_UNNEEDED);
}

TEST_F(Calls, DescribeThePort) {
  ibv_gid gid{};
  ASSERT_EQ(ibv_query_gid(context, 1, 0, &gid), 0);
  EXPECT_EQ(be64toh(gid.global.subnet_prefix), 0xfe80'0000'0000'0000);
  unsigned type = IBV_GID_TYPE_ROCE_V2;
  EXPECT_EQ(ibv_query_gid_type(context, 1, 0, &type), 0);
  EXPECT_EQ(type, IBV_GID_TYPE_IB);
  std::array<ibv_gid_entry, 2> entries{};
  EXPECT_EQ(ibv_query_gid_ex(context, 1, 1, entries.data(), 0), ENODATA);
  ASSERT_GE(ibv_query_gid_table(context, entries.data(), entries.size(), 0), 1);
  EXPECT_EQ(entries[0].gid.global.interface_id, gid.global.interface_id);
  __be16 pkey = 0;
  ASSERT_EQ(ibv_query_pkey(context, 1, 0, &pkey), 0);
  EXPECT_EQ(pkey, 0xffff);
  EXPECT_EQ(ibv_get_pkey_index(context, 1, pkey), 0);
  EXPECT_EQ(ibv_get_pkey_index(context, 1, 0x1234), -1);
  EXPECT_EQ(ibv_query_pkey(context, 3, 0, &pkey), -1);
}

TEST_F(Calls, MakeTheWayBackToASender) {
  ibv_wc heard{.wc_flags = IBV_WC_GRH, .slid = 5, .sl = 2};
  ibv_grh header{.sgid = {.raw = {0xfe, 0x80, 7}}};
  ASSERT_EQ(ibv_query_gid(context, 1, 0, &header.dgid), 0);
  ibv_ah_attr back{};
  ASSERT_EQ(ibv_init_ah_from_wc(context, 1, &heard, &header, &back), 0);
  EXPECT_EQ(std::tuple(back.dlid, back.sl, back.is_global, back.grh.dgid.raw[2]), std::tuple(5, 2, 1, 7));
  ibv_ah* const address = ibv_create_ah(pd, &back);
  ASSERT_NE(address, nullptr);
  EXPECT_EQ(ibv_destroy_ah(address), 0);
}

TEST_F(Calls, RegisterMemoryAtAChosenAddressAndResizeACq) {
  constexpr std::uint64_t chosen = 0x7'0000'0000;
  constexpr int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
  const std::uint64_t address = chosen + word(1).addr % getpagesize();
  const ibv_mr* const alias = (ibv_reg_mr_iova)(pd, &words[1], sizeof words[1], address, access);
  ASSERT_NE(alias, nullptr);
  const int larger = cq->cqe + 1;
  ASSERT_EQ(ibv_resize_cq(cq, larger), 0);
  EXPECT_GE(cq->cqe, larger);

  words[0] = 9;
  ibv_sge from = word(0);
  ibv_send_wr write{.sg_list = &from, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE};
  write.wr.rdma = {address, alias->rkey};
  ibv_send_wr* refused = nullptr;
  ASSERT_EQ(ibv_post_send(make_qp(cq), &write, &refused), 0);
  EXPECT_EQ(next_completion(cq).status, IBV_WC_SUCCESS);
  EXPECT_EQ(words[1], 9U);
}

TEST_F(Calls, WatchASharedReceiveQueueRunLow) {
  ibv_srq_init_attr creation{.attr = {8, 1}};
  ibv_srq* const srq = ibv_create_srq(pd, &creation);
  ibv_qp* const qp = make_qp(cq, srq);
  ibv_recv_wr receive{};
  ibv_recv_wr* refused = nullptr;
  for (int i = 0; i < 2; ++i) ASSERT_EQ(ibv_post_srq_recv(srq, &receive, &refused), 0);
  ibv_srq_attr attributes{.srq_limit = 2};
  ASSERT_EQ(ibv_modify_srq(srq, &attributes, IBV_SRQ_LIMIT), 0);
  attributes = {};
  ASSERT_EQ(ibv_query_srq(srq, &attributes), 0);
  EXPECT_EQ(std::pair(attributes.max_wr, attributes.srq_limit), std::pair(creation.attr.max_wr, 2U));

  ASSERT_EQ(post_empty(qp, IBV_WR_SEND), 0);
  const ibv_async_event event = next_async_event();
  EXPECT_EQ(std::pair(event.event_type, event.element.srq), std::pair(IBV_EVENT_SRQ_LIMIT_REACHED, srq));
  EXPECT_EQ(ibv_destroy_srq(srq), EBUSY);
  EXPECT_EQ(ibv_destroy_qp(qp), 0);
  EXPECT_EQ(ibv_destroy_srq(srq), 0);
}

TEST_F(Calls, SayWhatIsNotSupported) {
  ibv_qp* const qp = make_qp(cq);
  ibv_ece options{};
  ibv_ah_attr address{};
  std::array<std::uint8_t, ETHERNET_LL_SIZE> mac{};
  ibv_cq_init_attr_ex extended{.cqe = 1};
  const auto said_so = [](bool failed) { return std::exchange(errno, 0) == EOPNOTSUPP && failed; };
  errno = 0;
  EXPECT_TRUE(said_so(ibv_import_device(0) == nullptr));
  EXPECT_TRUE(said_so(ibv_import_pd(context, 0) == nullptr));
  EXPECT_TRUE(said_so(ibv_import_mr(pd, 0) == nullptr));
  EXPECT_TRUE(said_so(ibv_import_dm(context, 0) == nullptr));
  EXPECT_TRUE(said_so(ibv_reg_dmabuf_mr(pd, 0, 1, 0, 0, 0) == nullptr));
  EXPECT_TRUE(
      said_so(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, pd, nullptr, 0, 0) == IBV_REREG_MR_ERR_INPUT));
  EXPECT_TRUE(said_so(ibv_qp_to_qp_ex(qp) == nullptr));
  EXPECT_TRUE(said_so(ibv_query_ece(qp, &options) == EOPNOTSUPP));
  EXPECT_TRUE(said_so(ibv_set_ece(qp, &options) == EOPNOTSUPP));
  EXPECT_TRUE(said_so(ibv_resolve_eth_l2_from_gid(context, &address, mac.data(), nullptr) < 0));
  EXPECT_TRUE(said_so(ibv_create_cq_ex(context, &extended) == nullptr));
  EXPECT_TRUE(said_so(ibv_alloc_mw(pd, IBV_MW_TYPE_1) == nullptr));
  EXPECT_EQ(ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_WRITE, 0), 0);

  // Nothing was imported, so these must leave the objects as they are.
  ibv_unimport_dm(nullptr);
  ibv_unimport_mr(mr);
  ibv_unimport_pd(pd);
  EXPECT_EQ(ibv_dereg_mr(mr), 0);
}

}  // namespace
}  // namespace outside
