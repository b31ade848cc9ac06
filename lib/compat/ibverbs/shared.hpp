// What the other drop-ins take from this one. A process can open a card only once, so they all share it.
#pragma once

#include <barehca/device.hpp>
#include <functional>

#pragma GCC visibility push(default)
namespace barehca::ibverbs {

/// Counts only for the call that opens the card.
struct Opening {
  bool subnet_manager = true;
};

/// Runs `action` under the card's lock. If need be it opens the card first, without waiting for a port; a
/// child of fork() gets one of its own. Failures are thrown as std::system_error.
///
/// The card is shut down at exit, after the destructors of the libraries that link with this one. They must
/// have let go of their handles by then.
void with_device(const std::function<void(Device&)>& action, Opening opening = {});

/// Linux's name for the card, which configuration files and programs know.
const char* device_name(const DeviceInfo& info);

/// Until port 1 is active, or another if that has no link. If it gives up, it warns.
void wait_for_a_port(Device& device);

}  // namespace barehca::ibverbs
#pragma GCC visibility pop
