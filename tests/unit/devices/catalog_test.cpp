#include "lib/provider/catalog.hpp"

#include "drivers/host_cards.hpp"
#include "lib/model/embedded/options.hpp"
#include "tests/unit/pci/fake_host.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::drivers {
namespace {

using model::embedded::Options;
using test::refused;

class HostCards : public testing::Test {
 protected:
  [[nodiscard]] auto selecting(const std::string& name) const {
    return [this, name] { select_card(host, name); };
  }
  [[nodiscard]] std::string selected(std::string_view name) const {
    return select_card(host, name).address.text();
  }

  test::FakeHost fake;
  pci::Host host = fake.host();
};

TEST_F(HostCards, NoCardPointsToTheModel) {
  fake.add({.address = "0000:01:00.0", .id = {0x8086, 0x10fb}});
  EXPECT_TRUE(list_cards(host).empty());
  EXPECT_TRUE(refused(selecting(""), {"no InfiniBand card", "model:sinai"}));
}

TEST_F(HostCards, TheListIsInOrderAndSaysWhatIsInTheWay) {
  fake.add({.address = "0000:83:00.0", .id = {0x15b3, 0x6282}, .group = 1, .node = 1});
  fake.add({.address = "0000:03:00.0", .driver = "ib_mthca", .group = 2});
  const auto cards = list_cards(host);
  ASSERT_EQ(cards.size(), 2U);
  EXPECT_EQ(cards[0].name, "0000:03:00.0");
  EXPECT_EQ(cards[0].kernel_driver, "ib_mthca");
  EXPECT_NE(cards[0].obstacle.find("bound to ib_mthca"), std::string::npos);
  EXPECT_EQ(cards[1].device_id, 0x6282);
  EXPECT_NE(cards[1].chip.find("Arbel"), std::string::npos);
  EXPECT_EQ(cards[1].numa_node, 1);
  EXPECT_EQ(cards[1].obstacle, "");
}

TEST_F(HostCards, NoNameMeansTheFirstCardThatIsReady) {
  fake.add({.address = "0000:02:00.0", .id = {0x15b3, 0x1017}, .group = 1});
  EXPECT_TRUE(refused(selecting(""), {"0000:02:00.0", "ConnectX-5"}));
  fake.add({.address = "0000:03:00.0", .driver = "ib_mthca", .group = 2});
  EXPECT_TRUE(refused(selecting(""), {"0000:03:00.0", "ib_mthca"}));
  fake.add({.address = "0000:05:00.0", .group = 3});
  fake.add({.address = "0000:04:00.0", .group = 4});
  EXPECT_EQ(selected(" "), "0000:04:00.0");
  EXPECT_EQ(selected(" 5:0.0\r\n"), "0000:05:00.0");
}

TEST_F(HostCards, AWrongNameIsRefusedAndQuotedSafely) {
  EXPECT_TRUE(refused(selecting("3:00.0"), {"no PCI device at 0000:03:00.0"}));
  EXPECT_TRUE(refused(selecting("03-00.0\x1b[2J"), {"\"03-00.0\\x1b[2J\"", "such as 0000:03:00.0"}));
  EXPECT_TRUE(refused(selecting("sinai"), {"model:sinai"}));
}

TEST_F(HostCards, TheIdIsJudgedBeforeAnyoneIsToldToRebind) {
  fake.add({.address = "0000:01:00.0", .id = {0x8086, 0x10fb}, .driver = "ixgbe"});
  fake.add({.address = "0000:02:00.0", .id = {0x15b3, 0x6279}, .driver = ""});
  fake.add({.address = "0000:03:00.0", .id = {0x15b3, 0x1004}, .driver = "mlx4_core"});
  EXPECT_TRUE(refused(selecting("1:0.0"), {"unknown device id 8086:10fb"}));
  EXPECT_TRUE(refused(selecting("2:0.0"), {"flash"}));
  EXPECT_TRUE(refused(selecting("3:0.0"), {"virtual function", "physical"}));
}

TEST(ModelOptions, CaseAndSpacesMatterOnlyInAFileName) {
  const Options options = Options::parse(
      " Arbel , Cable = Left,STEPPED,doorbell=Memory, seed=0x10,firmware=OLD,capture=A b=c.pcap,\r\n");
  EXPECT_EQ(options.profile, "arbel");
  EXPECT_EQ(options.cable, "left");
  EXPECT_EQ(options.capture, "A b=c.pcap");
  EXPECT_EQ(options.seed, 16U);
  EXPECT_TRUE(options.stepped);
  EXPECT_TRUE(options.doorbell_in_memory);
  EXPECT_TRUE(options.quirks.contains("old-firmware"));
}

TEST(ModelOptions, ThoseOfAConnectXBecomeQuirks) {
  EXPECT_EQ(Options::parse("cx3,port2=Ethernet-Only,function=virtual").quirks,
            (std::set<std::string>{"port2-ethernet-only", "virtual-function"}));
  EXPECT_EQ(Options::parse("cx2,port2=ethernet").quirks, std::set<std::string>{"port2-ethernet"});
  EXPECT_TRUE(refused([] { Options::parse("cx3,port2=fast"); }, {"port2=fast", "port2=ethernet"}));
}

TEST(ModelOptions, ABadOneIsQuotedBesideTheGoodOnes) {
  for (const std::string option : {"fast", "cable", "cable=", "capture=", "stepped=1", "doorbell=call",
                                   "seed=-1", "seed=18446744073709551616", "firmware=new"}) {
    EXPECT_TRUE(refused([&] { Options::parse("sinai," + option); }, {'"' + option + '"', "cable=NAME"}));
  }
  EXPECT_TRUE(refused([] { Options::parse("sinai,seed=1,Seed=2"); }, {"seed", "twice"}));
  EXPECT_TRUE(refused([] { Options::parse("sinai,doorbell=memory"); }, {"stepped"}));
  EXPECT_TRUE(refused([] { Options::parse("sinay"); }, {"\"sinay\"", "model:sinai", "model:arbel"}));
}

TEST(Claim, EveryModelHasAFamilyAndALoneOneACompanion) {
  const auto profiles = provider::list_model_profiles();
  ASSERT_FALSE(profiles.empty());
  for (const std::string& profile : profiles) {
    const provider::Slot slot = provider::claim(" Model : " + profile, {});
    EXPECT_EQ(slot.function->name(), "model:" + profile);
    EXPECT_NE(slot.family, nullptr);
    ASSERT_NE(slot.companion, nullptr);
    EXPECT_EQ(slot.companion->type, slot.type);
    EXPECT_EQ(provider::claim("model:" + profile + ",cable=a", {}).companion, nullptr);
  }
}

TEST(Claim, AnEndlessNameIsRefusedWithoutBeingQuoted) {
  EXPECT_TRUE(refused([] { provider::claim(std::string(100000, 'x'), {}); }, {"100000 bytes", "limit"}));
}

}  // namespace
}  // namespace barehca::drivers
