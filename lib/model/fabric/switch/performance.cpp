#include <algorithm>

#include "lib/model/fabric/switch/agent.hpp"

namespace barehca::model::fabric {
namespace {

using transport::class_port_info;
using transport::counter_block;
using transport::CounterBlock;
using transport::PerformanceAttribute;

struct Counter {
  u32 select_bit;
  Field<CounterBlock, u64> field;
  u64 Counts::*value;
};

constexpr std::array<Counter, 9> counters{{
    {2, counter_block.link_downs, &Counts::link_downs},
    {3, counter_block.receive_errors, &Counts::receive_errors},
    {5, relay_errors, &Counts::relay_errors},
    {6, counter_block.transmit_discards, &Counts::transmit_discards},
    {11, counter_block.vl15_dropped, &Counts::vl15_dropped},
    {12, counter_block.transmit_words, &Counts::transmit_words},
    {13, counter_block.receive_words, &Counts::receive_words},
    {14, counter_block.transmit_packets, &Counts::transmit_packets},
    {15, counter_block.receive_packets, &Counts::receive_packets},
}};

MadStatus port_counters(Ports& ports, const Query& query) {
  const u32 number = counter_block.port.read(query.data);
  const u32 selected = counter_block.selected.read(query.data);
  if (number > last_port) return MadStatus::invalid_value;
  const Counts totals = ports.totals(number);
  Counts& cleared = ports[number].cleared;

  Image<CounterBlock> answer;
  answer.set(counter_block.port, number).set(counter_block.selected, selected);
  for (const auto& [select_bit, field, value] : counters) {
    if (query.set && (selected >> select_bit & 1) != 0) cleared.*value = totals.*value;
    answer.set(field, std::min(totals.*value - cleared.*value, field.max()));
  }
  answer.copy_to(query.data);
  return MadStatus::success;
}

}  // namespace

MadStatus answer_performance(Ports& ports, PerformanceAttribute attribute, const Query& query) {
  if (attribute == PerformanceAttribute::port_counters) return port_counters(ports, query);
  if (attribute != PerformanceAttribute::class_port_info || query.set)
    return MadStatus::unsupported_attribute;
  Image<transport::ClassPortInfo>{}
      .set(class_port_info.base_version, transport::mad_version)
      .set(class_port_info.class_version, transport::mad_version)
      .set(class_port_info.response_time, transport::response_time_code)
      .copy_to(query.data);
  return MadStatus::success;
}

}  // namespace barehca::model::fabric
