#include "apps/barehca/setup/doctor.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/devices.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

using setup::Card;
using setup::Finding;

struct DoctorOptions {
  std::string device;
  bool json = false;
};

struct Examination {
  Card card;
  std::vector<Finding> findings;

  [[nodiscard]] std::string name() const { return card.function.address.text(); }
};

std::vector<Card> cards_named(const pci::Host& host, const std::string& name) {
  if (names_model(name)) {
    fail(std::errc::invalid_argument,
         "a model needs nothing of the host; try it with `barehca selftest -d {}`", printable(name));
  }
  if (!normalized(name).empty()) return {setup::find_card(host, name)};
  std::vector<Card> cards = setup::find_cards(host);
  if (cards.empty()) {
    fail(std::errc::no_such_device,
         "this machine has no InfiniBand adapter; if `lspci -d 15b3:` shows none either, reseat the card, or "
         "try a model with `barehca selftest -d model:sinai`");
  }
  return cards;
}

std::string to_text(const Examination& examination) {
  const auto line = [](std::string_view verdict, std::string_view check, std::string_view text) {
    return fmt::format("  {:<9}{:<15}{}\n", verdict, check, printable(text));
  };
  std::string text = fmt::format("{}: {}\n", examination.name(), examination.card.chip);
  for (const Finding& finding : examination.findings) {
    text += line(setup::verdict_names.of(finding.verdict), finding.check, finding.detail);
    if (!finding.fix.empty()) text += line("", "  fix:", finding.fix);
    if (!finding.command.empty()) text += line("", "  as root:", finding.command);
  }
  if (!setup::is_ready(examination.findings)) return text + "Not ready.\n";
  return text + fmt::format("Ready. Next: barehca selftest -d {}\n", examination.name());
}

void show(const std::vector<Examination>& examinations, bool json) {
  if (!json) {
    for (const Examination& each : examinations)
      print((&each == &examinations.front() ? "" : "\n") + to_text(each));
    return;
  }
  Json devices = Json::array();
  for (const Examination& each : examinations) {
    devices.push_back({{"device", each.name()},
                       {"chip", each.card.chip},
                       {"ready", setup::is_ready(each.findings)},
                       {"checks", setup::to_json(each.findings)}});
  }
  print_json({{"devices", devices}});
}

void run_doctor(const DoctorOptions& options) {
  const pci::Host host;
  const auto user = setup::User::of_this_process();
  std::vector<Examination> examinations;
  for (const Card& card : cards_named(host, options.device)) {
    examinations.push_back({card, setup::examine(host, card, user)});
  }
  show(examinations, options.json);
  for (const Examination& each : examinations) {
    if (setup::is_ready(each.findings)) continue;
    fail(std::errc::operation_not_permitted,
         "{} cannot be opened yet; mend its problems from the top down, and run barehca doctor again",
         each.name());
  }
}

}  // namespace

Json setup::to_json(const std::vector<Finding>& findings) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back({{"check", finding.check},
                      {"verdict", verdict_names.of(finding.verdict)},
                      {"detail", finding.detail},
                      {"fix", text_or_null(finding.fix)},
                      {"command", text_or_null(finding.command)}});
  }
  return checks;
}

void declare_doctor(Command& program) {
  Command& doctor =
      program.add_command("doctor", "Check that the host is set up for a card, and say what to mend");
  auto& options = doctor.keep<DoctorOptions>();
  setup::add_card_options(doctor, options.device, "A PCI address (default: every adapter)");
  doctor.json_flag(options.json);
  doctor.note = "It opens no card and changes nothing. Run it as the user who will open the card.";
  doctor.examples = {"barehca doctor", "barehca doctor 03:00.0 --json"};
  doctor.run = [&options] { run_doctor(options); };
}

}  // namespace barehca::cli
