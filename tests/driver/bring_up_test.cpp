// Each family's bring-up and tear-down on the model, below the verbs layer.
#include <gtest/gtest.h>

#include "lib/model/embedded/control.hpp"
#include "lib/provider/catalog.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca {
namespace {

using namespace std::chrono_literals;
using model::embedded::Control;
using provider::QpKind;

constexpr u8 internal_error = 0x01;
constexpr Profile tiny_profile{1, 1, 1, 1, 1, 2, 1};

class BringUp : public testing::TestWithParam<std::string> {
 protected:
  void claim(const std::string& options = "") {
    slot_.reset();
    slot_ = std::make_unique<provider::Slot>(
        provider::claim("model:" + GetParam() + ",stepped,cable=bring-up" + options, options_));
  }

  std::unique_ptr<provider::Adapter> open() {
    return slot_->family->open(*slot_->function, *slot_->dma, *slot_->type, options_);
  }

  void with_card(const std::function<void(model::Card&)>& action) {
    Control::of(*slot_->model).with_card(action);
  }

  /// Makes, uses and destroys one object of every kind.
  void use_everything() {
    const auto adapter = open();
    const auto pd = adapter->create_pd();
    const auto buffer = slot_->dma->allocate(1);
    const auto region =
        adapter->create_region(*pd, {buffer->iova(), 12, 0, buffer->size(), Access::local_write});
    const auto cq = adapter->create_cq(10);
    const auto srq = adapter->create_srq(*pd, {});
    const auto qp =
        adapter->create_qp({QpKind::ud, *pd, *cq, *cq, srq.get(), {.receive_depth = 0, .scatter = 0}});
    qp->modify(QpState::reset, QpState::init, {.port = 1, .pkey_index = 0, .qkey = 1});
    cq->resize(100);
    srq->arm(1);
    adapter->attach(*qp, Gid{0xff, 0x12});
    adapter->detach(*qp, Gid{0xff, 0x12});
  }

  void TearDown() override { EXPECT_EQ(slot_->model->broken_rules(), std::vector<std::string>{}); }

  [[nodiscard]] bool logged(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(log_, [&](const std::string& line) {
      return std::ranges::all_of(words,
                                 [&](std::string_view word) { return line.find(word) != std::string::npos; });
    });
  }

  std::vector<std::string> log_;
  DeviceOptions options_{.log = [this](LogLevel, std::string_view line) { log_.emplace_back(line); }};
  std::unique_ptr<provider::Slot> slot_;
};

TEST_P(BringUp, IsSilentAndGivesEverythingBack) {
  claim();
  use_everything();
  EXPECT_EQ(slot_->dma->pinned_bytes(), 0U);
  EXPECT_EQ(log_, std::vector<std::string>{});
}

TEST_P(BringUp, WorksAfterAResetFromTheBridge) {
  claim();
  Control::of(*slot_->model).allow_reset_from_bridge();
  EXPECT_GE(open()->describe().ports, 1);
}

TEST_P(BringUp, WorksWithTheSmallestTables) {
  options_.profile = tiny_profile;
  claim();
  use_everything();
  EXPECT_EQ(slot_->dma->pinned_bytes(), 0U);
}

TEST_P(BringUp, WaitsOutASlowCommand) {
  claim();
  with_card([](model::Card& card) { card.command_faults().plan({.after = 5, .delay = 30s}); });
  EXPECT_NO_THROW(use_everything());
}

TEST_P(BringUp, ARefusalNamesTheCommandAndKeepsTheStatus) {
  claim();
  constexpr u16 init_hca = 0x007;
  slot_->model->fail_next_command(init_hca, internal_error);
  try {
    open();
    FAIL() << "the card came up";
  } catch (const Error& error) {
    EXPECT_TRUE(test::refused([&] { throw error; }, {"INIT_HCA", "0x01", "internal error"}));
    EXPECT_EQ(error.firmware_status(), internal_error);
  }
}

TEST_P(BringUp, OldFirmwareIsAWarningNotARefusal) {
  claim(",firmware=old");
  use_everything();
  EXPECT_TRUE(logged({"firmware", "older than"}));
}

TEST_P(BringUp, TheTraceDecodesCommandsByField) {
  options_.trace_commands = true;
  claim();
  use_everything();
  EXPECT_TRUE(logged({"QUERY_FW", "-> ok {", "major="}));
  EXPECT_TRUE(logged({"RST2INIT_QP", "qkey=0x1", "path={", "-> ok"}));
}

INSTANTIATE_TEST_SUITE_P(Cards, BringUp, testing::Values("sinai", "arbel", "tavor", "cx2", "cx3"),
                         [](const auto& card) { return card.param; });

}  // namespace
}  // namespace barehca
