#pragma once

#include <barehca/event.hpp>
#include <string>

#include "lib/base/clock.hpp"

namespace barehca::detail {
struct DeviceObject;
}

namespace barehca::verbs {

/// Something that lives in a device and is run by its ProgressLoop. DeviceObject::service() makes it.
///
/// Its constructor, these calls and the agent's callbacks all run under the loop's lock, so it needs none of
/// its own. None of them may wait, or hold a handle that keeps the device alive: see DeviceObject::borrow().
/// Services are destroyed youngest first, after the last step, so no callback outlives one.
class Service : Immovable {
 public:
  virtual ~Service() = default;

  /// At every step, after the agent. Does what is due, and returns when more will be.
  virtual Instant progress(Instant now) = 0;

  /// An event of a port or a queue, before the next progress(). The program gets it too.
  virtual void on_event(const Event&) {}

  /// Once. No packet comes or goes from now on and no request is answered, but progress() is still called.
  virtual void on_card_failed(const std::string& /*reason*/) {}

  /// While this is true, closing the device waits, though only for a moment.
  [[nodiscard]] virtual bool has_last_words() const { return false; }
};

/// Makes the services that must run before the program asks for them.
void start_resident_services(detail::DeviceObject& device);

}  // namespace barehca::verbs
