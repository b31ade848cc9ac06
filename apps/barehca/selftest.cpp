#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/selftest/report.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

using selftest::Evidence;
using selftest::Plan;
using selftest::Result;
using selftest::Step;

struct SelftestOptions {
  Plan plan;
  std::string output;
  bool force = false;
  bool json = false;
};

/// The one that Device::open() would take; or else the first, so that the report says what is wrong with it.
setup::Card first_card(const pci::Host& host) {
  const std::vector<Listing> cards = list_devices();
  if (cards.empty()) fail_for_want_of_card();
  const auto ready = std::ranges::find(cards, "", &Listing::obstacle);
  return setup::find_card(host, (ready != cards.end() ? *ready : cards.front()).name);
}

/// A mistyped name is refused here, so that it leaves no report.
void settle_device(Plan& plan) {
  std::string& name = plan.device.name;
  if (const char* preset = std::getenv("BAREHCA_DEVICE"); preset != nullptr && normalized(name).empty())
    name = preset;
  const std::string proper = proper_name(name);
  if (names_model(proper)) return;
  const pci::Host host;
  plan.card = proper.empty() ? first_card(host) : setup::find_card(host, proper);
  name = plan.card->function.address.text();
}

std::string to_text(const Step& step) {
  return fmt::format("  {:<9}{:<10}{}\n", selftest::result_names.of(step.result), step.name,
                     printable(step.detail));
}

std::string to_text(const std::optional<selftest::Comparison>& comparison) {
  if (!comparison) return {};
  if (comparison->differences.empty())
    return fmt::format("\nIt does not differ from {}.\n", comparison->model);
  std::string text = fmt::format("\nIt differs from {} in these, which is no failure:\n", comparison->model);
  for (const auto& [what, card, model] : comparison->differences) {
    text += fmt::format("  {} is {}, and {} on the model\n", what, card, model);
  }
  return text;
}

std::string_view chip_in(const Plan& plan, const Evidence& evidence) {
  if (plan.card) return plan.card->chip;
  return evidence.card ? evidence.card->info.chip : std::string_view{};
}

void run_selftest(SelftestOptions& options) {
  settle_device(options.plan);
  const Plan& plan = options.plan;
  const selftest::ReportFile file{options.output, options.force};
  const auto say = [&](const std::string& text) {
    if (!options.json) print(text);
  };
  const auto on_change = [&](const Evidence& so_far, const Step& step) {
    if (step.result != Result::passed) file.save(to_json(plan.device.name, so_far, std::nullopt));
    if (step.result != Result::running) say(to_text(step));
  };

  say(fmt::format("Testing {}; the report is {}\n", printable(plan.device.name), printable(file.path())));
  const Evidence evidence = selftest::run_trial(plan, on_change);
  file.save(to_json(plan.device.name, evidence, std::nullopt));
  const auto comparison = selftest::compare_with_model(chip_in(plan, evidence), evidence);
  const Json report = to_json(plan.device.name, evidence, comparison);
  file.save(report);
  if (options.json) print_json(report);
  say(to_text(comparison));

  if (const Step* step = evidence.first_failure()) {
    fail(std::errc::io_error, "the step {} failed: {}; the report is {}", step->name, step->detail,
         printable(file.path()));
  }
  say(evidence.card->info.model ? "Passed, on a software model, which says nothing of any card.\n"
                                : "Passed. The report helps to make the model truer, so do send it in.\n");
}

}  // namespace

void declare_selftest(Command& program) {
  Command& command =
      program.add_command("selftest", "Take a card from reset to checked traffic, and write a report");
  auto& options = command.keep<SelftestOptions>();
  add_device_options(command, options.plan.device);
  command.option("--port", "N", "The card's port (default: the first that becomes active)",
                 [&](Text text) { options.plan.port = parse_port(text); });
  const Option& output =
      command.option("-o,--output", "FILE",
                     "The report (default: barehca-selftest.json, numbered if that exists)", options.output);
  command.flag("--force", "Replace that file if it exists", options.force).needs = &output;
  command.option("--timeout", "SECONDS", "The longest wait for the port or a completion (default: 30)",
                 [&](Text text) { options.plan.timeout = parse_seconds(text); });
  command.flag("--json", "Print the report instead of the steps", options.json);
  command.note =
      "The traffic loops back inside one port, but that port needs a cable to something that runs.";
  command.stray_word_advice = "put -d before the name of a device";
  command.examples = {"barehca selftest -d 03:00.0", "barehca selftest -d model:sinai -o sinai.json"};
  command.run = [&options] { run_selftest(options); };
}

}  // namespace barehca::cli
