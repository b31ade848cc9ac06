#include "lib/model/embedded/control.hpp"

#include <limits>

#include "lib/base/fail.hpp"

namespace barehca::model::embedded {
namespace {

constexpr u8 internal_error = 0;

}  // namespace

std::vector<std::string> Control::broken_rules() const {
  const Runner::Turn turn{rig_->runner()};
  return rig_->broken_rules();
}

void Control::advance(Timeout duration) {
  if (!rig_->runner().stepped()) {
    fail(std::errc::operation_not_supported, "this model runs by itself; open it with the option stepped");
  }
  rig_->virtual_clock().idle(duration);
}

void Control::fail_next_command(std::uint32_t opcode, std::uint8_t status) {
  if (opcode > std::numeric_limits<u16>::max()) {
    fail(std::errc::invalid_argument, "{:#x} is too large for a firmware opcode; check the value", opcode);
  }
  with_card([&](Card& card) { card.command_faults().plan({.opcode = opcode, .status = status}); });
}

void Control::fail_card() {
  with_card([](Card& card) { card.inject_catastrophic_error(internal_error); });
}

void Control::with_card(const std::function<void(Card&)>& action) {
  const Runner::Turn turn{rig_->runner()};
  action(rig_->socket(end_).card());
}

void Control::with_cable(u32 port, const std::function<void(Cable&)>& action) {
  const Runner::Turn turn{rig_->runner()};
  Cable* cable = rig_->cable(port);
  if (cable == nullptr)
    fail(std::errc::not_connected, "port {} has no cable; open the other end first", port);
  action(*cable);
}

void Control::allow_reset_from_bridge() {
  const Runner::Turn turn{rig_->runner()};
  rig_->socket(end_).resets_from_bridge = true;
}

void Control::set_plugged(u32 port, bool plugged) {
  with_card([&](Card& card) {
    if (port < 1 || port > card.port_count()) {
      fail(std::errc::invalid_argument, "the card has no port {}; its last is port {}", port,
           card.port_count());
    }
    rig_->set_plugged(port, plugged);
  });
}

}  // namespace barehca::model::embedded
