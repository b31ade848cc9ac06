#include "lib/model/embedded/switches.hpp"

#include <map>

#include "lib/base/fail.hpp"

namespace barehca::model::embedded {
namespace {

struct NamedSwitch {
  std::weak_ptr<fabric::Hub> hub;
  std::string capture;
};

std::shared_ptr<fabric::Hub> find_switch(const Options& options) {
  static std::mutex mutex;
  static std::map<std::string, NamedSwitch> switches;

  const std::scoped_lock lock{mutex};
  std::erase_if(switches, [](const auto& entry) { return entry.second.hub.expired(); });
  NamedSwitch& named = switches[options.switch_name];
  auto hub = named.hub.lock();
  if (!hub) {
    hub = std::make_shared<fabric::Hub>(fabric::HubOptions{.capture = options.capture});
    named = {hub, options.capture};
  } else if (!options.capture.empty() && options.capture != named.capture) {
    fail(std::errc::invalid_argument, "switch \"{}\" is running already; give capture= to its first device",
         printable(options.switch_name));
  }
  return hub;
}

}  // namespace

std::unique_ptr<SwitchSeat> take_switch_seat(const Options& options) {
  if (!options.on_switch()) return nullptr;
  auto hub = options.fabric.empty() ? find_switch(options) : nullptr;
  Descriptor socket = hub ? hub->connect() : fabric::connect_to(options.fabric);
  return std::make_unique<SwitchSeat>(std::move(hub), std::move(socket));
}

}  // namespace barehca::model::embedded
