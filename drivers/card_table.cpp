#include "drivers/card_table.hpp"

#include <algorithm>
#include <array>

#include "drivers/mlx4/family.hpp"
#include "drivers/mthca/family.hpp"
#include "lib/base/fail.hpp"

namespace barehca::drivers {
namespace {

using provider::CardType;

constexpr u16 mellanox = 0x15b3;

constexpr const char* needs_mlx5 = "barehca has no driver for this family; use Linux's mlx5 driver";

/// Adapters that no family drives, so that their owners are told more than "unknown".
constexpr std::array other_cards{
    CardType{mellanox, 0x1011, "Connect-IB", needs_mlx5},
    CardType{mellanox, 0x1013, "ConnectX-4", needs_mlx5},
    CardType{mellanox, 0x1017, "ConnectX-5", needs_mlx5},
    CardType{mellanox, 0x101b, "ConnectX-6", needs_mlx5},
    CardType{mellanox, 0x1021, "ConnectX-7", needs_mlx5},
};

const CardType* find_in(std::span<const CardType> cards, pci::Id id) {
  const auto found = std::ranges::find_if(cards, [&](const CardType& card) {
    return pci::Id{card.vendor_id, card.device_id} == id;
  });
  return found == cards.end() ? nullptr : &*found;
}

}  // namespace

std::optional<KnownCard> look_up(pci::Id id) {
  for (const provider::Family* family : {&mthca::family(), &mlx4::family()}) {
    if (const CardType* type = find_in(family->cards, id)) return KnownCard{family, type};
  }
  if (const CardType* type = find_in(other_cards, id)) return KnownCard{nullptr, type};
  return std::nullopt;
}

KnownCard require_supported(std::string_view name, pci::Id id) {
  const auto known = look_up(id);
  if (!known) {
    fail(std::errc::no_such_device,
         "{} has the unknown device id {:04x}:{:04x}; `barehca list` shows the adapters that barehca knows",
         name, id.vendor, id.device);
  }
  if (known->type->obstacle != nullptr) {
    fail(std::errc::not_supported, "{} ({}): {}", name, known->type->chip, known->type->obstacle);
  }
  return *known;
}

}  // namespace barehca::drivers
