#include "lib/model/core/world.hpp"

#include <gtest/gtest.h>

#include <deque>

#include "lib/model/core/command_faults.hpp"
#include "lib/model/core/firmware_clock.hpp"

namespace barehca::model {
namespace {

using namespace std::chrono_literals;

TEST(World, TimersFireInOrderEachAtItsInstantUnlessCancelled) {
  World world;
  std::vector<Duration> fired;
  std::vector<Duration> expected;
  std::deque<Task> tasks;
  for (int i = 0; i < 300; ++i) {
    tasks.emplace_back(world, [&] { fired.push_back(world.now().time_since_epoch()); });
    tasks.back().wake_after(Duration{world.random().below(1000)});
  }
  for (Task& task : tasks) {
    if (world.random().chance(0.3)) {
      task.cancel();
    } else {
      task.wake_after(expected.emplace_back(world.random().below(1000)));
    }
  }
  world.run_for(1us);
  std::sort(expected.begin(), expected.end());
  EXPECT_EQ(fired, expected);
  EXPECT_FALSE(world.next_due());
}

TEST(World, RunKeepsToItsBudgetAndBusyWorkStarvesNoTimer) {
  World world;
  int turns = 0;
  bool fired = false;
  Task busy{world, [&] {
              ++turns;
              busy.wake();
            }};
  Task timer{world, [&] { fired = true; }};
  busy.wake();
  timer.wake_after(1ms);
  EXPECT_TRUE(world.run(Instant{2ms}, 10));
  EXPECT_EQ(turns, 9);
  EXPECT_TRUE(fired);
}

TEST(World, ALateTimerFiresOnceAndTimeNeverGoesBack) {
  World world;
  int count = 0;
  Task tick{world, [&] {
              ++count;
              tick.wake_after(1ms);
            }};
  tick.wake_after(1ms);
  EXPECT_FALSE(world.run(Instant{1s}));
  world.run(Instant{});
  EXPECT_EQ(count, 1);
  EXPECT_EQ(world.next_due(), Instant{1001ms});
}

TEST(FirmwareClock, SkipsOneCardAndNothingElse) {
  World world;
  FirmwareClock clock{world};
  FirmwareClock other_clock{world};
  std::string order;
  FirmwareTimer second{clock, [&] { order += 'b'; }};
  FirmwareTimer first{clock, [&] {
                        order += 'a';
                        second.wake_after(1s);
                      }};
  FirmwareTimer last{clock, [&] { order += 'c'; }};
  FirmwareTimer other{other_clock, [&] { order += 'x'; }};
  first.wake_after(1s);
  last.wake_after(3s);
  other.wake_after(1s);
  clock.skip(2500ms);
  EXPECT_EQ(order, "ab");
  EXPECT_EQ(world.now(), Instant{});
  world.run_for(1s);
  EXPECT_EQ(order, "abcx");
}

TEST(CommandFaults, StrikeOnceAtTheChosenCommand) {
  CommandFaults faults;
  faults.plan({.opcode = 7, .after = 1, .status = 3});
  faults.plan({.after = 3, .delay = 5s});
  EXPECT_FALSE(faults.on_command(7));
  EXPECT_FALSE(faults.on_command(8));
  EXPECT_EQ(faults.on_command(7).value().status, 3);
  EXPECT_EQ(faults.on_command(7).value().delay, 5s);
  EXPECT_FALSE(faults.pending());
  EXPECT_EQ(faults.commands(), 4U);
}

TEST(RuleLog, CountsAllAndKeepsTheFirst) {
  RuleLog log;
  int heard = 0;
  log.listen([&](const Report&) { ++heard; });
  for (int i = 0; i < 1000; ++i) log.add({pci_rules.bad_access, "card", "", std::to_string(i)});
  EXPECT_EQ(heard, 1000);
  EXPECT_EQ(log.violations(), 1000U);
  EXPECT_EQ(log.reports().size(), RuleLog::capacity);
  EXPECT_EQ(log.reports().front().done, "0");
  EXPECT_EQ(rules_of<PciRules>().back().name, pci_rules.bad_access.name);
}

}  // namespace
}  // namespace barehca::model
