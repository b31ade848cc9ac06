// What only ConnectX has: port types, virtual functions, two CQE sizes and an ownership semaphore.
#include <gtest/gtest.h>

#include <barehca/barehca.hpp>

#include "lib/provider/catalog.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca {
namespace {

using namespace std::chrono_literals;
using test::refused;

class ConnectX : public testing::TestWithParam<std::string> {
 protected:
  static std::string name(const std::string& options) { return "model:" + GetParam() + ",stepped" + options; }

  Device open(const std::string& options = "") {
    Device device = Device::open(name(options), options_);
    model_ = device.model();
    return device;
  }

  void TearDown() override {
    if (model_) {
      EXPECT_EQ(model_->broken_rules(), std::vector<std::string>{});
    }
  }

  static void expect_a_write_to_arrive(Device& device, u8 port) {
    device.port(port).wait_active(10s);
    std::vector<char> sent(10'000, 'x');
    std::vector<char> arrived(sent.size());
    auto pd = device.create_pd();
    const auto source = pd.register_memory(sent);
    const auto target = pd.register_memory(arrived, Access::remote_write);
    auto cq = device.create_cq();
    auto client = pd.create_rc({.cq = cq, .port = port});
    auto server = pd.create_rc({.cq = cq, .allow = Access::remote_write, .port = port});
    client.connect(server.endpoint());
    server.connect(client.endpoint());
    check(client.post(Write{.id = 7, .from = source.slice(), .to = target.remote()}));
    EXPECT_EQ(check(cq.wait(10s)).id, 7U);
    EXPECT_EQ(arrived, sent);
  }

  [[nodiscard]] bool logged(std::string_view words) const { return log_.find(words) != std::string::npos; }

  std::string log_;
  DeviceOptions options_{.log = [this](LogLevel, std::string_view line) { log_.append(line).append("\n"); }};
  std::shared_ptr<Model> model_;
};

TEST_P(ConnectX, UsesWideCqesWhereTheCardOffersThem) {
  options_.trace_commands = true;
  Device device = open();
  expect_a_write_to_arrive(device, 1);
  const std::string after_init = log_.substr(log_.find("INIT_HCA"));
  EXPECT_EQ(after_init.substr(0, after_init.find('\n')).find("wide_cqes=0x1") != std::string::npos,
            GetParam() == "cx3");
}

TEST_P(ConnectX, TheSecondPortCarriesPacketsOf4096Bytes) {
  Device device = open();
  expect_a_write_to_arrive(device, 2);
  EXPECT_EQ(device.port(2).info().mtu, 4096U);
}

TEST_P(ConnectX, AnEthernetPortIsSwitchedToInfiniBand) {
  Device device = open(",port2=ethernet");
  EXPECT_TRUE(logged("port 2 is switched from Ethernet"));
  expect_a_write_to_arrive(device, 2);
}

TEST_P(ConnectX, APortThatCannotBeSwitchedIsReportedAndTheOtherWorks) {
  Device device = open(",port2=ethernet-only");
  EXPECT_EQ(device.info().ports, 1);
  EXPECT_TRUE(refused([&] { std::ignore = device.port(2); }, {"port 2", "Ethernet", "does not support yet"}));
  expect_a_write_to_arrive(device, 1);
}

TEST_P(ConnectX, AVirtualFunctionIsRefusedWithTheReason) {
  EXPECT_TRUE(refused([&] { open(",function=virtual"); }, {"virtual function", "physical function"}));
}

TEST_P(ConnectX, TakesOverFromAnOwnerThatDied) {
  const provider::Slot slot = provider::claim(name(",cable=unused"), options_);
  model_ = slot.model;
  constexpr pci::Register ownership_semaphore{0, 0x8069c};
  ASSERT_EQ(slot.function->read32(ownership_semaphore), 0U);
  EXPECT_EQ(slot.family->open(*slot.function, *slot.dma, *slot.type, options_)->describe().ports, 2);
  EXPECT_TRUE(logged("taking it over"));
  EXPECT_EQ(slot.function->read32(ownership_semaphore), 0U) << "it was not released";
}

INSTANTIATE_TEST_SUITE_P(Cards, ConnectX, testing::Values("cx2", "cx3"),
                         [](const auto& card) { return card.param; });

}  // namespace
}  // namespace barehca
