#include "lib/agent/local_queries.hpp"

#include "lib/base/fail.hpp"

namespace barehca::agent {
namespace {

using mad::Attribute;
using mad::header;

Mad ask_firmware(provider::Adapter& adapter, u8 port, const Mad& request) {
  const auto attribute = value_of(request.get(header.attribute));
  const auto answer = adapter.process_mad(port, request.bytes, nullptr);
  if (!answer) {
    fail(std::errc::io_error, "port {}: the firmware ignored a request for attribute {:#x}", port, attribute);
  }
  const Mad response{*answer};
  if (const u16 status = response.get(header.status); status != 0) {
    fail(std::errc::io_error, "port {}: the firmware refused a request for attribute {:#x} with status {:#x}",
         port, attribute, status);
  }
  return response;
}

Mad get(provider::Adapter& adapter, u8 port, Attribute attribute, u32 modifier) {
  const Mad request = mad::make_request(mad::Class::lid_routed, mad::Method::get, attribute, modifier);
  return ask_firmware(adapter, port, request);
}

Image<mad::PortCounters> access_counters(provider::Adapter& adapter, u8 port, mad::Method method) {
  constexpr u16 every_counter = 0xffff;
  Image<mad::PortCounters> selection;
  selection.set(mad::port_counters.port, port).set(mad::port_counters.select, every_counter);
  Mad request = mad::make_request(mad::Class::performance, method, Attribute::port_counters);
  request.set_part(mad::data_offset, selection);
  return ask_firmware(adapter, port, request).part<mad::PortCounters>(mad::data_offset);
}

}  // namespace

Image<mad::NodeInfo> query_node(provider::Adapter& adapter) {
  return get(adapter, 1, Attribute::node_info, 0).part<mad::NodeInfo>(mad::data_offset);
}

Image<mad::PortInfo> query_port(provider::Adapter& adapter, u8 port) {
  return get(adapter, port, Attribute::port_info, port).part<mad::PortInfo>(mad::data_offset);
}

Guid query_guid(provider::Adapter& adapter, u8 port, u32 index) {
  const Mad block = get(adapter, port, Attribute::guid_info, index / mad::guids_per_block);
  return mad::guid_in(block, index % mad::guids_per_block);
}

std::vector<u16> query_pkeys(provider::Adapter& adapter, u8 port, u32 count) {
  std::vector<u16> pkeys;
  for (u32 number = 0; pkeys.size() < count; ++number) {
    const Mad block = get(adapter, port, Attribute::pkey_table, number);
    for (u32 i = 0; i < mad::pkeys_per_block; ++i) pkeys.push_back(mad::pkey_in(block, i));
  }
  pkeys.resize(count);
  return pkeys;
}

PortCounters query_counters(provider::Adapter& adapter, u8 port) {
  constexpr u64 word_bytes = 4;
  const auto& field = mad::port_counters;
  const auto counters = access_counters(adapter, port, mad::Method::get);
  return {
      .sent_packets = counters.get(field.sent_packets),
      .sent_bytes = counters.get(field.sent_words) * word_bytes,
      .received_packets = counters.get(field.received_packets),
      .received_bytes = counters.get(field.received_words) * word_bytes,
      .send_discards = counters.get(field.send_discards),
      .receive_errors = counters.get(field.receive_errors),
      .symbol_errors = counters.get(field.symbol_errors),
      .link_recoveries = counters.get(field.link_recoveries),
      .link_downs = counters.get(field.link_downs),
      .management_drops = counters.get(field.vl15_dropped),
  };
}

void clear_counters(provider::Adapter& adapter, u8 port) { access_counters(adapter, port, mad::Method::set); }

Gid make_gid(u64 prefix, Guid guid) {
  Gid gid;
  store_be<u64>(gid.data(), prefix);
  store_be<u64>(gid.data() + sizeof prefix, value_of(guid));
  return gid;
}

}  // namespace barehca::agent
