#include "apps/barehca/run.hpp"

#include <algorithm>
#include <barehca/device.hpp>

#include "apps/barehca/devices.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/quantity.hpp"
#include "apps/barehca/run/environment.hpp"
#include "apps/barehca/run/supervisor.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/model/embedded/options.hpp"
#include "lib/model/fabric/hub.hpp"
#include "lib/pci/address.hpp"

namespace barehca::cli {
namespace {

using model::fabric::Hub;

/// A program that finds no device seldom says why, so what can be known beforehand is said here.
std::string checked_device(std::string_view name) {
  if (names_model(name)) {
    model::embedded::Options::parse(name.substr(name.find(':') + 1));
    return std::string{trimmed(name)};
  }
  const auto address = pci::Address::parse(trimmed(name));
  if (!address) {
    fail(std::errc::invalid_argument, "\"{}\" is not a PCI address; give one such as 03:00.0, or use --model",
         printable(name));
  }
  const std::vector<Listing> cards = list_devices();
  const auto card = std::ranges::find(cards, address->text(), &Listing::name);
  if (card == cards.end()) {
    fail(std::errc::no_such_device, "there is no InfiniBand adapter at {}; see barehca list",
         address->text());
  }
  if (!card->obstacle.empty()) fail(std::errc::no_such_device, "{}: {}", card->name, card->obstacle);
  return card->name;
}

void tell_broken_rule(pid_t process, std::string_view text) {
  tell(fmt::format("process {} broke a rule of the card: {}", process, text));
}

[[noreturn]] void run_on_model_fabric(const RunOptions& options) {
  const std::string address = Hub::make_address();
  export_device(fmt::format("model:{},fabric={}", options.model, address), options.ip);
  Supervisor supervisor;
  Hub hub{address, {options.capture, options.loss, options.seed, tell_broken_rule}};
  const Ending ending = supervisor.run(options.command);
  if (!hub.stop()) {
    tell(fmt::format("the capture {} is incomplete; make room on its disk", options.capture));
    if (ending.is_success()) Ending::failure().repeat();
  }
  ending.repeat();
}

}  // namespace

double parse_probability(std::string_view text) {
  constexpr double hundred = 100;
  std::string_view number = trimmed(text);
  const bool percent = number.ends_with('%');
  if (percent) number = trimmed(number.substr(0, number.size() - 1));
  double value = -1;
  const char* const stop = std::from_chars(number.data(), number.data() + number.size(), value).ptr;
  const bool whole = stop == number.data() + number.size();
  if (percent) value /= hundred;
  if (whole && value >= 0 && value <= 1) return value;
  fail(std::errc::invalid_argument, "\"{}\" is not from 0 to 1; write 0.05 or 5%", printable(text));
}

u64 parse_seed(std::string_view text) {
  const std::string word = normalized(text);
  const auto seed = word.starts_with("0x") ? parse_number<u64>(word.substr(2), 16) : parse_number<u64>(word);
  if (!seed) fail(std::errc::invalid_argument, "\"{}\" is not a whole number below 2^64", printable(text));
  return *seed;
}

std::string parse_model(std::string_view text) {
  constexpr std::string_view prefix = "model:";
  std::string model = normalized(text);
  if (model.starts_with(prefix)) model.erase(0, prefix.size());
  model::embedded::Options::parse(model + ",fabric=any");
  return model;
}

void run_command(const RunOptions& options) {
  restore_signals();
  if (!options.model.empty()) run_on_model_fabric(options);
  export_device(checked_device(options.device), options.ip);
  execute(options.command);
}

}  // namespace barehca::cli
