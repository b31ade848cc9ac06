#include "tests/cost/harness/timing.hpp"

#include <sched.h>
#include <x86intrin.h>

#include <map>
#include <optional>

#include "tests/cost/harness/tracer.hpp"

namespace barehca::cost {
namespace {

using Clock = std::chrono::steady_clock;

constexpr u32 warm_up_rounds = cq_entries / queue_depth;
constexpr u32 regions_per_sample = 8;

u64 ticks() {
  _mm_mfence();  // so that a region pays for draining its own stores
  _mm_lfence();
  const u64 now = __rdtsc();
  _mm_lfence();
  return now;
}

/// A card's write takes a line out of the CPU's caches. No API says where its CQ is, so this finds
/// every line that the region touches and that the card has just changed.
class ColdCq {
 public:
  explicit ColdCq(const std::vector<const u8*>& touched) {
    for (const u8* address : touched) lines_.push_back({address});
  }

  /// Returns the lines to flush.
  std::vector<const u8*> execute_ahead(Case& test) {
    for (Line& line : lines_) std::copy_n(line.address, cache_line_bytes, line.before.begin());
    test.execute_ahead();
    std::vector<const u8*> changed;
    for (const Line& line : lines_) {
      if (!std::equal(line.before.begin(), line.before.end(), line.address)) changed.push_back(line.address);
    }
    constexpr u64 smallest_cqe_bytes = 32;
    require(changed.size() * cache_line_bytes >= queue_depth * smallest_cqe_bytes,
            "to find the CQ's cache lines");
    return changed;
  }

 private:
  struct Line {
    const u8* address;
    std::array<u8, cache_line_bytes> before;
  };

  std::vector<Line> lines_;
};

class Sampler {
 public:
  /// The model's work between regions empties the first-level cache, and nothing does that to the peer.
  /// With `rewarms`, the lines that a region touches are read back before it.
  Sampler(Case& test, bool rewarms) : test_{test} {
    const bool is_cold = test.row().part == Part::poll_cold;
    if (!rewarms && !is_cold) return;
    for (const u64 address : lines_touched(test)) to_warm_.push_back(reinterpret_cast<const u8*>(address));
    if (is_cold) cold_.emplace(to_warm_);
  }

  void sample() {
    for (u32 round = 0; round < warm_up_rounds; ++round) test_.round();
    u64 sum = 0;
    for (u32 region = 0; region < regions_per_sample; ++region) sum += timed_round();
    fastest_ = std::min(fastest_, sum);
    test_.verify();
  }

  [[nodiscard]] double ticks_per_region() const { return static_cast<double>(fastest_) / regions_per_sample; }

 private:
  u64 timed_round() {
    const u32 operations = test_.row().operations();
    test_.fill_queue();
    std::vector<const u8*> to_flush;
    if (cold_) {
      to_flush = cold_->execute_ahead(test_);
    } else {
      test_.execute_ahead();
    }
    for (const u8* line : to_warm_) (void)*static_cast<const volatile u8*>(line);
    for (const u8* line : to_flush) _mm_clflush(line);
    const u64 start = ticks();
    test_.region(0, operations);
    const u64 spent = ticks() - start;
    test_.finish();
    return spent;
  }

  Case& test_;
  std::vector<const u8*> to_warm_;
  std::optional<ColdCq> cold_;
  u64 fastest_ = ~u64{0};
};

void stay_on_this_core() {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
}

}  // namespace

void measure_times(Suite& suite, std::chrono::seconds duration) {
  stay_on_this_core();
  std::vector<Subject*> subjects = suite.subjects();
  std::set<const Subject*> rewarmed;
  for (Comparison& each : suite.comparisons) {
    rewarmed.insert({&each.ours, &each.scalar});
    std::erase(subjects, &each.from_c);  // it runs the same code
  }
  std::map<const Subject*, Sampler> samplers;
  for_each(subjects, [&](Subject& subject) {
    samplers.try_emplace(&subject, *subject.test, rewarmed.contains(&subject));
  });

  const auto start = Clock::now();
  const u64 start_ticks = ticks();
  while (Clock::now() - start < duration) {
    for_each(subjects, [&](Subject& subject) { samplers.at(&subject).sample(); });
  }
  const double nanoseconds_per_tick = std::chrono::duration<double, std::nano>{Clock::now() - start}.count() /
                                      static_cast<double>(ticks() - start_ticks);

  const double overhead = samplers.at(&suite.empty).ticks_per_region();
  for (Subject* subject : subjects) {
    subject->nanoseconds = (samplers.at(subject).ticks_per_region() - overhead) * nanoseconds_per_tick /
                           subject->test->row().operations();
  }
}

}  // namespace barehca::cost
