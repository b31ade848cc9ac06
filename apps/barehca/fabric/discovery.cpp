#include "apps/barehca/fabric/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "lib/base/fail.hpp"

namespace barehca::cli::fabric {
namespace {

using mad::Attribute;
using mad::node_info;
using mad::port_info;

/// Speeds above 10 Gb/s a lane, which barehca's own cards do not have, but others on their subnet may.
constexpr Field<mad::PortInfo, u8> extended_speed{"extended_speed", 0x3c, 15, 12};
constexpr u32 capability_extended_speeds = 1U << 14;

u32 lane_mbps(const Image<mad::PortInfo>& port, u32 capabilities) {
  constexpr std::array<u32, 9> rates{0, 14062, 25781, 0, 53125, 0, 0, 0, 106250};
  const u8 code = (capabilities & capability_extended_speeds) != 0 ? port.get(extended_speed) : 0;
  if (code == 0) return mad::lane_mbps(port.get(port_info.speed_active));
  return code < rates.size() ? rates[code] : 0;
}

PortFacts facts_of(u8 number, const Image<mad::PortInfo>& port, u32 capabilities) {
  constexpr u8 two_lanes = 0x10;
  PortFacts facts{.number = number,
                  .state = std::clamp(port.get(port_info.state), PortState::down, PortState::active),
                  .physical_state = port.get(port_info.physical_state),
                  .lid = port.get(port_info.lid)};
  if (facts.state == PortState::down || number == 0) return facts;
  const u8 width = port.get(port_info.width_active);
  facts.lanes = width == two_lanes ? 2 : mad::lanes(width);
  facts.rate_mbps = facts.lanes * lane_mbps(port, capabilities);
  return facts;
}

std::string text_in(const mad::Mad& answer) {
  const auto start = answer.bytes.begin() + mad::data_offset;
  return {start, std::find(start, start + mad::smp_data_size, 0)};
}

class Walk {
 public:
  explicit Walk(const Scout& scout) : scout_{scout} {}

  Subnet run() && {
    const Answers own = scout_.ask({{.attribute = Attribute::node_info}});
    if (!own.front())
      fail(std::errc::io_error, "this card does not answer; if it has an M_Key, give --m-key");
    add_node(own.front()->part<mad::NodeInfo>(mad::data_offset), {});
    for (std::size_t index = 0; index < subnet_.nodes.size(); ++index) {
      if (scout_.is_out_of_time()) {
        subnet_.gaps.push_back(
            fmt::format("time ran out with {} nodes unread", subnet_.nodes.size() - index));
        break;
      }
      read_node(subnet_.nodes[index]);
      if (index == 0 || subnet_.nodes[index].type == mad::NodeType::fabric_switch) follow_links(index);
    }
    return std::move(subnet_);
  }

 private:
  void note_gap(const Route& route, std::string_view what) {
    if (subnet_.gaps.size() < max_gaps)
      subnet_.gaps.push_back(fmt::format("route {}: {}", to_text(route), what));
  }

  void add_node(const Image<mad::NodeInfo>& info, Route route) {
    index_of_[info.get(node_info.node_guid)] = subnet_.nodes.size();
    subnet_.nodes.push_back({.guid = info.get(node_info.node_guid),
                             .type = info.get(node_info.type),
                             .vendor_id = info.get(node_info.vendor_id),
                             .device_id = info.get(node_info.device_id),
                             .port_count = info.get(node_info.ports),
                             .route = std::move(route)});
  }

  /// A switch keeps its LID and its capabilities in port 0.
  void read_node(Node& node) {
    const bool is_switch = node.type == mad::NodeType::fabric_switch;
    std::vector<Query> queries{{node.route, Attribute::node_description}};
    for (u32 port = is_switch ? 0 : 1; port <= node.port_count; ++port) {
      queries.push_back({node.route, Attribute::port_info, port});
    }
    const Answers answers = scout_.ask(queries);
    if (std::ranges::any_of(answers, [](const auto& answer) { return !answer; })) {
      note_gap(node.route, "the node did not answer every request");
    }
    if (answers.front()) node.description = text_in(*answers.front());

    u32 capabilities = 0;
    for (std::size_t i = 1; i < answers.size(); ++i) {
      const auto& answer = answers[i];
      if (!answer) continue;
      const auto number = static_cast<u8>(queries[i].modifier);
      const auto port = answer->part<mad::PortInfo>(mad::data_offset);
      if (!is_switch || number == 0) capabilities = port.get(port_info.capability_mask);
      node.ports.push_back(facts_of(number, port, capabilities));
      if (is_switch && number != 0) node.ports.back().lid = {};
    }
  }

  void follow_links(std::size_t index) {
    const Node node = subnet_.nodes[index];  // a copy, since the list grows
    std::vector<Query> queries;
    for (const PortFacts& port : node.ports) {
      if (port.number == 0 || port.state == PortState::down || linked_.contains({node.guid, port.number}))
        continue;
      if (node.route.size() == mad::max_hops) return note_gap(node.route, "a route cannot be any longer");
      queries.push_back({node.route, Attribute::node_info});
      queries.back().route.push_back(port.number);
    }
    const Answers answers = scout_.ask(queries);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (const auto& answer = answers[i]) {
        add_link(node.guid, queries[i].route, answer->part<mad::NodeInfo>(mad::data_offset));
      } else {
        note_gap(queries[i].route, "the port has a link, but nothing answers there");
      }
    }
  }

  void add_link(Guid from, const Route& route, const Image<mad::NodeInfo>& info) {
    const LinkEnd near{from, route.back()};
    const LinkEnd far{info.get(node_info.node_guid), info.get(node_info.local_port)};
    if (linked_.contains(near)) return;  // a cable between two ports of one node
    const auto known = index_of_.find(far.node);
    const bool is_new = known == index_of_.end();
    const u8 ports = is_new ? info.get(node_info.ports) : subnet_.nodes[known->second].port_count;
    if (far.port == 0 || far.port > ports)
      return note_gap(route, "the node names a port that it does not have");
    if (linked_.contains(far)) return note_gap(route, "the node has the GUID of another");
    if (is_new && subnet_.nodes.size() == max_nodes)
      return note_gap(route, "there are too many nodes to list");
    if (is_new) add_node(info, route);
    linked_.insert({near, far});
    subnet_.links.push_back({near, far});
  }

  const Scout& scout_;
  Subnet subnet_;
  std::map<Guid, std::size_t> index_of_;
  std::set<LinkEnd> linked_;
};

}  // namespace

std::string to_text(const Route& route) {
  std::string text = "0";
  for (const u8 port : route) text += fmt::format(",{}", port);
  return text;
}

Subnet discover(const Scout& scout) { return Walk{scout}.run(); }

}  // namespace barehca::cli::fabric
