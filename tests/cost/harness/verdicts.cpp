#include "tests/cost/harness/verdicts.hpp"

#include <fmt/core.h>

#include "tests/cost/harness/report.hpp"

namespace barehca::cost {
namespace {

constexpr double most_over_budget = 1.05;
constexpr double most_spread_at_scale = 1.15;

/// Five instructions or a tenth, whichever is more.
double most_added_by_c(double from_cpp) { return std::max(5.0, from_cpp / 10); }

u32 doorbells_due(const Comparison& each, const Specials& specials) {
  const Row& row = each.row;
  const bool for_post = row.posts() && (!row.receives() || !each.has_records);
  const bool for_poll = row.polls() && !each.has_records;
  return specials.calls * (u32{for_post} + u32{for_poll});
}

bool is_bare(const Comparison& each, const Specials& specials) {
  return specials.locked == 0 && specials.fences == 0 && specials.system_calls == 0 &&
         specials.mmio_accesses == doorbells_due(each, specials);
}

/// The peer is known to lock in every call, and to fence with every completion.
bool shows_the_tracer_works(const Comparison& each) {
  const Row& row = each.row;
  const Specials& peer = each.peer.specials;
  return peer.locked >= peer.calls && (!row.polls() || peer.fences >= peer.calls * row.burst) &&
         peer.mmio_accesses == doorbells_due(each, peer);
}

class Verdicts {
 public:
  void add(const std::string& subject, bool met, const std::string& claim) {
    fmt::print("{} {} - {}: {}\n", met ? "ok" : "not ok", ++count_, subject, claim);
    all_met_ &= met;
  }

  [[nodiscard]] bool finish() const {
    fmt::print("1..{}\n", count_);
    return all_met_;
  }

 private:
  u32 count_ = 0;
  bool all_met_ = true;
};

void judge(Verdicts& verdicts, const Comparison& each) {
  const std::string subject = each.family + ", " + each.row.name;
  const double ours = each.ours.instructions;
  const auto [least_gain, most_instructions] = each.target;
  if (most_instructions != 0) {
    verdicts.add(subject, ours > 0 && ours <= most_instructions,
                 fmt::format("at most {} instructions ({:.1f})", most_instructions, ours));
  }
  if (least_gain != 0) {
    verdicts.add(subject, ours > 0 && each.gain(&Subject::instructions) >= least_gain,
                 fmt::format("{} times fewer instructions than the peer ({:.1f} against {:.1f})", least_gain,
                             ours, each.best_peer(&Subject::instructions)));
  }
  // Converting a general request costs about what the native path saves.
  if (each.drop_in.test && each.row.work != Work::mixed) {
    verdicts.add(subject,
                 each.drop_in.instructions > 0 && each.drop_in.instructions <= each.peer.instructions,
                 fmt::format("no more instructions than the peer through the drop-in ({:.1f} against {:.1f})",
                             each.drop_in.instructions, each.peer.instructions));
  }
  verdicts.add(subject,
               each.from_c.instructions > 0 && each.from_c.instructions <= ours + most_added_by_c(ours),
               fmt::format("little more from C ({:.1f} against {:.1f})", each.from_c.instructions, ours));
  verdicts.add(subject,
               is_bare(each, each.ours.specials) && is_bare(each, each.scalar.specials) &&
                   shows_the_tracer_works(each),
               fmt::format("no lock, fence, system call or spare MMIO (ours {}; scalar {}; peer {})",
                           per_call(each.ours.specials), per_call(each.scalar.specials),
                           per_call(each.peer.specials)));
}

void judge(Verdicts& verdicts, const Scaling& scaling) {
  for (const auto* points : {&scaling.by_ring_size, &scaling.by_queue_pairs}) {
    if (points->empty()) continue;
    const auto [least, most] = std::ranges::minmax(*points, {}, &ScalePoint::instructions);
    verdicts.add(scaling.family,
                 least.instructions > 0 && most.instructions <= least.instructions * most_spread_at_scale,
                 fmt::format("flat from {} to {} ({:.1f} to {:.1f})", points->front().name,
                             points->back().name, least.instructions, most.instructions));
  }
  verdicts.add(scaling.family, scaling.lines_written > 0 && scaling.lines_shared == 0,
               fmt::format("separate queues write no common cache line (each {}, in common {})",
                           scaling.lines_written, scaling.lines_shared));
}

}  // namespace

bool print_verdicts(const Suite& suite, const Counts& budgets) {
  Verdicts verdicts;
  for (const Comparison& each : suite.comparisons) judge(verdicts, each);
  for (const Scaling& scaling : suite.scalings) judge(verdicts, scaling);
  for (const auto& [label, count] : own_counts(suite)) {
    const double budget = budgets.contains(label) ? budgets.at(label) : 0;
    verdicts.add(label, count <= budget * most_over_budget,
                 fmt::format("within 5% of its budget ({:.1f} against {:.1f})", count, budget));
  }
  return verdicts.finish();
}

}  // namespace barehca::cost
