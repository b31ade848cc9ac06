#include "lib/compat/umad/card.hpp"

#include <thread>

#include "lib/compat/ibverbs/shared.hpp"
#include "lib/compat/umad/umad.hpp"

namespace barehca::umad {
namespace {

using namespace std::chrono_literals;

/// It must find the subnet as it is, and cannot wait for an active port, which is its own job to make.
bool is_opensm() { return std::string_view{program_invocation_short_name} == "opensm"; }

void with_device(const std::function<void(Device&)>& action) {
  ibverbs::with_device(action, {.subnet_manager = !is_opensm()});
}

std::optional<std::uint8_t> first_port_in(const Device& device, PortState least) {
  for (std::uint8_t port = 1; port <= device.info().ports; ++port) {
    if (device.port(port).info().state >= least) return port;
  }
  return std::nullopt;
}

void wait_for_a_link(const Device& device) {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (!first_port_in(device, PortState::init) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace

std::string card_name() {
  std::string name;
  error_of([&] { with_device([&](const Device& device) { name = ibverbs::device_name(device.info()); }); });
  return name;
}

void with_card(const char* name, const std::function<void(Device&)>& action) {
  const std::string ours = card_name();
  require(!ours.empty() && (name == nullptr || name == ours), ENODEV);
  with_device([&](Device& device) {
    static pid_t waited_in = 0;  // a child of fork() opens a card of its own
    if (std::exchange(waited_in, getpid()) != getpid()) {
      is_opensm() ? wait_for_a_link(device) : ibverbs::wait_for_a_port(device);
    }
    action(device);
  });
}

std::uint8_t chosen_port(const Device& device, int number, int error) {
  require(number >= 0 && number <= device.info().ports, error);
  if (number != UMAD_ANY_PORT) return static_cast<std::uint8_t>(number);
  if (const auto active = first_port_in(device, PortState::active)) return *active;
  return first_port_in(device, PortState::init).value_or(1);
}

}  // namespace barehca::umad
