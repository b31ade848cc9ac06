#include "lib/capi/convert.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;
using namespace barehca::capi;

namespace {

DeviceOptions options_from(const bhca_device_options& options) {
  if (options.reserved != 0)
    fail(std::errc::invalid_argument, "options->reserved is {}, but must be 0", options.reserved);
  DeviceOptions result{
      .profile =
          {
              .queue_pairs = options.queue_pairs,
              .completion_queues = options.completion_queues,
              .shared_receive_queues = options.shared_receive_queues,
              .regions = options.regions,
              .translation_entries = options.translation_entries,
              .multicast_groups = options.multicast_groups,
              .responder_depth = options.responder_depth,
          },
      .pages = narrow<Pages>(options.pages, "pages"),
      .progress = narrow<Progress>(options.progress, "progress"),
      .subnet_manager = options.subnet_manager != 0,
      .description = options.description != nullptr ? options.description : "",
      .vector_code = options.vector_code != 0,
      .command_timeout = Timeout{options.command_timeout},
      .trace_commands = options.trace_commands != 0,
  };
  if (options.log != nullptr) {
    result.log = [log = options.log, context = options.log_context](LogLevel level, std::string_view line) {
      log(context, value_of(level), std::string{line}.c_str());
    };
  }
  return result;
}

bhca_transport_limits limits_in_c(const TransportLimits& limits) {
  return {
      .sizes = to_c(limits.sizes),
      .write_gather = limits.write_gather,
      .read_scatter = limits.read_scatter,
      .message_bytes = limits.message_bytes,
  };
}

bhca_device_info info_in_c(const DeviceInfo& info) {
  const Limits& limits = info.limits;
  return {
      .model = info.model,
      .name = info.name.c_str(),
      .family = info.family.c_str(),
      .chip = info.chip.c_str(),
      .firmware = info.firmware.c_str(),
      .board_id = info.board_id.c_str(),
      .node_guid = value_of(info.node_guid),
      .system_image_guid = value_of(info.system_image_guid),
      .vendor_id = info.vendor_id,
      .device_id = info.device_id,
      .hardware_version = info.hardware_version,
      .ports = info.ports,
      .numa_node = info.numa_node.value_or(-1),
      .ack_delay = info.ack_delay,
      .capabilities = value_of(info.capabilities),
      .mtu = limits.mtu,
      .rc = limits_in_c(limits.rc),
      .uc = limits_in_c(limits.uc),
      .ud = limits_in_c(limits.ud),
      .initiator_depth = limits.initiator_depth,
      .responder_depth = limits.responder_depth,
      .queue_pairs = limits.queue_pairs,
      .completion_queues = limits.completion_queues,
      .cq_depth = limits.cq_depth,
      .shared_receive_queues = limits.shared_receive_queues,
      .srq_depth = limits.srq_depth,
      .srq_scatter = limits.srq_scatter,
      .protection_domains = limits.protection_domains,
      .regions = limits.regions,
      .multicast_groups = limits.multicast_groups,
      .multicast_members = limits.multicast_members,
      .pkeys = limits.pkeys,
      .gids = limits.gids,
  };
}

}  // namespace

int bhca_list_devices(void (*visit)(void*, const bhca_listing*), void* context) {
  return guarded([&] {
    required(visit, "visit");
    for (const Listing& card : list_devices()) {
      const bhca_listing listing{
          .size = sizeof listing,
          .numa_node = card.numa_node.value_or(-1),
          .vendor_id = card.vendor_id,
          .device_id = card.device_id,
          .name = card.name.c_str(),
          .chip = card.chip.c_str(),
          .kernel_driver = card.kernel_driver.c_str(),
          .obstacle = card.obstacle.c_str(),
      };
      visit(context, &listing);
    }
  });
}

int bhca_list_models(void (*visit)(void*, const char*), void* context) {
  return guarded([&] {
    required(visit, "visit");
    for (const std::string& name : list_models()) visit(context, name.c_str());
  });
}

int bhca_open(const char* name, const bhca_device_options* options, bhca_device** device,
              bhca_device_info* info) {
  return guarded([&] {
    auto& result = required(device, "device");
    const auto output = Output<bhca_device_info>::optional(info, "info");
    const DeviceOptions wanted = options_from(read_or(options, "options", BHCA_DEVICE_OPTIONS_INIT));
    result = new bhca_device{Device::open(name != nullptr ? name : "", wanted)};
    output.fill(info_in_c(result->handle.info()));
  });
}

int bhca_close(bhca_device* device) { return destroy_unused(device, "device", "protection domains and CQs"); }

int bhca_query_device(const bhca_device* device, bhca_device_info* info) {
  return guarded([&] { Output{info, "info"}.fill(info_in_c(required(device, "device").handle.info())); });
}

int bhca_query_usage(const bhca_device* device, bhca_device_usage* usage) {
  return guarded([&] {
    const DeviceUsage found = required(device, "device").handle.usage();
    bhca_device_usage result{
        .pinned_bytes = found.pinned_bytes,
        .context_bytes = found.context_bytes,
        .translation_entries = found.translation_entries,
        .commands = found.commands,
        .management_commands = found.management_commands,
        .management_packets_dropped = found.management_packets_dropped,
    };
    found.memory_source.copy(result.memory_source, sizeof result.memory_source - 1);
    Output{usage, "usage"}.fill(result);
  });
}

int bhca_progress(bhca_device* device) {
  return guarded([&] { required(device, "device").handle.progress(); });
}

int bhca_next_event(bhca_device* device, int64_t timeout, bhca_event* event) {
  return guarded([&] {
    const Output output{event, "event"};
    const std::optional<Event> next = required(device, "device").handle.next_event(Timeout{timeout});
    if (!next) fail(std::errc::timed_out, "no event came within {} ns", timeout);
    output.fill({.kind = value_of(next->kind), .number = next->number});
  });
}

const char* bhca_describe_event(uint32_t kind) { return describe_as<EventKind>(kind); }

int bhca_event_descriptor(const bhca_device* device, int* descriptor) {
  return guarded(
      [&] { required(descriptor, "descriptor") = required(device, "device").handle.event_descriptor(); });
}
