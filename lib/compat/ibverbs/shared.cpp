#include "lib/compat/ibverbs/shared.hpp"

#include "lib/compat/ibverbs/card.hpp"

namespace barehca::ibverbs {
namespace {

using namespace std::chrono_literals;

/// Programs take the LID as soon as the device is open, but a card that was just reset has none yet.
constexpr auto port_patience = 30s;
constexpr auto link_patience = 10s;

}  // namespace

void with_device(const std::function<void(Device&)>& action, Opening opening) {
  Card& card = Card::chosen(opening);
  const int error = card.control([&] { action(card.device()); });
  require(error == 0, error);
}

const char* device_name(const DeviceInfo& info) { return info.family == "mlx4" ? "mlx4_0" : "mthca0"; }

// Programs use port 1 unless told otherwise, so another port will do only if that one has no link.
void wait_for_a_port(Device& device) {
  constexpr auto turn = 50ms;
  std::string trouble;
  for (auto waited = 0ms; waited < port_patience; waited += turn) {
    try {
      return device.port(1).wait_active(turn);
    } catch (const Error& error) {
      trouble = error.what();
    }
    if (waited < link_patience || device.port(1).info().state != PortState::down) continue;
    for (std::uint8_t port = 2; port <= device.info().ports; ++port) {
      if (device.port(port).info().state == PortState::active) return;
    }
  }
  warn(trouble);
}

}  // namespace barehca::ibverbs
