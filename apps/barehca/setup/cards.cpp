#include "apps/barehca/setup/cards.hpp"

#include <barehca/device.hpp>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::cli::setup {

void add_card_options(Command& command, std::string& name, const std::string& help) {
  const auto take = [&name](Text text) {
    if (!name.empty()) throw UsageError{"name only one card"};
    name = text;
  };
  command.positional("device", help, take).value_name = "CARD";
  command.option("-d,--device", "CARD", "The same, as the other commands take it", take);
}

std::vector<Card> find_cards(const pci::Host& host) {
  std::vector<Card> cards;
  for (const Listing& listing : list_devices()) {
    const auto function = host.find(pci::Address::parse(listing.name).value());
    if (!function) continue;  // it has just been removed
    // A listing's obstacle is the host's unless the card has one of its own.
    const auto of_host = pci::vfio::first_obstacle(host, *function);
    const bool supported = of_host && of_host->text() == listing.obstacle;
    cards.push_back({*function, listing.chip, supported ? "" : listing.obstacle});
  }
  return cards;
}

Card find_card(const pci::Host& host, std::string_view name) {
  const auto address = pci::Address::parse(trimmed(name));
  if (!address) {
    fail(std::errc::invalid_argument,
         "\"{}\" is not a PCI address; give one such as 03:00.0, from `barehca list`", printable(name));
  }
  for (Card& card : find_cards(host)) {
    if (card.function.address == *address) return std::move(card);
  }
  fail(std::errc::no_such_device, "there is no InfiniBand adapter at {}; `barehca list` shows this machine's",
       address->text());
}

}  // namespace barehca::cli::setup
