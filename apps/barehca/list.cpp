#include <barehca/barehca.hpp>
#include <nlohmann/json.hpp>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

std::vector<std::string> model_devices() {
  std::vector<std::string> names = list_models();
  for (std::string& name : names) name.insert(0, "model:");
  return names;
}

Json to_json(const Listing& card) {
  return {
      {"device", card.name},
      {"chip", card.chip},
      {"vendor_id", card.vendor_id},
      {"device_id", card.device_id},
      {"kernel_driver", text_or_null(card.kernel_driver)},
      {"numa_node", card.numa_node ? Json(*card.numa_node) : Json{}},
      {"obstacle", text_or_null(card.obstacle)},
  };
}

std::string to_text(const Listing& card) {
  return fmt::format("{}  {:04x}:{:04x}  {}, {}{}\n  {}\n", card.name, card.vendor_id, card.device_id,
                     card.chip,
                     card.kernel_driver.empty() ? "no driver" : "bound to " + printable(card.kernel_driver),
                     card.numa_node ? fmt::format(", NUMA node {}", *card.numa_node) : "",
                     card.obstacle.empty() ? "ready" : printable(card.obstacle));
}

void run_list(bool json) {
  const std::vector<Listing> cards = list_devices();
  if (json) {
    Json devices = Json::array();
    for (const Listing& card : cards) devices.push_back(to_json(card));
    print_json({{"devices", devices}, {"models", model_devices()}});
    return;
  }

  std::string text = cards.empty() ? "This machine has no InfiniBand adapter.\n" : "";
  for (const Listing& card : cards) text += to_text(card);
  text += "\nSoftware models, which need no hardware:\n";
  for (const std::string& name : model_devices()) text += "  " + name + '\n';
  print(text);
}

}  // namespace

void declare_list(Command& program) {
  Command& list = program.add_command("list", "List this machine's adapters and the card models");
  bool& json = list.keep<bool>();
  list.json_flag(json);
  list.examples = {"barehca list"};
  list.run = [&json] { run_list(json); };
}

}  // namespace barehca::cli
