#include "apps/barehca/fabric/report.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/guid_text.hpp"

namespace barehca::cli::fabric {
namespace {

const char* name_of(mad::NodeType type) {
  switch (type) {
    case mad::NodeType::channel_adapter:
      return "adapter";
    case mad::NodeType::fabric_switch:
      return "switch";
    case mad::NodeType::router:
      return "router";
  }
  return "unknown";
}

/// InfiniBand's codes.
const char* name_of_physical_state(u8 code) {
  constexpr std::array names{"unknown",  "sleep",   "polling",    "disabled",
                             "training", "link_up", "recovering", "test"};
  return code < names.size() ? names[code] : names[0];
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// For each end of a link, what is at its other end.
std::map<LinkEnd, std::string> name_neighbours(const Subnet& subnet) {
  std::map<Guid, std::string_view> descriptions;
  for (const Node& node : subnet.nodes) descriptions[node.guid] = node.description;
  const auto name = [&](const LinkEnd& end) {
    return fmt::format("{} port {}  \"{}\"", format_guid(end.node), end.port,
                       printable(descriptions[end.node]));
  };
  std::map<LinkEnd, std::string> neighbours;
  for (const Link& link : subnet.links) {
    neighbours[link.near] = name(link.far);
    neighbours[link.far] = name(link.near);
  }
  return neighbours;
}

std::string port_line(const PortFacts& port, const std::string& neighbour) {
  constexpr double mbps_per_gbps = 1000;
  std::string line = fmt::format("  port {:<3} {:<7}", port.number, normalized(describe(port.state)));
  if (port.state == PortState::down)
    return fmt::format("{} {}\n", line, name_of_physical_state(port.physical_state));
  line += fmt::format(" {:<10}", port.lid == Lid{} ? "" : fmt::format("LID {}", value_of(port.lid)));
  if (port.lanes != 0) line += fmt::format(" {}x {:.4g} Gb/s", port.lanes, port.rate_mbps / mbps_per_gbps);
  if (!neighbour.empty()) line += "  to " + neighbour;
  return line.erase(line.find_last_not_of(' ') + 1) + '\n';
}

Json to_json(const PortFacts& port) {
  return {
      {"port", port.number},
      {"state", normalized(describe(port.state))},
      {"physical_state", name_of_physical_state(port.physical_state)},
      {"lid", value_of(port.lid)},
      {"lanes", port.lanes},
      {"rate_mbps", port.rate_mbps},
  };
}

Json to_json(const Node& node) {
  Json ports = Json::array();
  for (const PortFacts& port : node.ports) ports.push_back(to_json(port));
  return {
      {"guid", format_guid(node.guid)},
      {"type", name_of(node.type)},
      {"description", node.description},
      {"vendor_id", node.vendor_id},
      {"device_id", node.device_id},
      {"route", fabric::to_text(node.route)},
      {"ports", ports},
  };
}

Json to_json(const LinkEnd& end) { return {{"node", format_guid(end.node)}, {"port", end.port}}; }

}  // namespace

std::string to_text(const Subnet& subnet) {
  auto neighbours = name_neighbours(subnet);
  std::string text =
      fmt::format("{}, {}\n", counted(subnet.nodes.size(), "node"), counted(subnet.links.size(), "link"));
  for (const Node& node : subnet.nodes) {
    text += fmt::format("\n{} {}  \"{}\"  ({})\n", name_of(node.type), format_guid(node.guid),
                        printable(node.description),
                        node.route.empty() ? "this card" : "route " + to_text(node.route));
    std::size_t idle = 0;
    for (const PortFacts& port : node.ports) {
      constexpr u8 polling = 2;
      if (node.type == mad::NodeType::fabric_switch && port.state == PortState::down &&
          port.physical_state == polling) {
        ++idle;
      } else {
        text += port_line(port, neighbours[{node.guid, port.number}]);
      }
    }
    if (idle != 0) text += fmt::format("  {} with no link\n", counted(idle, "port"));
  }
  return text;
}

Json to_json(const Subnet& subnet) {
  Json nodes = Json::array();
  for (const Node& node : subnet.nodes) nodes.push_back(to_json(node));
  Json links = Json::array();
  for (const Link& link : subnet.links)
    links.push_back({{"from", to_json(link.near)}, {"to", to_json(link.far)}});
  return {{"nodes", nodes}, {"links", links}, {"gaps", subnet.gaps}};
}

}  // namespace barehca::cli::fabric
