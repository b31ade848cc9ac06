#include "drivers/mthca/table_plan.hpp"

#include <gtest/gtest.h>

#include "drivers/mthca/geometry.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::mthca {
namespace {

using common::counts_for;
using common::dev_lim;
using provider::QpKind;
using test::refused;

constexpr u64 uar_bar_bytes = 8 << 20;

/// As the boot log of a real Sinai has it.
Image<common::DevLim> sinai_answer() {
  Image<common::DevLim> answer;
  answer.set(dev_lim.log_qps, 24).set(dev_lim.log_reserved_qps, 10).set(dev_lim.qpc_bytes, 256);
  answer.set(dev_lim.log_cqs, 24).set(dev_lim.log_reserved_cqs, 7).set(dev_lim.cqc_bytes, 64);
  answer.set(dev_lim.log_srqs, 10).set(dev_lim.log_reserved_srqs, 6).set(dev_lim.srqc_bytes, 32);
  answer.set(dev_lim.eqc_bytes, 64).set(dev_lim.log_pds, 23).set(dev_lim.reserved_pds, 4);
  answer.set(dev_lim.log_mpts, 24)
      .set(dev_lim.log_reserved_mpts, 4)
      .set(dev_lim.mpt_bytes, 64)
      .set(dev_lim.log_reserved_mtts, 4);
  answer.set(dev_lim.log_uar_mebibytes, 3).set(dev_lim.reserved_uars, 1);
  answer.set(dev_lim.log_qp_depth, 14).set(dev_lim.log_srq_depth, 14).set(dev_lim.log_cq_depth, 17);
  answer.set(dev_lim.gather, 28)
      .set(dev_lim.scatter, 28)
      .set(dev_lim.send_wqe_bytes, 496)
      .set(dev_lim.receive_wqe_bytes, 496);
  answer.set(dev_lim.log_initiator_depth, 7)
      .set(dev_lim.log_responder_depth, 7)
      .set(dev_lim.log_multicast_groups, 13);
  answer.set(dev_lim.ports, 1).set(dev_lim.icm_bytes, u64{523264} << 20);
  u8* const bytes = answer.bytes.data();
  layout::dev_lim.log_eqs.write(bytes, 6);
  layout::dev_lim.eqpc_bytes.write(bytes, 64);
  layout::dev_lim.uar_scratch_bytes.write(bytes, 32);
  layout::dev_lim.mtu_code.write(bytes, 4);
  return answer;
}

CardLimits sinai_limits() { return decode_limits(sinai_answer(), sinai, uar_bar_bytes); }

TEST(TablePlan, IsTheRealSinaisForLinuxsCounts) {
  const TablePlan plan = plan_tables({.qps = 1 << 16,
                                      .reads_per_qp = 4,
                                      .cqs = 4096,
                                      .srqs = 1024,
                                      .mpts = 1 << 17,
                                      .mtt_segments = 1 << 20,
                                      .multicast_entries = 8192},
                                     sinai_limits(), 256 << 10, 0, sinai_limits().icm_bytes);
  EXPECT_EQ((std::vector{plan.uarc.base, plan.mtt.base, plan.qpc.base, plan.rdb.base, plan.mpt.base,
                         plan.eqpc.base, plan.multicast.base, plan.cqc.base, plan.uar_scratch.base,
                         plan.srqc.base, plan.eec.base, plan.eeec.base, plan.eqc.base}),
            (std::vector<u64>{0, 0x20000000, 0x24000000, 0x25000000, 0x25800000, 0x26000000, 0x26400000,
                              0x26600000, 0x26640000, 0x26650000, 0x26658000, 0x26659000, 0x2665a000}));
  EXPECT_EQ(plan.bytes,
            u64{629100} << 10);  // the log's 629104 KiB has a page for Tavor's address vectors too
}

TEST(TablePlan, LeavesRoomForWhatTheProfileAsksBesideTheFirmwaresOwn) {
  EXPECT_EQ(counts_for({.queue_pairs = 1}, sinai_limits()).qps, 2048U);
  EXPECT_EQ(counts_for({.queue_pairs = 1020}, sinai_limits()).qps, 2048U);
  EXPECT_EQ(counts_for({.queue_pairs = 1021}, sinai_limits()).qps, 4096U);
}

TEST(TablePlan, RefusesAProfileThatTheCardCannotHold) {
  const auto plan = [](const Profile& profile) {
    return [=] {
      plan_tables(counts_for(profile, sinai_limits()), sinai_limits(), 8192, 0, sinai_limits().icm_bytes);
    };
  };
  EXPECT_TRUE(refused(plan({.shared_receive_queues = 961}), {"shared_receive_queues", "961", "960"}));
  EXPECT_TRUE(refused(plan({.responder_depth = 129}), {"responder_depth", "129", "128"}));
  EXPECT_TRUE(refused(plan({.queue_pairs = 1 << 20, .responder_depth = 128}), {"4 GiB", "responder_depth"}));
}

TEST(CardLimits, NonsenseIsAnErrorThatNamesTheField) {
  const auto decode = [](const Image<common::DevLim>& answer) {
    return [=] { decode_limits(answer, sinai, uar_bar_bytes); };
  };
  EXPECT_TRUE(refused(decode(sinai_answer().set(dev_lim.ports, 3)), {"ports = 3"}));
  EXPECT_TRUE(refused(decode(sinai_answer().set(dev_lim.qpc_bytes, 0)), {"qpc_bytes = 0"}));
  EXPECT_TRUE(refused(decode(sinai_answer().set(dev_lim.log_qps, 10)), {"log_qps = 10"}));
  EXPECT_TRUE(refused(decode(sinai_answer().set(dev_lim.log_uar_mebibytes, 4)), {"log_uar_mebibytes = 4"}));
}

TEST(Geometry, GrantsTheInlineSizesOfRealCards) {
  for (const auto& [wanted, granted] :
       {std::pair{0U, 28U}, {28, 28}, {29, 92}, {93, 220}, {221, 460}, {460, 460}}) {
    EXPECT_EQ(qp_geometry(QpKind::rc, {.inline_bytes = wanted}, sinai_limits()).granted.inline_bytes,
              granted);
  }
  EXPECT_EQ(limits_of(QpKind::ud, sinai_limits()).sizes.inline_bytes, 428U);
  EXPECT_EQ(limits_of(QpKind::ud, sinai_limits()).sizes.gather, 27U);
}

TEST(Geometry, SpecialQpsNeedTwoMoreGatherEntries) {
  EXPECT_EQ(limits_of(QpKind::smi, sinai_limits()).sizes.gather, 25U);
  EXPECT_EQ(qp_geometry(QpKind::rc, {.gather = 2}, sinai_limits()).send.stride_shift, 6U);
  EXPECT_EQ(qp_geometry(QpKind::gsi, {.gather = 2}, sinai_limits()).send.stride_shift, 7U);
}

}  // namespace
}  // namespace barehca::mthca
