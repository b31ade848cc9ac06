// P_Keys and Q_Keys are enforced, on every family, for programs' queue pairs and for the library's own.
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

constexpr u32 qkey = 0x1234;

class Keys : public Cabled, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const std::string name = "model:" + GetParam() + ",stepped,cable=keys";
    low = Device::open(name);
    high = Device::open(name, {.subnet_manager = false});
    model = low.model();
    low.port(1).wait_active(patience);
  }

  /// From a queue pair of `high` to one of `low`, with those keys.
  bool arrives(u16 sent_pkey, u16 held_pkey, u32 sent_qkey = qkey) {
    set_pkeys(high, {0xffff, sent_pkey});
    set_pkeys(low, {0xffff, held_pkey});
    Socket from{high, qkey, 1}, to{low, qkey, 1};
    from.send({.lid = low.port(1).info().lid}, to.qp.number(), sent_qkey, {1});
    run_for(1ms);
    return to.drain().size() == 1;
  }
};

TEST_P(Keys, ADatagramNeedsThePartitionAndOneFullMember) {
  EXPECT_TRUE(arrives(0x8001, 0x8001));
  EXPECT_TRUE(arrives(0x0001, 0x8001));
  EXPECT_TRUE(arrives(0x8001, 0x0001));
  EXPECT_EQ(low.port(1).info().pkey_violations, 0);
  EXPECT_FALSE(arrives(0x0001, 0x0001));
  EXPECT_FALSE(arrives(0x8002, 0x8001));
  EXPECT_FALSE(arrives(0xffff, 0x8001));  // though the port has that one too
  EXPECT_EQ(low.port(1).info().pkey_violations, 3);
}

TEST_P(Keys, ADatagramNeedsTheQkey) {
  EXPECT_FALSE(arrives(0x8001, 0x8001, qkey + 1));
  EXPECT_EQ(low.port(1).info().qkey_violations, 1);
}

TEST_P(Keys, AWriteFromAnotherPartitionChangesNothing) {
  set_pkeys(high, {0xffff, 0x8001});
  u64 source = 1, target = 0;
  auto writer_pd = high.create_pd(), victim_pd = low.create_pd();
  auto writer_cq = high.create_cq(), victim_cq = low.create_cq();
  const auto from = writer_pd.register_memory(&source, sizeof source);
  const auto to = victim_pd.register_memory(&target, sizeof target, Access::remote_write);
  auto writer = writer_pd.create_rc({.cq = writer_cq, .pkey_index = 1});
  auto victim = victim_pd.create_rc({.cq = victim_cq, .allow = Access::remote_write});
  writer.connect(victim.endpoint(), {.ack_timeout = 8, .retry_count = 1});
  victim.connect(writer.endpoint());
  check(writer.post(Write{.from = from.slice(), .to = to.remote()}));
  EXPECT_EQ(writer_cq.wait(patience).status, Status::retries_exceeded);
  EXPECT_EQ(target, 0);
  EXPECT_GT(low.port(1).info().pkey_violations, 0);
}

TEST_P(Keys, TheAdministratorHearsOnlyItsQkeyAndItsPortsPartitions) {
  u32 heard = 0;
  agent_of(low).serve(mad::Class::subnet_administration,
                      [&](const Mad&, const agent::Route&) { return ++heard, true; });
  const Mad query = sa::make_request(mad::Method::get, sa::path_attribute, 0, Image<sa::PathLayout>{});
  set_pkeys(high, {0xffff, 0x8001});
  const auto reaches = [&](u32 own_qkey, u16 pkey_index) {
    Socket{high, own_qkey, pkey_index}.send({.lid = low.port(1).info().lid}, Qpn{1}, own_qkey,
                                            {query.bytes.begin(), query.bytes.end()});
    run_for(1ms);
    return std::exchange(heard, 0) == 1;
  };
  EXPECT_TRUE(reaches(mad::general_services_qkey, 0));
  EXPECT_FALSE(reaches(qkey, 0));
  EXPECT_FALSE(reaches(mad::general_services_qkey, 1));
  EXPECT_EQ(low.port(1).info().qkey_violations, 1);
  EXPECT_EQ(low.port(1).info().pkey_violations, 1);
}

TEST_P(Keys, ALimitedMemberReachesTheAdministratorByAnyEntryOfItsTable) {
  set_pkeys(high, {0x8001, 0, 0x7fff});
  EXPECT_EQ(high.port(1).find_path(low.port(1).gid(), 1s, {.pkey_index = 2}).destination, low.port(1).gid());
  EXPECT_EQ(high.port(1).join(numbered_group(1), {.pkey_index = 2}).wait(1s).gid, numbered_group(1));
}

TEST_P(Keys, ArpWorksWithinThePartitionOnly) {
  low.port(1).set_ip(IpInterface::parse("10.0.0.1/24"));
  high.port(1).set_ip(IpInterface::parse("10.0.0.2/24"));
  const auto resolve = [&] { return low.port(1).resolve(IpAddress::parse("10.0.0.2"), 1s); };
  set_pkeys(high, {0x8001, 0xffff});
  EXPECT_TRUE(fails(resolve, std::errc::host_unreachable, ""));
  set_pkeys(high, {0xffff});
  EXPECT_EQ(resolve(), high.port(1).gid());
}

INSTANTIATE_TEST_SUITE_P(Families, Keys, testing::Values("sinai", "tavor", "cx3"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace barehca::test
