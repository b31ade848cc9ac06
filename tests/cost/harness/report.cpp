#include "tests/cost/harness/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace barehca::cost {
namespace {

/// Five instructions or a tenth, whichever is more.
double most_added_by_c(double from_cpp) { return std::max(5.0, from_cpp / 10); }

std::string cost_of(double instructions, double nanoseconds) {
  if (nanoseconds == 0) return fmt::format("{:.1f}", instructions);
  return fmt::format("{:.1f} / {:.1f}", instructions, nanoseconds);
}

std::string cost_of(const Subject& subject) { return cost_of(subject.instructions, subject.nanoseconds); }

double peer_instructions(const Comparison& each) { return each.best_peer(&Subject::instructions); }
double peer_nanoseconds(const Comparison& each) { return each.best_peer(&Subject::nanoseconds); }
double instruction_gain(const Comparison& each) { return peer_instructions(each) / each.ours.instructions; }

std::string gain_of(const Comparison& each) {
  if (each.ours.nanoseconds == 0) return fmt::format("{:.1f}", instruction_gain(each));
  return fmt::format("{:.1f} / {:.1f}", instruction_gain(each),
                     peer_nanoseconds(each) / each.ours.nanoseconds);
}

std::string per_call(const Specials& specials) {
  const auto share = [&](u32 count) { return static_cast<double>(count) / specials.calls; };
  return fmt::format("{:g} {:g} {:g}", share(specials.locked), share(specials.fences),
                     share(specials.mmio_accesses));
}

void print_line(const std::array<std::string, 7>& cells) {
  fmt::print("| {:<18} | {:>12} | {:>12} | {:>12} | {:>11} | {:>10} | {:>10} |\n", cells[0], cells[1],
             cells[2], cells[3], cells[4], cells[5], cells[6]);
}

u32 doorbells_due(const Comparison& each, const Specials& specials) {
  const Row& row = each.row;
  const bool for_post = row.posts() && (row.work != Work::receive || !each.has_records);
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

/// The drop-in's rows stand beside the very same calls on the provider.
void print_drop_in_tables(const Suite& suite) {
  constexpr const char* line = "| {:<18} | {:>12} | {:>12} |\n";
  std::string family;
  for (const Comparison& each : suite.comparisons) {
    if (!each.drop_in.test) continue;
    if (std::exchange(family, each.family) != each.family) {
      fmt::print("\n");
      fmt::print(line, each.family + "-dropin", "ours", each.peer_name);
      fmt::print(line, "---", "--:", "--:");
    }
    fmt::print(line, each.row.name, cost_of(each.drop_in), cost_of(each.peer));
  }
}

}  // namespace

void print_tables(const Suite& suite) {
  fmt::print(
      "Host CPU cost per request or completion, as instructions / nanoseconds. The gain is the peer over "
      "ours.\n"
      "The last two columns are locked instructions, fences and MMIO stores per call.\n"
      "Doorbells go to plain memory: MMIO, PCIe and the wire are not measured. The peer is thread-safe; we "
      "are not.\n");
  std::string family;
  for (const Comparison& each : suite.comparisons) {
    if (std::exchange(family, each.family) != each.family) {
      fmt::print("\n");
      print_line({each.family, "ours", "ours, scalar", each.peer_name, "gain", "ours", each.peer_name});
      print_line({"---", "--:", "--:", "--:", "--:", "--:", "--:"});
    }
    print_line({each.row.name, cost_of(each.ours), cost_of(each.scalar),
                cost_of(peer_instructions(each), peer_nanoseconds(each)), gain_of(each),
                per_call(each.ours.specials), per_call(each.peer.specials)});
  }
  print_drop_in_tables(suite);
}

void print_json(const Suite& suite, bool scalar) {
  const auto rounded = [](double value) { return std::round(value * 100) / 100; };
  auto list = nlohmann::ordered_json::array();
  for (const Comparison& each : suite.comparisons) {
    if (!each.row.published) continue;
    const Subject& ours = scalar ? each.scalar : each.ours;
    list.push_back({{"family", each.family},
                    {"row", each.row.name},
                    {"ours_insn", rounded(ours.instructions)},
                    {"peer_insn", rounded(peer_instructions(each))},
                    {"ours_ns", rounded(ours.nanoseconds)},
                    {"peer_ns", rounded(peer_nanoseconds(each))}});
  }
  for (const Comparison& each : suite.comparisons) {
    if (!each.row.published || !each.drop_in.test) continue;
    list.push_back({{"family", each.family + "-dropin"},
                    {"row", each.row.name},
                    {"ours_insn", rounded(each.drop_in.instructions)},
                    {"peer_insn", rounded(each.peer.instructions)},
                    {"ours_ns", rounded(each.drop_in.nanoseconds)},
                    {"peer_ns", rounded(each.peer.nanoseconds)}});
  }
  fmt::print("{}\n", list.dump(2));
}

bool print_verdicts(const Suite& suite) {
  u32 count = 0;
  bool all_met = true;
  for (const Comparison& each : suite.comparisons) {
    const auto verdict = [&](bool met, const std::string& claim) {
      fmt::print("{} {} - {}, {}: {}\n", met ? "ok" : "not ok", ++count, each.family, each.row.name, claim);
      all_met &= met;
    };
    const auto [least_gain, most_instructions] = each.target;
    if (most_instructions != 0) {
      verdict(each.ours.instructions > 0 && each.ours.instructions <= most_instructions,
              fmt::format("at most {} instructions ({:.1f})", most_instructions, each.ours.instructions));
    }
    if (least_gain != 0) {
      verdict(each.ours.instructions > 0 && instruction_gain(each) >= least_gain,
              fmt::format("{} times fewer instructions than the peer ({:.1f} against {:.1f})", least_gain,
                          each.ours.instructions, peer_instructions(each)));
    }
    if (each.drop_in.test) {
      verdict(each.drop_in.instructions > 0 && each.drop_in.instructions <= each.peer.instructions,
              fmt::format("no more instructions than the peer through the drop-in ({:.1f} against {:.1f})",
                          each.drop_in.instructions, each.peer.instructions));
    }
    if (each.from_c.test) {
      verdict(each.from_c.instructions <= each.ours.instructions + most_added_by_c(each.ours.instructions),
              fmt::format("little more from C ({:.1f} against {:.1f})", each.from_c.instructions,
                          each.ours.instructions));
    }
    verdict(is_bare(each, each.ours.specials) && is_bare(each, each.scalar.specials) &&
                shows_the_tracer_works(each),
            fmt::format("no lock, fence, system call or spare MMIO (ours {}; scalar {}; peer {})",
                        per_call(each.ours.specials), per_call(each.scalar.specials),
                        per_call(each.peer.specials)));
  }
  fmt::print("1..{}\n", count);
  return all_met;
}

}  // namespace barehca::cost
