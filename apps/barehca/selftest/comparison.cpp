#include "apps/barehca/selftest/comparison.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace barehca::cli::selftest {
namespace {

/// The first whose word is in the chip's name.
constexpr std::pair<std::string_view, const char*> nearest_models[] = {
    {"Sinai", "model:sinai"},    {"Arbel", "model:arbel"},  {"Tavor", "model:tavor"},
    {"ConnectX-3", "model:cx3"}, {"ConnectX", "model:cx2"},
};

using Fields = std::map<std::string, std::string>;

/// By the command, port or kind of completion that they belong to.
using Observations = std::map<std::string, Fields>;

std::string hex(u64 value) { return fmt::format("{:#x}", value); }

/// Also the raw words, since a card may set bits that the driver has no name for.
Fields fields_of_query(const Answer& answer) {
  Fields fields = answer.fields;
  u32 offset = 0;
  for (const std::string_view word : split(answer.raw, ' ')) {
    fields[fmt::format("word_{:#04x}", offset)] = word;
    offset += sizeof(u32);
  }
  if (answer.command == "QUERY_PORT")
    fields.erase("word_0x14");  // the end of a MAC address: no two are alike
  return fields;
}

/// Of a completion, only what is decoded: a model fills the rest, and the vendor's syndrome, with junk.
Observations observations_in(const Evidence& evidence) {
  Observations all;
  for (const Answer& answer : evidence.bring_up) {
    const bool query = !answer.raw.empty();
    const bool numbered = query && answer.modifier != hex(0);
    Fields fields = query ? fields_of_query(answer) : Fields{};
    fields["outcome"] = answer.outcome;
    all.emplace(answer.command + (numbered ? '(' + answer.modifier + ')' : ""), std::move(fields));
  }
  if (evidence.card) {
    const PortInfo& port = evidence.card->ports.front().info;
    all["port"] = {{"max_mtu", std::to_string(port.max_mtu)}, {"data_vls", std::to_string(port.data_vls)}};
  }
  for (const auto& [kind, raw, completion] : evidence.samples) {
    all[kind] = {{"status", describe(completion.status)},
                 {"flags", hex(value_of(completion.flags))},
                 {"bytes", std::to_string(completion.bytes)}};
  }
  return all;
}

/// What only one side got as far as is no difference.
std::vector<Difference> differences_between(const Observations& card, const Observations& model) {
  const auto value_in = [](const Fields& fields, const std::string& name) {
    return fields.contains(name) ? fields.at(name) : hex(0);
  };
  std::vector<Difference> differences;
  for (const auto& [subject, on_card] : card) {
    if (!model.contains(subject)) continue;
    const Fields& on_model = model.at(subject);
    Fields either = on_card;
    either.insert(on_model.begin(), on_model.end());
    for (const auto& [name, value] : either) {
      Difference pair{fmt::format("{}.{}", subject, name), value_in(on_card, name), value_in(on_model, name)};
      if (pair.card != pair.model) differences.push_back(std::move(pair));
    }
  }
  return differences;
}

}  // namespace

std::optional<Comparison> compare_with_model(std::string_view chip, const Evidence& card) {
  for (const auto& [word, model] : nearest_models) {
    if (card.bring_up.empty() || chip.find(word) == std::string_view::npos) continue;
    Evidence evidence = run_trial({.device = {.name = model}}, [](const Evidence&, const Step&) {});
    std::vector<Difference> differences =
        differences_between(observations_in(card), observations_in(evidence));
    return Comparison{model, std::move(evidence), std::move(differences)};
  }
  return std::nullopt;
}

}  // namespace barehca::cli::selftest
