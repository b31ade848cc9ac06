#include "apps/barehca/selftest/report.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "apps/barehca/setup/doctor.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::selftest {
namespace {

constexpr mode_t report_mode = 0666;

/// Without the machine's name, as the report is to be published.
std::string kernel() {
  utsname names{};
  ::uname(&names);
  return fmt::format("{} {} {}", names.sysname, names.release, names.machine);
}

std::string as_words(const std::vector<u8>& bytes) {
  std::string words;
  for (std::size_t at = 0; at + sizeof(u32) <= bytes.size(); at += sizeof(u32)) {
    words += fmt::format("{}{:08x}", at == 0 ? "" : " ", load_be<u32>(&bytes[at]));
  }
  return words;
}

Json steps_of(const Evidence& evidence) {
  Json steps = Json::array();
  for (const Step& step : evidence.steps) {
    steps.push_back({{"step", step.name}, {"result", result_names.of(step.result)}, {"detail", step.detail}});
  }
  return steps;
}

Json answers_of(const Evidence& evidence) {
  Json answers = Json::array();
  for (const Answer& answer : evidence.bring_up) {
    if (answer.raw.empty()) continue;
    answers.push_back({{"command", answer.command},
                       {"modifier", answer.modifier},
                       {"raw", answer.raw},
                       {"fields", answer.fields}});
  }
  return answers;
}

Json completions_of(const Evidence& evidence) {
  Json completions = Json::array();
  for (const auto& [kind, raw, completion] : evidence.samples) {
    completions.push_back({{"kind", kind},
                           {"raw", as_words(raw)},
                           {"qpn", value_of(completion.qpn)},
                           {"status", describe(completion.status)},
                           {"vendor_syndrome", completion.vendor_syndrome},
                           {"bytes", completion.bytes}});
  }
  return completions;
}

Json to_json(const Comparison& comparison) {
  Json differences = Json::array();
  for (const auto& [what, card, model] : comparison.differences) {
    differences.push_back({{"what", what}, {"card", card}, {"model", model}});
  }
  return {{"model", comparison.model},
          {"differences", differences},
          {"firmware_answers", answers_of(comparison.evidence)},
          {"completions", completions_of(comparison.evidence)}};
}

Descriptor create(const std::string& path, int flags) {
  return Descriptor{::open(path.c_str(), O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC | flags, report_mode)};
}

std::string default_name(u32 number) {
  return number == 1 ? "barehca-selftest.json" : fmt::format("barehca-selftest-{}.json", number);
}

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  fail(static_cast<std::errc>(error), "cannot write the report to {}: {}; name another file with --output{}",
       printable(path), std::strerror(error), error == EEXIST ? ", or add --force" : "");
}

}  // namespace

Json to_json(const std::string& device, const Evidence& evidence,
             const std::optional<Comparison>& comparison) {
  return {
      {"barehca", version()},
      {"kernel", kernel()},
      {"device", device},
      {"passed", evidence.first_failure() == nullptr && evidence.steps.back().result == Result::passed},
      {"steps", steps_of(evidence)},
      {"host", setup::to_json(evidence.host)},
      {"card", evidence.card ? to_json(*evidence.card) : Json{}},
      {"firmware_answers", answers_of(evidence)},
      {"completions", completions_of(evidence)},
      {"comparison", comparison ? to_json(*comparison) : Json{}},
      {"messages", evidence.transcript.messages},
      {"trace", evidence.transcript.trace},
      {"port_polls_left_out", evidence.transcript.port_polls_left_out},
  };
}

ReportFile::ReportFile(const std::string& path, bool replaced) {
  u32 number = 0;
  do {
    path_ = path.empty() ? default_name(++number) : path;
    file_ = create(path_, replaced && !path.empty() ? 0 : O_EXCL);
  } while (!file_ && errno == EEXIST && path.empty());

  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail_to_write(path_, errno);
  if (!S_ISREG(status.st_mode)) {
    fail(std::errc::invalid_argument, "{} is not a plain file; --json prints the report", printable(path_));
  }
}

void ReportFile::save(const Json& report) const {
  const std::string text = format_json(report);
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = ::pwrite(file_.get(), &text[done], text.size() - done, static_cast<off_t>(done));
    if (count < 0) fail_to_write(path_, errno);
    done += static_cast<std::size_t>(count);
  }
  if (::ftruncate(file_.get(), static_cast<off_t>(text.size())) != 0 || ::fdatasync(file_.get()) != 0) {
    fail_to_write(path_, errno);
  }
}

}  // namespace barehca::cli::selftest
