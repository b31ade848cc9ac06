#include "lib/model/fabric/switch/agent.hpp"

#include <algorithm>
#include <string_view>

namespace barehca::model::fabric {
namespace {

using transport::mad_version;
using transport::node_info;
using transport::notice;
using transport::port_info;

constexpr u32 block_size = MadHeader::subnet_data_size;
constexpr u32 vendor_id = 0x0002c9;
constexpr u32 partition_count = 8;

void reply(const Query& query, ConstBytes bytes) {
  std::fill(std::copy(bytes.begin(), bytes.end(), query.data), query.data + block_size, 0);
}

MadStatus node_description(const Query& query) {
  constexpr std::string_view text = "barehca model switch";
  if (query.set) return MadStatus::unsupported_attribute;
  reply(query, {reinterpret_cast<const u8*>(text.data()), text.size()});
  return MadStatus::success;
}

MadStatus node_information(const Query& query) {
  if (query.set) return MadStatus::unsupported_attribute;
  Image<transport::NodeInfo>{}
      .set(node_info.base_version, mad_version)
      .set(node_info.class_version, mad_version)
      .set(node_info.node_type, switch_node)
      .set(node_info.ports, last_port)
      .set(node_info.system_image_guid, SwitchAgent::guid)
      .set(node_info.node_guid, SwitchAgent::guid)
      .set(node_info.port_guid, SwitchAgent::guid)
      .set(node_info.partitions, partition_count)
      .set(node_info.local_port, query.arrival_port)
      .set(node_info.vendor_id, vendor_id)
      .copy_to(query.data);
  return MadStatus::success;
}

/// Its only entry cannot be set.
MadStatus guid_information(const Query& query) {
  if (query.modifier != 0) return MadStatus::invalid_value;
  reply(query, {});
  store_be<u64>(query.data, SwitchAgent::guid);
  return MadStatus::success;
}

}  // namespace

SwitchAgent::SwitchAgent(Ports& ports, Forwarding& forwarding) : ports_{ports}, forwarding_{forwarding} {
  for (auto& port : forwarding.unicast) port.store(Forwarding::no_port, std::memory_order_relaxed);
  settings_.set(switch_info.unicast_capacity, static_cast<u32>(forwarding.unicast.size()))
      .set(switch_info.multicast_capacity, Forwarding::multicast_lids);
}

std::optional<Mad> SwitchAgent::answer(u32 arrival_port, const Mad& request) {
  const Method method = mad_header.method.read(request.data());
  if (method == Method::trap || method >= Method::get_response) return std::nullopt;
  bool hide_key = false;
  if (!passes_m_key(request, hide_key)) return std::nullopt;
  if (method == Method::trap_repress) {
    if (mad_header.transaction.read(request.data()) == traps_raised_) trap_.reset();
    return std::nullopt;
  }

  Mad response = request;
  mad_header.status.write(response.data(), execute(arrival_port, response.data()));
  mad_header.method.write(response.data(), Method::get_response);
  if (hide_key && SwitchAttribute{mad_header.attribute.read(request.data())} == SwitchAttribute::port_info) {
    port_info.m_key.write(&response[MadHeader::data_offset], 0);
  }
  return response;
}

bool SwitchAgent::passes_m_key(const Mad& request, bool& hide_key) {
  constexpr u8 key_hidden_from_gets = 1;  // M_KeyProtectBits; above this, Gets need the key too
  const MadClass kind = mad_header.management_class.read(request.data());
  if (kind != MadClass::subnet && kind != MadClass::subnet_directed) return true;
  auto& own = ports_[management_port].settings;
  const u64 key = own.get(port_info.m_key);
  if (key == 0 || key == mad_header.m_key.read(request.data())) return true;

  const u8 protection = own.get(port_info.m_key_protection);
  hide_key = protection == key_hidden_from_gets;
  if (mad_header.method.read(request.data()) == Method::get && protection <= key_hidden_from_gets)
    return true;
  const auto& violations = port_info.m_key_violations;
  own.set(violations, std::min(own.get(violations) + 1, violations.max()));
  return false;
}

MadStatus SwitchAgent::execute(u32 arrival_port, u8* mad) {
  const MadClass kind = mad_header.management_class.read(mad);
  const Method method = mad_header.method.read(mad);
  if (mad_header.base_version.read(mad) != mad_version || mad_header.class_version.read(mad) != mad_version) {
    return MadStatus::bad_version;
  }
  if (method != Method::get && method != Method::set) return MadStatus::unsupported_method;
  const Query query{arrival_port, method == Method::set, mad_header.modifier.read(mad),
                    mad + MadHeader::data_offset};
  const u16 attribute = mad_header.attribute.read(mad);
  if (kind == MadClass::subnet || kind == MadClass::subnet_directed) {
    return answer_subnet(SwitchAttribute{attribute}, query);
  }
  if (kind != MadClass::performance) return MadStatus::unsupported_attribute;
  return answer_performance(ports_, transport::PerformanceAttribute{attribute}, query);
}

/// With one data lane, a switch has neither an SL-to-VL table nor an arbitration table.
MadStatus SwitchAgent::answer_subnet(SwitchAttribute attribute, const Query& query) {
  switch (attribute) {
    case SwitchAttribute::node_description:
      return node_description(query);
    case SwitchAttribute::node_info:
      return node_information(query);
    case SwitchAttribute::switch_info:
      return switch_information(query);
    case SwitchAttribute::guid_info:
      return guid_information(query);
    case SwitchAttribute::port_info:
      return answer_port_info(ports_, query);
    case SwitchAttribute::pkey_table:
      return partitions(query);
    case SwitchAttribute::unicast_table:
      return unicast_block(query);
    case SwitchAttribute::multicast_table:
      return multicast_block(query);
  }
  return MadStatus::unsupported_attribute;
}

MadStatus SwitchAgent::switch_information(const Query& query) {
  const auto wanted = Image<SwitchInfo>::from(query.data);
  const bool valid = wanted.get(switch_info.top_lid) < forwarding_.unicast.size();
  if (query.set && valid) {
    settings_.set(switch_info.top_lid, wanted.get(switch_info.top_lid))
        .set(switch_info.default_ports, wanted.get(switch_info.default_ports))
        .set(switch_info.life_time, wanted.get(switch_info.life_time));
    if (wanted.get(switch_info.port_changed)) settings_.set(switch_info.port_changed, false);
    forwarding_.top_lid = wanted.get(switch_info.top_lid);
  }
  settings_.copy_to(query.data);
  return query.set && !valid ? MadStatus::invalid_value : MadStatus::success;
}

/// Only the management port has a table: the others enforce no partitions.
MadStatus SwitchAgent::partitions(const Query& query) {
  static_assert(sizeof pkeys_ == partition_count * sizeof(u16));
  if (query.modifier != 0) return MadStatus::invalid_value;
  if (query.set) std::copy_n(query.data, pkeys_.size(), pkeys_.begin());
  reply(query, pkeys_);
  return MadStatus::success;
}

MadStatus SwitchAgent::unicast_block(const Query& query) {
  if (query.modifier >= forwarding_.unicast.size() / block_size) return MadStatus::invalid_value;
  for (u32 slot = 0; slot < block_size; ++slot) {
    auto& port = forwarding_.unicast[query.modifier * block_size + slot];
    if (query.set) port = query.data[slot];
    query.data[slot] = port;
  }
  return MadStatus::success;
}

/// A block has 16 ports' bits for each of 32 LIDs. The modifier says which ports and which LIDs.
MadStatus SwitchAgent::multicast_block(const Query& query) {
  constexpr u32 ports_per_entry = 16, lids_per_block = block_size / sizeof(u16);
  const u32 first_port = (query.modifier >> 28) * ports_per_entry;
  const u32 first_index = (query.modifier & 0x1ff) * lids_per_block;
  if (first_port > last_port || first_index >= Forwarding::multicast_lids) return MadStatus::invalid_value;
  for (u32 slot = 0; slot < lids_per_block; ++slot) {
    auto& ports = forwarding_.multicast[first_index + slot];
    u8* const entry = query.data + slot * sizeof(u16);
    if (query.set) {
      const PortSet others = ports & ~(PortSet{0xffff} << first_port);
      ports = (others | PortSet{load_be<u16>(entry)} << first_port) & all_ports;
    }
    store_be<u16>(entry, static_cast<u16>(ports >> first_port));
  }
  return MadStatus::success;
}

void SwitchAgent::note_port_change() {
  constexpr u32 urgent = 1, port_change_trap = 128;
  settings_.set(switch_info.port_changed, true);
  Image<transport::Notice> details;
  details.set(notice.generic, true)
      .set(notice.type, urgent)
      .set(notice.producer, switch_node)
      .set(notice.trap_number, port_change_trap)
      .set(notice.issuer_lid, lid());
  port_change_notice.switch_lid.write(details.bytes.data(), lid());
  trap_ = Image<MadHeader>{}
              .set(mad_header.base_version, mad_version)
              .set(mad_header.management_class, MadClass::subnet)
              .set(mad_header.class_version, mad_version)
              .set(mad_header.method, Method::trap)
              .set(mad_header.transaction, ++traps_raised_)
              .set(mad_header.attribute, static_cast<u16>(transport::SubnetAttribute::notice))
              .set(mad_header.m_key, ports_[management_port].settings.get(port_info.m_key))
              .set_part(MadHeader::data_offset, details)
              .bytes;
}

}  // namespace barehca::model::fabric
