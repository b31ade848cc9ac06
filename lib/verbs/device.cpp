#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"

namespace barehca {

using detail::Internals;
using detail::make_object;
using detail::object_of;

namespace {

void check_options(const DeviceOptions& options) {
  verbs::check_at_most("the length of description", options.description.size(),
                       agent::Agent::max_description);
  verbs::check_at_most("pages", value_of(options.pages), value_of(Pages::ordinary));
  verbs::check_at_most("progress", value_of(options.progress), value_of(Progress::manual));
  if (options.command_timeout <= Timeout::zero()) {
    fail(std::errc::invalid_argument, "command_timeout is {} ns, but must be more than 0",
         options.command_timeout.count());
  }
}

}  // namespace

std::vector<Listing> list_devices() { return provider::list_cards(); }

std::vector<std::string> list_models() { return provider::list_model_profiles(); }

const char* version() noexcept { return BAREHCA_VERSION; }

Device Device::open(std::string_view name, const DeviceOptions& options) try {
  check_options(options);
  // A longer wait is for ever in any case, and could overflow a deadline.
  DeviceOptions bounded = options;
  bounded.command_timeout = std::min<Timeout>(options.command_timeout, std::chrono::years{1});
  return Internals::handle(make_object<detail::DeviceObject>(provider::claim(name, bounded), bounded));
} catch (const std::bad_alloc&) {
  fail_out_of_memory("opening the device");
}

const DeviceInfo& Device::info() const noexcept { return object_->info; }

DeviceUsage Device::usage() const {
  auto& device = object_of(*this);
  DeviceUsage usage = device.adapter->usage();
  usage.memory_source = device.dma->source();
  usage.pinned_bytes = device.dma->pinned_bytes();
  usage.management_packets_dropped = device.loop.agent().dropped();
  return usage;
}

Port Device::port(std::uint8_t number) const {
  verbs::check_port(object_of(*this).info, "port", number);
  return Internals::handle(object_, number);
}

ProtectionDomain Device::create_pd() {
  return Internals::handle(make_object<detail::PdObject>(Internals::share(*this)));
}

CompletionQueue Device::create_cq(const CqOptions& options) {
  verbs::check_range("the CQ's depth", options.depth, 1, object_of(*this).info.limits.cq_depth);
  return Internals::handle(make_object<detail::CqObject>(object_, options.depth));
}

std::optional<Event> Device::next_event(Timeout timeout) {
  auto& device = object_of(*this);
  verbs::EventQueue& events = device.loop.events();
  std::optional<Event> event;
  device.wait_until([&] { return (event = events.pop()).has_value(); }, timeout, &events.waiting());
  return event;
}

int Device::event_descriptor() const noexcept { return object_->loop.events().waiting().descriptor(); }

void Device::progress() { object_of(*this).progress(); }

std::shared_ptr<Model> Device::model() const noexcept { return object_->model; }

}  // namespace barehca
