// The process dies. The lab itself judges that no DMA faults meanwhile.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <barehca/device.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "lib/base/descriptor.hpp"
#include "tests/lab/guest.hpp"
#include "tests/lab/kernel_counts.hpp"
#include "tests/torture/host/lab/worker.hpp"
#include "tests/torture/torture.hpp"

namespace barehca::lab {
namespace {

using namespace std::chrono_literals;

/// The suite runs this several times for the full form.
constexpr unsigned kills = 10;
constexpr unsigned early_kill_interval = 5;

std::string card_file(unsigned side, const char* name) {
  return std::string{"/sys/bus/pci/devices/"} + lab_card(side) + '/' + name;
}

void tell_kernel(const std::string& file, const std::string& text) {
  std::ofstream stream{file};
  EXPECT_TRUE(stream << text << std::flush) << file;
}

class Kills : public testing::Test {
 protected:
  ~Kills() override {
    for (const unsigned side : {0U, 1U}) {
      if (workers_[side] > 0) kill(side);
    }
    EXPECT_EQ(free_hugepages(), hugepages_);
    ::munmap(&seats_, sizeof seats_);
  }

  void start(unsigned side) {
    lives_[side] = ++last_life_;
    workers_[side] = start_worker(seats_, side, last_life_);
    ASSERT_GT(workers_[side], 0);
  }

  void kill(unsigned side) {
    int status = 0;
    ::kill(workers_[side], SIGKILL);
    ::waitpid(std::exchange(workers_[side], 0), &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << "it had failed by itself";
    seats_[side].life = 0;
  }

  /// False at the deadline, or as soon as a worker has failed.
  template <class Condition>
  [[nodiscard]] bool eventually(const Condition& holds) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (; !holds(); std::this_thread::sleep_for(10ms)) {
      siginfo_t ended{};
      ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
      if (ended.si_pid != 0 || std::chrono::steady_clock::now() > deadline) return false;
    }
    return true;
  }

  [[nodiscard]] bool has_come_up(unsigned side) const { return seats_[side].life != 0; }

  [[nodiscard]] bool traffic_flows() const {
    return eventually(
        [&] { return seats_[0].verified_with == lives_[1] && seats_[1].verified_with == lives_[0]; });
  }

  [[nodiscard]] std::uint64_t hugepages_of(unsigned side) const {
    constexpr std::uint64_t kib_per_page = 2048;
    return number_after("HugetlbPages:", "/proc/" + std::to_string(workers_[side]) + "/status") /
           kib_per_page;
  }

  void choose_some_reset(unsigned side) {
    tell_kernel(card_file(side, "reset_method"), random_() % 2 == 0 ? "default" : "bus");
  }

  void kill_within(std::chrono::microseconds longest, unsigned side) {
    std::this_thread::sleep_for(std::chrono::microseconds{random_() % longest.count()});
    kill(side);
    ASSERT_TRUE(eventually([&] { return free_hugepages() + hugepages_of(1 - side) == hugepages_; }));
    ASSERT_TRUE(std::filesystem::is_empty("/dev/hugepages"));
    start(side);
  }

 private:
  static Seats& shared_seats() {
    void* const memory =
        ::mmap(nullptr, sizeof(Seats), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc{};
    return *new (memory) Seats{};
  }

  const std::uint64_t hugepages_ = free_hugepages();
  Seats& seats_ = shared_seats();
  std::array<pid_t, 2> workers_{};
  std::array<unsigned, 2> lives_{};
  unsigned last_life_ = 0;
  std::mt19937_64 random_{torture::seed()};
};

// The two take turns, so that each death is met by a peer that goes on writing.
TEST_F(Kills, UnderTrafficLeaveNoHugepageAndEachNextStartComesUp) {
  start(0);
  start(1);
  for (unsigned done = 0; done < kills && !HasFailure(); ++done) {
    SCOPED_TRACE("kill " + std::to_string(done));
    const unsigned side = done % 2;
    ASSERT_TRUE(traffic_flows());
    ASSERT_GT(hugepages_of(side), 0U);
    choose_some_reset(side);
    kill_within(50ms, side);
    // Now and then, on each card in turn, the next life is cut short too, while it brings the card up.
    if (done % early_kill_interval == 0 && !HasFailure()) kill_within(2500ms, side);
  }
  EXPECT_TRUE(traffic_flows());
}

class KillInReset : public Kills {
 protected:
  /// Returns the next open's refusal. There is none if the reset ended before the kernel had closed the card.
  std::string kill_while_the_card_is_silent() {
    const Descriptor config{::open(card_file(0, "config").c_str(), O_RDONLY | O_CLOEXEC)};
    const auto is_silent = [&] {
      std::uint16_t vendor = 0;
      return ::pread(config.get(), &vendor, sizeof vendor, 0) == sizeof vendor && vendor == 0xffff;
    };
    start(0);
    EXPECT_TRUE(eventually([&] { return is_silent() || has_come_up(0); }));
    kill(0);
    EXPECT_TRUE(eventually([&] { return !is_silent(); }));
    try {
      Device::open(lab_card(0));
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }
};

// The kernel falls back on the bus reset when a silent card fails its power-state cycle.
TEST_F(KillInReset, IsHarmlessIfTheKernelMayResetTheBus) {
  tell_kernel(card_file(0, "reset_method"), "default");
  EXPECT_EQ(kill_while_the_card_is_silent(), "");
}

TEST_F(KillInReset, OtherwiseMakesTheNextOpenNameARemedyThatWorks) {
  constexpr int most_tries = 20;
  tell_kernel(card_file(0, "reset_method"), "pm");
  std::string refusal;
  for (int tries = 0; tries < most_tries && refusal.empty(); ++tries)
    refusal = kill_while_the_card_is_silent();
  ASSERT_NE(refusal.find("/remove /sys/bus/pci/rescan"), std::string::npos) << refusal;

  tell_kernel(card_file(0, "remove"), "1");
  tell_kernel("/sys/bus/pci/rescan", "1");
  tell_kernel(card_file(0, "driver_override"), "vfio-pci");
  tell_kernel("/sys/bus/pci/drivers_probe", lab_card(0));
  EXPECT_NO_THROW(Device::open(lab_card(0)));
}

}  // namespace
}  // namespace barehca::lab
