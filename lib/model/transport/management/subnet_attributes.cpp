// Every subnet management attribute but PortInfo.
#include <algorithm>

#include "lib/model/transport/management/agent.hpp"

namespace barehca::model::transport {
namespace {

void reply(const Query& query, ConstBytes bytes) {
  std::fill_n(query.data, MadHeader::subnet_data_size, 0);
  std::copy_n(bytes.begin(), std::min<std::size_t>(bytes.size(), MadHeader::subnet_data_size), query.data);
}

MadStatus node_description(const Query& query) {
  if (query.set) return MadStatus::unsupported_attribute;
  const std::string& text = query.port.adapter().profile.description;
  reply(query, {reinterpret_cast<const u8*>(text.data()), text.size()});
  return MadStatus::success;
}

MadStatus node_information(const Query& query) {
  if (query.set) return MadStatus::unsupported_attribute;
  const Adapter& adapter = query.port.adapter();
  Image<NodeInfo>{}
      .set(node_info.base_version, mad_version)
      .set(node_info.class_version, mad_version)
      .set(node_info.node_type, channel_adapter)
      .set(node_info.ports, adapter.profile.ports)
      .set(node_info.system_image_guid, adapter.system_image_guid)
      .set(node_info.node_guid, adapter.node_guid)
      .set(node_info.port_guid, query.port.settings.guids.front())
      .set(node_info.partitions, static_cast<u32>(query.port.settings.pkeys.size()))
      .set(node_info.device_id, adapter.profile.device_id)
      .set(node_info.revision, adapter.profile.revision)
      .set(node_info.local_port, query.port.number())
      .set(node_info.vendor_id, adapter.profile.vendor_id)
      .copy_to(query.data);
  return MadStatus::success;
}

/// One block of a table whose first `fixed` entries cannot be set.
template <class Entry>
MadStatus table_block(const Query& query, std::vector<Entry>& table, u64 block, u64 fixed) {
  constexpr u64 per_block = MadHeader::subnet_data_size / sizeof(Entry);
  if (block * per_block >= table.size()) return MadStatus::invalid_value;
  for (u64 slot = 0; slot < per_block; ++slot) {
    const u64 index = block * per_block + slot;
    u8* const at = query.data + slot * sizeof(Entry);
    if (query.set && index >= fixed && index < table.size()) table[index] = load_be<Entry>(at);
    store_be<Entry>(at, index < table.size() ? table[index] : 0);
  }
  return MadStatus::success;
}

MadStatus lane_mapping(const Query& query) {
  auto& lanes = query.port.settings.lane_of_service_level;
  std::array<u8, 8> pairs{};
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    if (query.set) {
      lanes[2 * pair] = query.data[pair] >> 4;
      lanes[2 * pair + 1] = query.data[pair] & 0xf;
    }
    pairs[pair] = static_cast<u8>(lanes[2 * pair] << 4 | lanes[2 * pair + 1]);
  }
  reply(query, pairs);
  return MadStatus::success;
}

MadStatus lane_arbitration(const Query& query) {
  constexpr u32 low_block = 1, high_block = 3;  // blocks 2 and 4 hold entries beyond the 32nd
  const u32 block = query.modifier >> 16;
  if (block != low_block && block != high_block) return MadStatus::invalid_value;
  auto& table = block == low_block ? query.port.settings.low_priority : query.port.settings.high_priority;
  if (query.set) std::copy_n(query.data, table.size(), table.begin());
  reply(query, table);
  return MadStatus::success;
}

MadStatus led_information(const Query& query) {
  constexpr u8 led_on = 0x80;
  if (query.set) query.port.settings.led = (query.data[0] & led_on) != 0;
  reply(query, std::array{query.port.settings.led ? led_on : u8{0}});
  return MadStatus::success;
}

}  // namespace

MadStatus answer_subnet(SubnetAttribute attribute, const Query& query) {
  switch (attribute) {
    case SubnetAttribute::node_description:
      return node_description(query);
    case SubnetAttribute::node_info:
      return node_information(query);
    case SubnetAttribute::guid_info:
      return table_block(query, query.port.settings.guids, query.modifier, 1);
    case SubnetAttribute::port_info:
      return answer_port_info(query);
    case SubnetAttribute::pkey_table:  // the modifier's upper half is for switches
      return table_block(query, query.port.settings.pkeys, query.modifier & 0xffff, 0);
    case SubnetAttribute::lane_mapping:
      return lane_mapping(query);
    case SubnetAttribute::lane_arbitration:
      return lane_arbitration(query);
    case SubnetAttribute::led_info:
      return led_information(query);
    default:
      return MadStatus::unsupported_attribute;
  }
}

}  // namespace barehca::model::transport
