#include "lib/model/embedded/options.hpp"

#include <algorithm>
#include <set>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/model/catalog.hpp"
#include "lib/model/fabric/admission.hpp"

namespace barehca::model::embedded {
namespace {

std::string parse_profile(std::string_view text) {
  std::string profile = lower_case(text);
  std::string known;
  for (const std::string_view name : profile_names()) {
    if (name == profile) return profile;
    known += fmt::format("{}model:{}", known.empty() ? "" : ", ", name);
  }
  fail(std::errc::no_such_device, "there is no model called \"{}\"; choose from {}", printable(text), known);
}

/// False if it is not an option, or not a value that the option takes.
bool apply(Options& options, std::string_view key, std::optional<std::string_view> value) {
  if (!value) {
    if (key != "stepped") return false;
    options.stepped = true;
    return true;
  }
  const std::string word = lower_case(*value);
  const auto number =
      word.starts_with("0x") ? parse_number<u64>(word.substr(2), 16) : parse_number<u64>(word);
  if (key == "cable" && !word.empty()) {
    options.cable = word;
  } else if (key == "switch" && !word.empty()) {
    options.switch_name = word;
  } else if (key == "fabric" && !word.empty() && word.size() <= fabric::longest_address) {
    options.fabric = word;
  } else if (key == "capture" && !word.empty() && word.find('\0') == std::string::npos) {
    options.capture = *value;
  } else if (key == "doorbell" && word == "memory") {
    options.doorbell_in_memory = true;
  } else if (key == "firmware" && word == "old") {
    options.quirks.emplace("old-firmware");
  } else if (key == "ddr" && word == "hidden") {
    options.quirks.emplace("hidden-ddr");
  } else if (key == "port2" && (word == "ethernet" || word == "ethernet-only")) {
    options.quirks.insert("port2-" + word);
  } else if (key == "function" && word == "virtual") {
    options.quirks.emplace("virtual-function");
  } else if (key == "seed" && number) {
    options.seed = *number;
  } else {
    return false;
  }
  return true;
}

void check_combination(const Options& options, const std::set<std::string>& given) {
  if (given.count("cable") + given.count("switch") + given.count("fabric") > 1) {
    fail(std::errc::invalid_argument,
         "a model is plugged into one thing; keep one of cable, switch and fabric");
  }
  if (options.stepped && options.on_switch()) {
    fail(std::errc::invalid_argument, "a switch runs in real time; leave out stepped, or use cable=NAME");
  }
  if (!options.fabric.empty() && !options.capture.empty()) {
    fail(std::errc::invalid_argument, "a fabric is captured as a whole; give --capture to barehca run");
  }
  if (options.doorbell_in_memory && !options.stepped) {
    fail(std::errc::invalid_argument,
         "a free-running model cannot notice doorbells in plain memory; add the option stepped");
  }
}

}  // namespace

Options Options::parse(std::string_view text) {
  const auto items = split(text, ',');
  Options options{.profile = parse_profile(trimmed(items.front()))};
  std::set<std::string> seen;
  for (const std::string_view item : std::span{items}.subspan(1)) {
    if (trimmed(item).empty()) continue;
    const auto equals = item.find('=');
    const std::string key = lower_case(trimmed(item.substr(0, equals)));
    std::optional<std::string_view> value;
    if (equals != std::string_view::npos) value = trimmed(item.substr(equals + 1));

    if (!apply(options, key, value)) {
      fail(std::errc::invalid_argument,
           "\"{}\" is not an option of a model; choose from cable=NAME, switch=NAME, fabric=ADDRESS, "
           "capture=FILE, stepped, doorbell=memory, seed=NUMBER, firmware=old, ddr=hidden, port2=ethernet, "
           "port2=ethernet-only, function=virtual",
           printable(trimmed(item)));
    }
    if (!seen.insert(key).second) {
      fail(std::errc::invalid_argument, "the model option {} is given twice; keep one", key);
    }
  }
  check_combination(options, seen);
  return options;
}

}  // namespace barehca::model::embedded
