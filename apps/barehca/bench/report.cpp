#include "apps/barehca/bench/report.hpp"

#include <nlohmann/json.hpp>

#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

constexpr std::string_view model_note = "These timings are a software model's, not a card's.";
constexpr double bytes_per_megabyte = 1e6;
constexpr double bytes_per_gigabit = 1e9 / 8;

Json to_json(const Latency& latency) {
  return {{"min", latency.min}, {"p50", latency.p50},   {"p90", latency.p90},
          {"p99", latency.p99}, {"p999", latency.p999}, {"max", latency.max}};
}

Json to_json(const Result& result) {
  return {
      {"size", result.size},
      {"iterations", result.iterations},
      {"seconds", result.seconds},
      {"bytes_per_second", result.bytes_per_second()},
      {"messages_per_second", result.messages_per_second()},
      {"round_trip_us", result.latency ? to_json(*result.latency) : Json{}},
      {"verified_bytes", result.verdict.verified_bytes},
      {"errors", result.verdict.errors},
  };
}

}  // namespace

std::string title(const Report& report) {
  const Workload& workload = report.workload;
  return fmt::format("{} on {}, {} queue pair{}, {} {}, in {}\n", operation_names.of(workload.operation),
                     transport_names.of(workload.transport), workload.qps, workload.qps == 1 ? "" : "s",
                     printable(report.device),
                     report.loopback ? "looped back" : "with " + printable(report.peer), report.memory);
}

std::string heading(const Report& report) {
  std::string text = title(report);
  if (report.model) text += fmt::format("{}\n", model_note);
  if (report.workload.latency) text += "Round trips, in microseconds.\n";
  text += fmt::format("\n{:>10} {:>11}", "size", "messages");
  if (report.workload.latency) {
    for (const char* column : {"min", "50%", "90%", "99%", "99.9%", "max"})
      text += fmt::format(" {:>10}", column);
    return text + '\n';
  }
  return text + fmt::format(" {:>12} {:>10} {:>12}\n", "MB/s", "Gb/s", "messages/s");
}

std::string table_row(const Result& result) {
  std::string text = fmt::format("{:>10} {:>11}", format_bytes(result.size), result.iterations);
  if (const auto& trips = result.latency) {
    for (const double value : {trips->min, trips->p50, trips->p90, trips->p99, trips->p999, trips->max}) {
      text += fmt::format(" {:>10.2f}", value);
    }
    return text + '\n';
  }
  return text + fmt::format(" {:>12.2f} {:>10.3f} {:>12.0f}\n",
                            result.bytes_per_second() / bytes_per_megabyte,
                            result.bytes_per_second() / bytes_per_gigabit, result.messages_per_second());
}

std::string conclusion(const Report& report) {
  if (!report.workload.verify) return "";
  return fmt::format("\nVerified {} bytes; {} errors.\n", report.verdict.verified_bytes,
                     report.verdict.errors);
}

void print_json_report(const Report& report) {
  Json results = Json::array();
  for (const Result& result : report.results) results.push_back(to_json(result));
  print_json({
      {"device", report.device},
      {"peer", report.loopback ? Json{} : Json(report.peer)},
      {"model", report.model},
      {"note", report.model ? Json(model_note) : Json{}},
      {"memory", report.memory},
      {"operation", operation_names.of(report.workload.operation)},
      {"transport", transport_names.of(report.workload.transport)},
      {"qps", report.workload.qps},
      {"verified_bytes", report.verdict.verified_bytes},
      {"errors", report.verdict.errors},
      {"results", results},
  });
}

}  // namespace barehca::cli::bench
