#include <algorithm>

#include "lib/model/transport/management/agent.hpp"

namespace barehca::model::transport {
namespace {

struct Counter {
  u32 select_bit;
  Field<CounterBlock, u64> field;
  u64 PortCounters::*value;
};

// The attribute's other counters are for faults that a modelled link cannot have.
constexpr std::array<Counter, 8> counters{{
    {2, counter_block.link_downs, &PortCounters::link_downs},
    {3, counter_block.receive_errors, &PortCounters::receive_errors},
    {6, counter_block.transmit_discards, &PortCounters::transmit_discards},
    {11, counter_block.vl15_dropped, &PortCounters::vl15_dropped},
    {12, counter_block.transmit_words, &PortCounters::transmit_words},
    {13, counter_block.receive_words, &PortCounters::receive_words},
    {14, counter_block.transmit_packets, &PortCounters::transmit_packets},
    {15, counter_block.receive_packets, &PortCounters::receive_packets},
}};

MadStatus port_counters(const Query& query) {
  const u32 number = counter_block.port.read(query.data);
  const u32 selected = counter_block.selected.read(query.data);
  if (!query.port.adapter().has_port(number)) return MadStatus::invalid_value;
  PortCounters& values = query.port.adapter().port(number).counters;

  Image<CounterBlock> answer;
  answer.set(counter_block.port, number).set(counter_block.selected, selected);
  for (const auto& [select_bit, field, value] : counters) {
    if (query.set && (selected >> select_bit & 1) != 0) values.*value = 0;
    answer.set(field, std::min(values.*value, field.max()));
  }
  answer.copy_to(query.data);
  return MadStatus::success;
}

MadStatus class_information(const Query& query) {
  Image<ClassPortInfo>{}
      .set(class_port_info.base_version, mad_version)
      .set(class_port_info.class_version, mad_version)
      .set(class_port_info.response_time, response_time_code)
      .copy_to(query.data);
  return MadStatus::success;
}

}  // namespace

MadStatus answer_performance(PerformanceAttribute attribute, const Query& query) {
  if (attribute == PerformanceAttribute::port_counters) return port_counters(query);
  if (attribute == PerformanceAttribute::class_port_info && !query.set) return class_information(query);
  return MadStatus::unsupported_attribute;
}

}  // namespace barehca::model::transport
