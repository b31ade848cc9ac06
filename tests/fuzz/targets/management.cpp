// Management packets from a neighbour: requests for the agent, the firmware and the built-in managers,
// and answers to the built-in subnet manager. An input is an Opening, and then Lines.
#include <numeric>

#include "lib/wire/mad_attributes.hpp"
#include "tests/fuzz/neighbour.hpp"

namespace barehca::fuzz {
namespace {

using namespace std::chrono_literals;
namespace mad = wire::mad;
using mad::header;

struct Opening {
  u8 card;
  u8 with_new_link;  ///< If odd, the server's subnet manager has to find out what it is cabled to.
};

void run_management(ConstBytes input) {
  Reader reader{input};
  const auto start = reader.take<Opening>();
  torture::Testbed& bed = testbed_for(start.card);
  Neighbour neighbour{bed, reader.take_all<Line>()};
  if (start.with_new_link % 2 != 0) {
    bed.replug();
    neighbour.listen(500ms);
  }
  neighbour.speak();
  require_unharmed(bed);
}

Input script_of(Opening start, const std::vector<Line>& lines) {
  Input input;
  append(input, start);
  for (const Line& line : lines) append(input, line);
  return input;
}

Line request(mad::Class kind, mad::Method method, mad::Attribute attribute) {
  return {
      .source_lid = 1, .pkey = mad::default_pkey, .mad = mad::make_request(kind, method, attribute).bytes};
}

/// A card's answers, as those of a switch that has such cards on its other ports.
std::vector<Line> as_a_switch(std::vector<Line> answers, u8 cabled_at) {
  constexpr u8 ports = 3;
  const auto last = [&](mad::Attribute attribute) {
    return *std::find_if(answers.rbegin(), answers.rend(), [&](const Line& line) {
      return header.attribute.read(line.mad.data()) == attribute;
    });
  };
  const auto empty = [&](mad::Attribute attribute) {
    Line line = answers.front();
    header.attribute.write(line.mad.data(), attribute);
    std::fill_n(&line.mad[mad::data_offset], mad::smp_data_size, 0);
    return line;
  };
  Line node = last(mad::Attribute::node_info);
  mad::node_info.type.write(&node.mad[mad::data_offset], mad::NodeType::fabric_switch);
  mad::node_info.ports.write(&node.mad[mad::data_offset], ports);
  mad::node_info.local_port.write(&node.mad[mad::data_offset], cabled_at);
  Line capacities = empty(mad::Attribute::switch_info);
  mad::switch_info.unicast_capacity.write(&capacities.mad[mad::data_offset], 1024);
  mad::switch_info.multicast_capacity.write(&capacities.mad[mad::data_offset], 32);
  mad::switch_info.top_lid.write(&capacities.mad[mad::data_offset], Lid{ports + 1});
  Line routes = empty(mad::Attribute::unicast_table);
  std::iota(&routes.mad[mad::data_offset], &routes.mad[mad::data_offset + ports + 1], 0);
  const std::array own{node, capacities, routes, empty(mad::Attribute::multicast_table),
                       last(mad::Attribute::port_info)};

  for (Line& line : answers) line.flags |= Line::from_beyond;
  answers.insert(answers.begin(), own.begin(), own.end());
  return answers;
}

void ask_administrator(torture::Testbed& bed) {
  Port port = bed.client.port(1);
  (void)port.find_path(port.gid(), 1s);
  port.join({0xff, 0x12, 0x40, 0x1b}).wait(1s);
  bed.run_drivers(1ms);  // in which it leaves
}

std::vector<Input> management_seeds() {
  std::vector<Input> inputs;
  for (u8 card = 0; card < profile_count(); ++card) {
    torture::Testbed& bed = testbed_for(card);
    const auto bring_up = [&] { bed.replug(), bed.wait_active(); };
    std::vector<Line> answers = overhear(bed.to_server, bring_up);
    std::erase_if(answers, [](const Line& line) { return (line.flags & Line::is_answer) == 0; });
    inputs.push_back(script_of({card, 1}, answers));
    inputs.push_back(script_of({card, 1}, as_a_switch(answers, 1)));
    inputs.push_back(script_of({card, 1}, as_a_switch(answers, 4)));  // a port that it lacks, so with no LID
    inputs.push_back(script_of({card, 1}, overhear(bed.to_client, bring_up)));
    inputs.push_back(script_of({card, 0}, overhear(bed.to_server, [&] { ask_administrator(bed); })));
  }
  using enum mad::Attribute;
  const auto add = [&](const Line& line) { inputs.push_back(script_of({u8(inputs.size()), 0}, {line})); };
  for (const mad::Method method : {mad::Method::get, mad::Method::set}) {
    for (const auto attribute : {node_description, guid_info, port_info, pkey_table, sl_to_vl_table, sm_info})
      add(request(mad::Class::lid_routed, method, attribute));
    add(request(mad::Class::performance, method, port_counters));
  }
  add(request(mad::Class::lid_routed, mad::Method::trap, {}));
  return inputs;
}

}  // namespace

const Target management_target{"management", run_management, management_seeds};

}  // namespace barehca::fuzz
