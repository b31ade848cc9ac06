#include "apps/barehca/bench/measure.hpp"

#include <fmt/core.h>

#include "apps/barehca/output.hpp"

namespace barehca::cli::bench {
namespace {

class ProgressReports {
 public:
  ProgressReports(u32 size, u64 total) : size_{size}, total_{total} {}

  void reached(u64 done) {
    const auto now = Clock::now();
    if (now < due_ || done == total_) return;
    const double share = static_cast<double>(done) / static_cast<double>(total_);
    const double spent = std::chrono::duration<double>{now - start_}.count();
    tell(fmt::format("{} of {} messages of {} ({:.0f}%), about {:.0f} s to go", done, total_,
                     format_bytes(size_), 100 * share, spent / share - spent));
    interval_ = std::min(2 * interval_, longest_interval);
    due_ = now + interval_;
  }

 private:
  static constexpr Seconds longest_interval{16};

  u32 size_;
  u64 total_;
  Seconds interval_{2};
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_ + interval_;
};

}  // namespace

Latency Latency::of(std::vector<Clock::duration> samples) {
  std::sort(samples.begin(), samples.end());
  const auto per_mille = [&](u64 share) {
    const u64 rank = std::max<u64>(divide_up(samples.size() * share, 1000), 1);
    return std::chrono::duration<double, std::micro>{samples.at(rank - 1)}.count();
  };
  return {per_mille(0), per_mille(500), per_mille(900), per_mille(990), per_mille(999), per_mille(1000)};
}

Result measure(Requester& requester, u32 size, u64 iterations) {
  Tally tally;
  ProgressReports progress{size, iterations};
  for (u64 done = 0; done < iterations;) {
    throw_if_stopped();
    const Round round = requester.plan(done, iterations - done, size);
    requester.run(round, tally);
    done = round.end();
    progress.reached(done);
  }

  Result result{.size = size,
                .iterations = iterations,
                .seconds = std::chrono::duration<double>{tally.elapsed}.count(),
                .verdict = tally.verdict};
  if (!tally.round_trips.empty()) result.latency = Latency::of(std::move(tally.round_trips));
  return result;
}

}  // namespace barehca::cli::bench
