#include "apps/barehca/info.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/devices.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/guid_text.hpp"

namespace barehca::cli {
namespace {

/// Opening resets the card, so its link has to train and be configured again.
constexpr Seconds link_time{3};

constexpr std::pair<Capability, const char*> capability_names[] = {
    {Capability::rc, "rc"},
    {Capability::uc, "uc"},
    {Capability::ud, "ud"},
    {Capability::rdma_read, "rdma_read"},
    {Capability::atomics, "atomics"},
    {Capability::srq, "srq"},
    {Capability::multicast, "multicast"},
    {Capability::path_migration, "path_migration"},
    {Capability::cq_resize, "cq_resize"},
};

struct InfoOptions {
  DeviceChoice device;
  bool json = false;
};

CardReport inspect(const DeviceChoice& choice) {
  const Device device = open_device(choice);
  std::vector<Port> ports;
  for (u8 number = 1; number <= device.info().ports; ++number) ports.push_back(device.port(number));
  try {
    wait_for_any(ports, link_time);
  } catch (const Error& error) {
    if (error.code() != std::errc::timed_out) throw;
    tell(error.what());
  }
  return report_on(device);
}

std::string to_text(const Gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.data(), text.data(), text.size());
}

std::vector<std::string> names_of(Capability capabilities) {
  std::vector<std::string> names;
  for (const auto& [capability, name] : capability_names) {
    if (has(capabilities, capability)) names.emplace_back(name);
  }
  return names;
}

Json to_json(const TransportLimits& limits) {
  return {
      {"send_depth", limits.sizes.send_depth},
      {"receive_depth", limits.sizes.receive_depth},
      {"gather", limits.sizes.gather},
      {"scatter", limits.sizes.scatter},
      {"inline_bytes", limits.sizes.inline_bytes},
      {"write_gather", limits.write_gather},
      {"read_scatter", limits.read_scatter},
      {"message_bytes", limits.message_bytes},
  };
}

Json to_json(const Limits& limits) {
  return {
      {"queue_pairs", limits.queue_pairs},
      {"completion_queues", limits.completion_queues},
      {"cq_depth", limits.cq_depth},
      {"shared_receive_queues", limits.shared_receive_queues},
      {"srq_depth", limits.srq_depth},
      {"srq_scatter", limits.srq_scatter},
      {"protection_domains", limits.protection_domains},
      {"regions", limits.regions},
      {"multicast_groups", limits.multicast_groups},
      {"multicast_members", limits.multicast_members},
      {"initiator_depth", limits.initiator_depth},
      {"responder_depth", limits.responder_depth},
      {"mtu", limits.mtu},
      {"pkeys", limits.pkeys},
      {"gids", limits.gids},
      {"rc", to_json(limits.rc)},
      {"uc", to_json(limits.uc)},
      {"ud", to_json(limits.ud)},
  };
}

Json to_json(const PortReport& port) {
  return {
      {"port", port.number},
      {"state", normalized(describe(port.info.state))},
      {"guid", format_guid(port.info.guid)},
      {"gid", to_text(port.gid)},
      {"lid", value_of(port.info.lid)},
      {"sm_lid", value_of(port.info.sm_lid)},
      {"mtu", port.info.mtu},
      {"lanes", port.info.lanes},
      {"rate_mbps", port.info.rate_mbps},
  };
}

std::string row(std::string_view label, std::string_view value) {
  return fmt::format("  {:<23}{}\n", label, printable(value));
}

std::string to_text(const PortReport& port) {
  const PortInfo& info = port.info;
  std::string text = fmt::format("\nPort {}: {}\n", port.number, describe(info.state));
  if (info.state != PortState::down) {
    constexpr double mbps_per_gbps = 1000;
    text += row("link",
                fmt::format("{}x, {:g} Gb/s, MTU {}", info.lanes, info.rate_mbps / mbps_per_gbps, info.mtu));
    text += row("LID", fmt::format("{} (subnet manager at {})", value_of(info.lid), value_of(info.sm_lid)));
  }
  return text + row("GID", to_text(port.gid));
}

/// The limits go by their names in the API.
std::string to_text(const Limits& limits) {
  const Json all = to_json(limits);
  std::string text = "\nLimits\n";
  for (const auto& [name, value] : all.items()) {
    if (value.is_number()) text += row(name, value.dump());
  }
  const auto columns = [](const auto& rc, const auto& uc, const auto& ud) {
    return fmt::format("{:<12}{:<12}{}", rc, uc, ud);
  };
  text += '\n' + row("", columns("RC", "UC", "UD"));
  for (const auto& [name, rc] : all["rc"].items()) {
    text += row(name, columns(rc.dump(), all["uc"][name].dump(), all["ud"][name].dump()));
  }
  return text;
}

std::string to_text(const CardReport& report) {
  const DeviceInfo& info = report.info;
  std::string text = fmt::format("{}: {}{}\n", printable(info.name), info.chip,
                                 info.model ? " (a software model, not a card)" : "");
  text +=
      row("PCI id", fmt::format("{:04x}:{:04x}, driven by {}", info.vendor_id, info.device_id, info.family));
  text += row("firmware", info.firmware);
  text += row("board", info.board_id);
  text += row("node GUID", format_guid(info.node_guid));
  if (info.numa_node) text += row("NUMA node", std::to_string(*info.numa_node));
  text += row("memory", report.usage.memory_source);
  text += row("pinned",
              fmt::format("{}, of which {} holds the card's tables", format_bytes(report.usage.pinned_bytes),
                          format_bytes(report.usage.context_bytes)));
  text += row("management", fmt::format("{} packets dropped", report.usage.management_packets_dropped));
  text += row("capabilities", fmt::format("{}", fmt::join(names_of(info.capabilities), " ")));
  for (const PortReport& port : report.ports) text += to_text(port);
  if (!info.unsupported_port.empty()) text += fmt::format("\nNot in use: {}\n", info.unsupported_port);
  return text + to_text(info.limits);
}

void run_info(const InfoOptions& options) {
  const CardReport report = inspect(options.device);
  if (options.json) {
    print_json(to_json(report));
  } else {
    print(to_text(report));
  }
}

}  // namespace

CardReport report_on(const Device& device) {
  CardReport report{device.info(), device.usage()};
  for (u8 number = 1; number <= report.info.ports; ++number) {
    const Port port = device.port(number);
    report.ports.push_back({number, port.info(), port.gid()});
  }
  return report;
}

Json to_json(const CardReport& report) {
  const DeviceInfo& info = report.info;
  Json ports = Json::array();
  for (const PortReport& port : report.ports) ports.push_back(to_json(port));
  return {
      {"device", info.name},
      {"model", info.model},
      {"family", info.family},
      {"chip", info.chip},
      {"vendor_id", info.vendor_id},
      {"device_id", info.device_id},
      {"firmware", info.firmware},
      {"board_id", info.board_id},
      {"node_guid", format_guid(info.node_guid)},
      {"numa_node", info.numa_node ? Json(*info.numa_node) : Json{}},
      {"memory", report.usage.memory_source},
      {"pinned_bytes", report.usage.pinned_bytes},
      {"context_bytes", report.usage.context_bytes},
      {"management_packets_dropped", report.usage.management_packets_dropped},
      {"capabilities", names_of(info.capabilities)},
      {"ports", ports},
      {"unsupported_port", text_or_null(info.unsupported_port)},
      {"limits", to_json(info.limits)},
  };
}

void declare_info(Command& program) {
  Command& info = program.add_command("info", "Bring a card up, and show its ports, memory and limits");
  auto& options = info.keep<InfoOptions>();
  add_device_options(info, options.device);
  info.json_flag(options.json);
  info.stray_word_advice = "put -d before the name of a device";
  info.examples = {"barehca info -d 03:00.0", "barehca info -d model:sinai --json"};
  info.run = [&options] { run_info(options); };
}

}  // namespace barehca::cli
