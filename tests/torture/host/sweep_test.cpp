// Fails each firmware command, DMA mapping and allocation of the tour in turn.
#include <filesystem>

#include "tests/torture/host/tour.hpp"

namespace barehca::torture {
namespace {

constexpr u8 internal_error = 0x01;

/// What a sweep goes through.
struct Course {
  u64 least;         ///< Every family's tour has more, so a sweep that ends sooner has gone wrong.
  u64 quick_stride;  ///< The quick form takes one in so many, from a seeded start.
};

constexpr Course all_commands{.least = 200, .quick_stride = 41};
constexpr Course all_mappings{.least = 24, .quick_stride = 1};
constexpr Course all_allocations{.least = 800, .quick_stride = 83};

/// One mistake can fail hundreds of cases alike.
constexpr int most_failures = 20;

int failures() { return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count(); }

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

/// One kind of fault.
struct Fault {
  std::function<void(u64 passing)> plan;  ///< That many commands, mappings or allocations go well first.
  std::function<bool()> cancel;           ///< False if the fault never struck.
  std::function<std::string()> cause;     ///< What the Error or the log must then say.
  bool may_pass_unnoticed = false;
};

struct Outcome {
  std::vector<std::string> errors;
  bool stopped = false;
  bool showed_no_counters = false;  ///< Which is how a snapshot tells of a command that failed.
};

class Sweep : public Bench {
 protected:
  /// The first tour also makes whatever the library keeps for the life of the process.
  void SetUp() override {
    std::vector<u16> opcodes;
    hooks.on_command = [&](u16 opcode) { opcodes.push_back(opcode); };
    options.trace_commands = true;
    ASSERT_EQ(take_tour().errors, std::vector<std::string>{});
    std::erase_if(log, [](const std::string& line) { return !mentions(line, " -> "); });
    ASSERT_EQ(log.size(), opcodes.size());
    for (std::size_t i = 0; i < log.size(); ++i) {
      const std::size_t start = log[i].find(' ') + 1;
      command_names_[opcodes[i]] = log[i].substr(start, log[i].find(' ', start) - start);
    }
    options.trace_commands = false;
    hooks.on_command = [this](u16 opcode) {
      if (commands_.size() == spoilt_command_ && killer_) with_card(killer_);
      commands_.push_back(opcode);
    };
  }

  /// After an error the card must be stopped, or else take the step again and go on to the end.
  Outcome take_tour() {
    Outcome outcome;
    Tour tour{*this};
    const auto fails = [&](const Tour::Step& step) {
      SCOPED_TRACE(step.name);
      std::optional<std::string> error;
      try {
        const heap::Watched watched;
        step.take(tour);
      } catch (const std::exception& thrown) {
        error = thrown.what();
        outcome.errors.push_back(fmt::format("{}: {}", step.name, *error));
      }
      outcome.stopped = tour.held.device && !hooks.bus_mastering;
      return error.has_value();
    };
    for (const Tour::Step& step : Tour::steps()) {
      if (fails(step) && !outcome.stopped && fails(step)) {
        ADD_FAILURE() << "\"" << step.name << "\" failed twice: " << outcome.errors.front()
                      << "\nthen: " << outcome.errors.back();
        break;
      }
      if (outcome.stopped) break;
    }
    if (outcome.stopped) expect_one_fatal_event(tour.held.device);
    outcome.showed_no_counters = mentions(tour.snapshot, R"("sent_packets":null)");
    const heap::Watched watched;
    tour.close();
    return outcome;
  }

  static void expect_one_fatal_event(Device& device) {
    EXPECT_EQ(std::ranges::count(events_within(device, 1s), EventKind::device_fatal, &Event::kind), 1);
  }

  /// False if the tour ended before the fault struck.
  bool survives(const Fault& fault, u64 passing) {
    SCOPED_TRACE(fmt::format("after {} that went well", passing));
    const u64 blocks = heap::live();
    const std::ptrdiff_t descriptors = open_descriptors();
    log.clear();
    commands_.clear();
    fault.plan(passing);
    const Outcome outcome = take_tour();
    const bool struck = fault.cancel();

    EXPECT_EQ(heap::live(), blocks);
    EXPECT_EQ(open_descriptors(), descriptors);
    EXPECT_EQ(hooks.mappings.size(), 0U);
    EXPECT_EQ(take_broken_rules(logged("was stopped")), no_broken_rules);
    if (struck) expect_reported(fault, outcome);
    return struck;
  }

  void expect_reported(const Fault& fault, const Outcome& outcome) {
    for (const std::string& error : outcome.errors) {
      // What fails in the library's own steps is told in the log, and a call then meets only its effect.
      EXPECT_TRUE(mentions(error, fault.cause()) || logged(fault.cause())) << error;
      EXPECT_TRUE(mentions(error, "; ")) << "no remedy in: " << error;
    }
    if (outcome.errors.empty() && !outcome.showed_no_counters && !fault.may_pass_unnoticed) {
      EXPECT_TRUE(logged(fault.cause())) << "nothing told of " << fault.cause();
    }
  }

  /// Each case opens the card that the one before left, and a last tour shows that it is whole.
  void sweep(const char* what, const Fault& fault, Course course) {
    const u64 stride = sized(course.quick_stride, u64{1});
    u64 passing = seed() % stride;
    u64 cases = 0;
    for (; failures() < most_failures && survives(fault, passing); passing += stride) ++cases;
    EXPECT_TRUE(HasFailure() || passing >= course.least) << "the tour has only " << passing;
    fmt::print("counted: {}: {} {}\n", GetParam(), cases, what);
  }

  Fault command_fault(const model::CommandFault& kind) {
    return {.plan =
                [this, kind](u64 passing) {
                  model::CommandFault planned = kind;
                  spoilt_command_ = planned.after = passing;
                  with_card([&](model::Card& card) { card.command_faults().plan(planned); });
                },
            .cancel =
                [this] {
                  with_card([](model::Card& card) { card.command_faults().clear(); });
                  return has_struck();
                },
            .cause = [this] { return command_names_.at(commands_.at(spoilt_command_)); }};
  }

  Fault death(const std::function<void(model::Card&)>& killer) {
    killer_ = killer;
    return {.plan = [this](u64 passing) { spoilt_command_ = passing; },
            .cancel = [this] { return has_struck(); },
            .cause = [] { return "the card was stopped because"; }};
  }

  [[nodiscard]] bool has_struck() const { return commands_.size() > spoilt_command_; }

 private:
  std::map<u16, std::string> command_names_;
  std::vector<u16> commands_;
  u64 spoilt_command_ = 0;
  std::function<void(model::Card&)> killer_;
};

TEST_P(Sweep, EveryCommandIsRefused) {
  sweep("commands refused", command_fault({.status = internal_error}), all_commands);
}

// The worst moment for it to finish is when the driver has just given memory up.
TEST_P(Sweep, EveryCommandTimesOutAndFinishesLate) {
  constexpr Timeout lateness = 1s;
  hooks.after_unmapping = [&] {
    if (has_struck() && !hooks.bus_mastering) advance(lateness);
  };
  Fault fault = command_fault({.delay = options.command_timeout + lateness / 2});
  fault.cause = [name = fault.cause] { return "did not finish " + name(); };
  sweep("commands timed out", fault, all_commands);
}

TEST_P(Sweep, AFatalErrorComesAtEveryCommand) {
  sweep("fatal errors", death([](model::Card& card) { card.inject_catastrophic_error(0); }), all_commands);
}

TEST_P(Sweep, TheCardIsRemovedAtEveryCommand) {
  sweep("removals", death([](model::Card& card) { card.remove(); }), all_commands);
}

TEST_P(Sweep, EveryMappingFails) {
  std::optional<u64> until_failure;
  hooks.mapping_error = [&] {
    if (!until_failure || (*until_failure)-- > 0) return 0;
    until_failure.reset();
    return EIO;
  };
  sweep("mappings failed",
        {.plan = [&](u64 passing) { until_failure = passing; },
         .cancel = [&] { return !std::exchange(until_failure, std::nullopt).has_value(); },
         .cause = [] { return "KiB for DMA failed"; }},
        all_mappings);
}

// The standard library does without some, such as the scratch space of a sort.
TEST_P(Sweep, EveryAllocationFails) {
  sweep("allocations failed",
        {.plan = heap::fail_after,
         .cancel = heap::stop_failing,
         .cause = [] { return "ran out of memory while"; },
         .may_pass_unnoticed = true},
        all_allocations);
}

TEST_P(Sweep, ClosingNeedsNoMemory) {
  Tour tour{*this};
  tour.take_all_steps();
  log.clear();
  {
    const heap::Watched watched;
    heap::fail_always();
    tour.close();
    heap::stop_failing();
  }
  EXPECT_FALSE(logged("was stopped"));
  EXPECT_EQ(hooks.mappings.size(), 0U);
}

TEST_P(Sweep, ATraceLineThatCannotBeMadeDoesNotFailItsCommand) {
  options.trace_commands = true;
  Device device = open();
  hooks.on_answer = [](Answer& /*answer*/) { heap::fail_after(0); };
  CompletionQueue cq;
  {
    const heap::Watched watched;
    cq = device.create_cq();
  }
  hooks.on_answer = {};
  EXPECT_TRUE(heap::stop_failing());
  EXPECT_TRUE(logged("SW2HW_CQ -> lost"));
}

// The checks above would be worth nothing if they could not fail.
TEST_P(Sweep, TheChecksSeeALeakAndATouchOfFreedMemory) {
  const u64 blocks = heap::live();
  const std::ptrdiff_t descriptors = open_descriptors();
  Device kept;
  {
    const heap::Watched watched;
    kept = open();
  }
  EXPECT_GT(heap::live(), blocks);
  EXPECT_GT(open_descriptors(), descriptors);
  EXPECT_GT(hooks.mappings.size(), 0U);

  const pci::Iova freed = detail::object_of(kept).dma->allocate(1)->iova();
  with_card([&](model::Card& card) { card.dma_write(value_of(freed), std::array<u8, 1>{}); });
  EXPECT_EQ(take_broken_rules(true).size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Host, Sweep, families, family_name);

}  // namespace
}  // namespace barehca::torture
