// barehca fabric, on subnets that the model cannot make: large ones, and ones that lie.
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>

#include "apps/barehca/fabric/report.hpp"

namespace barehca::cli::fabric {
namespace {

using mad::node_info;
using mad::NodeType;
using mad::port_info;

/// A place on the subnet. Node 1 is this card.
struct End {
  u64 node;
  u8 port;
};

class Discovery : public testing::Test {
 protected:
  static constexpr u64 first_switch = 100;

  void cable(End a, End b) {
    cables_[{a.node, a.port}] = b;
    cables_[{b.node, b.port}] = a;
  }

  Subnet walk() {
    return discover({.ask = [this](const std::vector<Query>& queries) { return answer_all(queries); },
                     .is_out_of_time = [this] { return queries_ > patience; }});
  }

  std::function<std::optional<End>(End)> beyond = [this](End end) -> std::optional<End> {
    const auto found = cables_.find({end.node, end.port});
    return found == cables_.end() ? std::nullopt : std::optional{found->second};
  };
  std::function<bool(End, mad::Mad&)> tamper = [](End, mad::Mad&) { return true; };  ///< False for silence.
  u8 switch_ports = 4;
  std::size_t patience = SIZE_MAX;

 private:
  Answers answer_all(const std::vector<Query>& queries) {
    Answers answers;
    for (const Query& query : queries) {
      ++queries_;
      End at{1, 1};
      for (const u8 port : query.route) at = beyond({at.node, port}).value();
      mad::Mad answer = answer_at(at, query);
      answers.push_back(tamper(at, answer) ? std::optional{answer} : std::nullopt);
    }
    return answers;
  }

  mad::Mad answer_at(End at, const Query& query) const {
    const bool is_switch = at.node >= first_switch;
    mad::Mad answer = mad::make_request(mad::Class::directed_route, mad::Method::get, query.attribute);
    if (query.attribute == mad::Attribute::node_info) {
      Image<mad::NodeInfo> node;
      node.set(node_info.node_guid, Guid{at.node}).set(node_info.local_port, at.port);
      node.set(node_info.type, is_switch ? NodeType::fabric_switch : NodeType::channel_adapter);
      answer.set_part(mad::data_offset, node.set(node_info.ports, is_switch ? switch_ports : 2));
    } else if (query.attribute == mad::Attribute::port_info) {
      const bool is_up = query.modifier == 0 || beyond({at.node, static_cast<u8>(query.modifier)});
      Image<mad::PortInfo> port;
      port.set(port_info.state, is_up ? PortState::active : PortState::down);
      port.set(port_info.physical_state, is_up ? 5 : 2).set(port_info.lid, static_cast<Lid>(at.node));
      answer.set_part(mad::data_offset, port.set(port_info.width_active, 2).set(port_info.speed_active, 4));
    }
    return answer;
  }

  std::map<std::pair<u64, u8>, End> cables_;
  std::size_t queries_ = 0;
};

TEST_F(Discovery, FindsEachNodeAndLinkOnceInASubnetWithLoops) {
  cable({1, 1}, {100, 1});
  cable({100, 2}, {101, 1});
  cable({100, 3}, {101, 2});
  cable({101, 3}, {102, 1});
  cable({102, 2}, {102, 3});
  cable({2, 1}, {100, 4});
  cable({2, 2}, {102, 4});
  const Subnet subnet = walk();
  EXPECT_EQ(subnet.nodes.size(), 5);
  EXPECT_EQ(subnet.links.size(), 7);
  EXPECT_EQ(subnet.gaps, std::vector<std::string>{});
  EXPECT_EQ(to_text(subnet.nodes.back().route), "0,1,2,3");
}

TEST_F(Discovery, PrintsNodesLinksAndPortStates) {
  cable({1, 2}, {100, 3});
  EXPECT_EQ(to_text(walk()), R"(2 nodes, 1 link

adapter 0000:0000:0000:0001  ""  (this card)
  port 1   down    polling
  port 2   active  LID 1      4x 40 Gb/s  to 0000:0000:0000:0064 port 3  ""

switch 0000:0000:0000:0064  ""  (route 0,2)
  port 0   active  LID 100
  port 3   active             4x 40 Gb/s  to 0000:0000:0000:0001 port 2  ""
  3 ports with no link
)");
}

TEST_F(Discovery, ReadsASwitchsExtendedSpeeds) {
  cable({1, 1}, {100, 1});
  tamper = [](End at, mad::Mad& answer) {
    if (answer.get(mad::header.attribute) != mad::Attribute::port_info) return true;
    answer.bytes[mad::data_offset + 62] = 0x20;
    if (at.node == first_switch) port_info.capability_mask.write(&answer.bytes[mad::data_offset], 0x4000);
    return true;
  };
  const Subnet subnet = walk();
  EXPECT_EQ(subnet.nodes.at(0).ports.at(0).rate_mbps, 40'000);
  EXPECT_EQ(subnet.nodes.at(1).ports.at(1).rate_mbps, 103'124);
}

TEST_F(Discovery, KeepsAPeersTextAsText) {
  std::string text = "\x1b[2J\"},\n$(id) {} %s \xff";
  text.resize(mad::smp_data_size, 'x');  // and no terminator
  cable({1, 1}, {2, 1});
  tamper = [&](End, mad::Mad& answer) {
    if (answer.get(mad::header.attribute) != mad::Attribute::node_description) return true;
    std::ranges::fill(answer.bytes, 'y');
    std::ranges::copy(text, &answer.bytes[mad::data_offset]);
    return true;
  };
  const Subnet subnet = walk();
  EXPECT_EQ(to_json(subnet)["nodes"][1]["description"], text);
  const std::string shown = to_text(subnet);
  EXPECT_NE(shown.find(R"("\x1b[2J"},\x0a$(id) {} %s \xffxxx)"), std::string::npos) << shown;
  EXPECT_EQ(shown.find_first_of("\x1b\xff"), std::string::npos);
}

TEST_F(Discovery, SaysWhereANodeIsSilentOrLies) {
  cable({1, 1}, {100, 1});
  for (const u8 port : {2, 3, 4}) cable({100, port}, {port, 1});
  tamper = [](End at, mad::Mad& answer) {
    if (at.node == 3) node_info.node_guid.write(&answer.bytes[mad::data_offset], Guid{1});
    if (at.node == 4) node_info.local_port.write(&answer.bytes[mad::data_offset], 200);
    return at.node != 2;
  };
  const Subnet subnet = walk();
  EXPECT_EQ(subnet.nodes.size(), 2);
  EXPECT_EQ(subnet.gaps,
            (std::vector<std::string>{"route 0,1,2: the port has a link, but nothing answers there",
                                      "route 0,1,3: the node has the GUID of another",
                                      "route 0,1,4: the node names a port that it does not have"}));
}

TEST_F(Discovery, EndsOnAChainWithoutEnd) {
  switch_ports = 2;
  beyond = [](End end) { return End{end.node == 1 ? first_switch * 1000 * end.port : end.node + 1, 1}; };
  const Subnet subnet = walk();
  EXPECT_EQ(subnet.nodes.back().route.size(), mad::max_hops);
  EXPECT_TRUE(subnet.gaps.at(0).ends_with("a route cannot be any longer"));
}

TEST_F(Discovery, EndsOnATreeWithoutEnd) {
  beyond = [](End end) { return End{(end.node + first_switch) * 8 + end.port, 1}; };
  const Subnet subnet = walk();
  EXPECT_EQ(subnet.nodes.size(), max_nodes);
  EXPECT_EQ(subnet.gaps.size(), max_gaps);
}

TEST_F(Discovery, EndsWhenTimeRunsOut) {
  beyond = [](End end) { return End{(end.node + first_switch) * 8 + end.port, 1}; };
  patience = 100;
  EXPECT_TRUE(walk().gaps.at(0).starts_with("time ran out"));
}

}  // namespace
}  // namespace barehca::cli::fabric
