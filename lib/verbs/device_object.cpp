#include "lib/verbs/device_object.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"

namespace barehca::detail {
namespace {

using namespace std::chrono_literals;

constexpr Timeout time_for_last_words = 500ms;

DeviceInfo describe_device(provider::Adapter& adapter, const pci::Function& function) {
  const auto node = agent::query_node(adapter);
  DeviceInfo info = adapter.describe();
  info.name = function.name();
  info.model = function.is_model();
  info.numa_node = function.numa_node();
  info.node_guid = node.get(wire::mad::node_info.node_guid);
  info.system_image_guid = node.get(wire::mad::node_info.system_image_guid);
  return info;
}

/// A companion only answers management packets.
DeviceOptions companion_options(const DeviceOptions& options) {
  constexpr u32 few = 16;
  return {
      .profile = {.queue_pairs = few, .completion_queues = few, .regions = few, .multicast_groups = few},
      .pages = Pages::ordinary,
      .progress = options.progress,
      .subnet_manager = options.subnet_manager,
  };
}

/// A share of the time waited so far, so that polling neither adds much delay nor keeps a core busy.
Duration polling_pause(Duration waited, bool virtual_time) {
  constexpr int share = 8;
  constexpr Duration shortest_sleep = 50us;
  constexpr Duration shortest_virtual = 1us;
  const Duration pause = std::min<Duration>(waited / share, 2ms);
  if (virtual_time) return std::max(pause, shortest_virtual);
  return pause < shortest_sleep ? Duration::zero() : pause;
}

}  // namespace

DeviceObject::DeviceObject(provider::Slot claimed, const DeviceOptions& wanted, bool as_companion)
    : options{wanted},
      is_companion{as_companion},
      model{std::move(claimed.model)},
      on_empty_poll{std::move(claimed.on_empty_poll)},
      function{std::move(claimed.function)},
      dma{std::move(claimed.dma)},
      log{function->name(), options.log},
      adapter{claimed.family->open(*function, *dma, *claimed.type, options)},
      info{describe_device(*adapter, *function)},
      loop{*adapter, *dma, function->clock(), options, log} {
  if (claimed.companion) {
    companion =
        std::make_unique<DeviceObject>(std::move(*claimed.companion), companion_options(options), true);
  }
  try {
    verbs::start_resident_services(*this);
  } catch (...) {
    loop.stop();
    throw;
  }
}

/// The services go first, since they use the members below the loop.
DeviceObject::~DeviceObject() {
  if (loop.has_last_words()) wait_until([this] { return !loop.has_last_words(); }, time_for_last_words);
  loop.stop();
}

void DeviceObject::progress() {
  if (loop.has_thread()) return;
  loop.step();
  if (companion) companion->progress();
}

bool DeviceObject::wait(const std::function<bool()>& ready, Timeout timeout, const verbs::Signal* signal) {
  Clock& clock = function->clock();
  const Instant start = loop.now();
  for (;;) {
    // Read first, so that `ready` has its last chance after the time has run out.
    const Duration waited = loop.now() - start;
    if (clock.is_virtual()) {
      loop.step_all_on_clock();
    } else {
      progress();
    }
    if (ready()) return true;
    if (waited >= timeout) return false;
    if (signal != nullptr && loop.has_thread()) {
      signal->sleep(timeout - waited);
    } else {
      clock.idle(std::min(polling_pause(waited, clock.is_virtual()), timeout - waited));
    }
  }
}

}  // namespace barehca::detail
