#include <barehca/barehca.hpp>

#include "lib/verbs/quota.hpp"
#include "tests/unit/verbs/error_text.hpp"

namespace barehca::test {
namespace {

using namespace std::chrono_literals;

class Arguments : public ::testing::Test {
 protected:
  Device device = Device::open("model:sinai,stepped");
  ProtectionDomain pd = device.create_pd();
  CompletionQueue cq = device.create_cq();
};

TEST_F(Arguments, EmptyHandlesAreNamed) {
  const CompletionQueue no_cq;
  const SharedReceiveQueue no_srq;
  EXPECT_THAT(error_text([] { return Device{}.create_pd(); }), HasSubstr("device handle is empty"));
  EXPECT_THAT(error_text([] { return Port{}.info(); }), HasSubstr("handle is empty"));
  EXPECT_THAT(error_text([] { return ProtectionDomain{}.create_srq(); }),
              HasSubstr("protection domain handle"));
  EXPECT_THAT(error_text([] { return MemoryRegion{}.slice(); }), HasSubstr("memory region handle"));
  EXPECT_THAT(error_text([] { return QueuePair{}.state(); }), HasSubstr("queue pair handle"));
  EXPECT_THAT(error_text([&] { return pd.create_rc({.cq = no_cq}); }), HasSubstr("completion queue handle"));
  EXPECT_THAT(error_text([&] { return pd.create_rc({.cq = cq, .srq = &no_srq}); }),
              HasSubstr("receive queue handle"));
}

TEST_F(Arguments, ValuesOutsideTheirEnumerationsAreRefused) {
  std::array<char, 8> bytes{};
  EXPECT_THAT(error_text([&] { return pd.create_qp(Transport{9}, {.cq = cq}); }), HasSubstr("transport 9"));
  EXPECT_THAT(error_text([&] { return pd.register_memory(bytes, Access{0x10}); }),
              HasSubstr("access is 0x10"));
  EXPECT_THAT(error_text([&] { cq.arm(Wake{2}); }), HasSubstr("wake is 2"));
  EXPECT_STREQ(describe(Status{200}), "unknown");
}

TEST_F(Arguments, RegionsMayNotWrap) {
  alignas(4096) static const std::array<char, 8192> bytes{};
  const auto refusal = [&](u64 length, std::optional<u64> address) {
    return error_text([&] { return pd.register_memory(bytes.data(), length, Access::none, address); });
  };
  EXPECT_THAT(refusal(0, {}), HasSubstr("length is 0"));
  EXPECT_THAT(refusal(~u64{0}, {}), HasSubstr("wraps"));
  EXPECT_THAT(refusal(8192, -u64{4096}), HasSubstr("wraps"));
  EXPECT_THAT(refusal(8192, 1), HasSubstr("modulo 4096"));
}

TEST_F(Arguments, EndpointNeedsALid) {
  auto unmanaged = Device::open("model:sinai,stepped", {.subnet_manager = false});
  const auto qp = unmanaged.create_pd().create_rc({.cq = unmanaged.create_cq()});
  EXPECT_THAT(error_text([&] { return qp.endpoint(); }, std::errc::network_down), HasSubstr("wait_active"));
}

TEST_F(Arguments, FailedConnectLeavesTheQueuePairReadyForAnother) {
  constexpr u32 rtr_to_rts = 0x1b;
  device.port(1).wait_active(1s);
  auto qp = pd.create_rc({.cq = cq});
  const Endpoint self = qp.endpoint();
  EXPECT_THAT(error_text([&] { qp.connect(self, {.retry_count = 8}); }),
              HasSubstr("retry_count is 8, but the limit is 7"));
  EXPECT_EQ(qp.state(), QpState::init);

  device.model()->fail_next_command(rtr_to_rts, 0x03);
  EXPECT_THROW(qp.connect(self), Error);
  EXPECT_EQ(qp.state(), QpState::reset);
  qp.connect(self);
  EXPECT_EQ(qp.state(), QpState::ready_to_send);
  EXPECT_EQ(qp.endpoint(), self);
}

TEST_F(Arguments, FirstPacketNumbersDiffer) {
  device.port(1).wait_active(1s);
  const auto psn = [&] { return pd.create_rc({.cq = cq}).endpoint().psn; };
  const u32 first = psn();
  EXPECT_TRUE(psn() != first || psn() != first);
}

TEST(Options, DescriptionHasALimit) {
  EXPECT_THAT(error_text([] { return Device::open("model:sinai", {.description = std::string(64, 'x')}); }),
              HasSubstr("description is 64, but the limit is 63"));
}

TEST(Quota, NamesTheProfileFieldAndIsGivenBack) {
  verbs::Quota quota{"regions", 1};
  const auto claim = [&] { const verbs::Quota::Claim taken{quota}; };
  {
    const verbs::Quota::Claim only{quota};
    EXPECT_THAT(error_text(claim, std::errc::not_enough_memory), HasSubstr("Profile::regions"));
  }
  EXPECT_EQ(error_text(claim), "");
}

}  // namespace
}  // namespace barehca::test
