// bind and unbind on a tree of plain files, where no driver ever comes or goes: a kernel that takes no
// notice. tests/lab has one that does.
#include "apps/barehca/setup/binding.hpp"

#include <sys/wait.h>

#include "apps/barehca/setup/apart.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"
#include "tests/unit/pci/fake_host.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::cli::setup {
namespace {

using test::refused;
using Lines = std::vector<std::string>;

const std::string folder = "/sys/bus/pci/devices/0000:03:00.0";
constexpr Seconds patience{120};

class Binding : public testing::Test {
 protected:
  [[nodiscard]] pci::FunctionInfo card_under(const std::string& driver) const {
    fake.add({.address = "0000:03:00.0", .driver = driver});
    fake.write(folder + "/driver_override", "(null)\n");
    fake.write("/sys/bus/pci/drivers/" + driver + "/unbind", "");
    fake.write("/sys/bus/pci/drivers_probe", "");
    return host.find({.bus = 3}).value();
  }

  test::FakeHost fake;
  pci::Host host = fake.host();
};

TEST_F(Binding, OnlyWhatIsUpOrOpenIsAUse) {
  const pci::FunctionInfo card = card_under("ib_mthca");
  fake.write(folder + "/net/ib0/flags", "0x1002\n");
  fake.write(folder + "/infiniband_verbs/uverbs0/dev", "");
  fake.write(folder + "/infiniband_mad/umad0/dev", "");
  fake.link("/proc/41/fd/3", "/dev/infiniband/uverbs1");
  EXPECT_EQ(uses_of(host, card), Lines{});

  fake.write(folder + "/net/ib0.8001/flags", "0x1003\n");
  fake.link("/proc/42/fd/3", "/dev/infiniband/umad0");
  fake.write("/proc/42/comm", "open\x1bsm\n");
  fake.write(folder + "/host6/uevent", "");
  fake.write(folder + "/virtfn0/uevent", "");
  EXPECT_EQ(
      uses_of(host, card),
      (Lines{"ib0.8001 is up", "process 42 (open\\x1bsm) has " + host.path("/dev/infiniband/umad0") + " open",
             "it carries the disks of SCSI host6", "it has virtual functions"}));
}

TEST_F(Binding, UnderVfioTheGroupsHolderIsAUse) {
  const pci::FunctionInfo card = card_under("vfio-pci");
  EXPECT_EQ(uses_of(host, card), Lines{});
  fake.link("/proc/42/fd/3", "/dev/vfio/7");
  EXPECT_EQ(uses_of(host, card).size(), 1U);
}

TEST_F(Binding, WithoutVfioTheCardKeepsItsDriver) {
  const pci::FunctionInfo card = card_under("ib_mthca");
  EXPECT_TRUE(refused([&] { give_to_vfio(host, card); }, {"no vfio-pci driver", "modprobe"}));
  EXPECT_EQ(host.read_line(folder + "/driver/unbind"), "");
  EXPECT_EQ(host.read_line(folder + "/driver_override"), "(null)");
}

TEST_F(Binding, ACardThatVfioRefusesGoesBackToWhereItWas) {
  const pci::FunctionInfo card = card_under("ib_mthca");
  fake.write("/sys/bus/pci/drivers/vfio-pci/bind", "");
  for (const auto& [before, after] : {std::pair{"(null)", ""}, std::pair{"ib_mthca", "ib_mthca"}}) {
    fake.write(folder + "/driver_override", before);
    EXPECT_TRUE(refused([&] { give_to_vfio(host, card); }, {"did not take", "left with ib_mthca"}));
    EXPECT_EQ(host.read_line(folder + "/driver/unbind"), "0000:03:00.0");
    EXPECT_EQ(host.read_line(folder + "/driver_override"), after);
  }
}

TEST_F(Binding, ACardThatVfioTakesAgainIsNotReportedAsGivenBack) {
  const pci::FunctionInfo card = card_under("vfio-pci");
  EXPECT_TRUE(refused([&] { give_to_kernel(host, card); }, {"again", "echo 15b3 6274", "remove_id"}));
}

TEST(Apart, TheChildsErrorIsTheParents) {
  EXPECT_TRUE(run_apart([] {}, patience));
  const auto complain = [] { fail(std::errc::io_error, "a cause; a remedy"); };
  EXPECT_TRUE(refused([&] { run_apart(complain, patience); }, {"a cause; a remedy"}));
  EXPECT_TRUE(refused([] { run_apart([] { ::raise(SIGKILL); }, patience); }, {"killed"}));
}

TEST(Apart, WorkThatIsBlockedGoesOnAfterTheTimeout) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const Descriptor blocked{ends[0]};
  const Descriptor releasing{ends[1]};
  const auto exit_with_byte = [&] {
    char byte = 0;
    ::alarm(patience.count());
    if (::read(blocked.get(), &byte, 1) == 1) ::_exit(byte);
  };
  EXPECT_FALSE(run_apart(exit_with_byte, Seconds{0}));
  ASSERT_EQ(::write(releasing.get(), "\7", 1), 1);
  int status = 0;
  ::wait(&status);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

}  // namespace
}  // namespace barehca::cli::setup
