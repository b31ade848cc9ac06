#include "tests/cost/harness/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace barehca::cost {
namespace {

std::string cost_of(double instructions, double nanoseconds) {
  if (nanoseconds == 0) return fmt::format("{:.1f}", instructions);
  return fmt::format("{:.1f} / {:.1f}", instructions, nanoseconds);
}

std::string cost_of(const Subject& subject) { return cost_of(subject.instructions, subject.nanoseconds); }

double peer_instructions(const Comparison& each) { return each.best_peer(&Subject::instructions); }
double peer_nanoseconds(const Comparison& each) { return each.best_peer(&Subject::nanoseconds); }

std::string gain_of(const Comparison& each) {
  if (each.ours.nanoseconds == 0) return fmt::format("{:.1f}", each.gain(&Subject::instructions));
  return fmt::format("{:.1f} / {:.1f}", each.gain(&Subject::instructions), each.gain(&Subject::nanoseconds));
}

void print_line(const std::array<std::string, 8>& cells) {
  fmt::print("| {:<18} | {:>12} | {:>12} | {:>12} | {:>12} | {:>11} | {:>10} | {:>10} |\n", cells[0],
             cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]);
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

void print_scalings(const Suite& suite) {
  fmt::print("\nInstructions to post a write and poll its completion, in bursts of 16:\n");
  for (const Scaling& scaling : suite.scalings) {
    for (const auto* points : {&scaling.by_ring_size, &scaling.by_queue_pairs}) {
      if (points->empty()) continue;
      fmt::print("  {:<6}", scaling.family);
      for (const ScalePoint& point : *points) fmt::print("{:>15}: {:5.1f}", point.name, point.instructions);
      fmt::print("\n");
    }
  }
}

}  // namespace

std::string per_call(const Specials& specials) {
  const auto share = [&](u32 count) { return static_cast<double>(count) / specials.calls; };
  return fmt::format("{:g} {:g} {:g}", share(specials.locked), share(specials.fences),
                     share(specials.mmio_accesses));
}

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
      print_line({each.family, "ours", "ours, scalar", "ours, from C", each.peer_name, "gain", "ours",
                  each.peer_name});
      print_line({"---", "--:", "--:", "--:", "--:", "--:", "--:", "--:"});
    }
    print_line({each.row.name, cost_of(each.ours), cost_of(each.scalar), cost_of(each.from_c),
                cost_of(peer_instructions(each), peer_nanoseconds(each)), gain_of(each),
                per_call(each.ours.specials), per_call(each.peer.specials)});
  }
  print_drop_in_tables(suite);
  print_scalings(suite);
}

void print_json(const Suite& suite, bool scalar) {
  using Json = nlohmann::ordered_json;
  auto list = Json::array();
  const auto add = [&](const std::string& family, const std::string& row, std::array<double, 4> figures) {
    const auto rounded = [](double value) {
      return value == 0 ? Json{} : Json(std::round(value * 100) / 100);
    };
    list.push_back({{"family", family},
                    {"row", row},
                    {"ours_insn", rounded(figures[0])},
                    {"peer_insn", rounded(figures[1])},
                    {"ours_ns", rounded(figures[2])},
                    {"peer_ns", rounded(figures[3])}});
  };
  const auto add_rows = [&](Subject Comparison::*side, const char* suffix) {
    for (const Comparison& each : suite.comparisons) {
      const Subject& ours = each.*side;
      if (!each.row.published || !ours.test) continue;
      const bool same_calls = side == &Comparison::drop_in;
      add(each.family + suffix, each.row.name,
          {ours.instructions, same_calls ? each.peer.instructions : peer_instructions(each), ours.nanoseconds,
           same_calls ? each.peer.nanoseconds : peer_nanoseconds(each)});
    }
  };
  add_rows(scalar ? &Comparison::scalar : &Comparison::ours, "");
  add_rows(&Comparison::drop_in, "-dropin");
  add_rows(&Comparison::from_c, "-c");
  for (const Scaling& scaling : suite.scalings) {
    for (const auto* points : {&scaling.by_ring_size, &scaling.by_queue_pairs}) {
      for (const ScalePoint& point : *points)
        add(scaling.family + "-scale", point.name, {point.instructions});
    }
  }
  fmt::print("{}\n", list.dump(2));
}

}  // namespace barehca::cost
