#include "lib/model/mlx4/ports.hpp"

#include "lib/model/mlx4/rules.hpp"

namespace barehca::model::mlx4 {
namespace {

// MAD_IFC's opcode modifier and input modifier.
constexpr u32 skip_m_key = 1;
constexpr u32 skip_b_key = 2;
constexpr u32 has_origin = 4;
constexpr u32 port_bits = 0xffff;
constexpr u32 source_lid_shift = 16;

constexpr u32 static_config_port_shift = 8;
constexpr u64 sensed_nothing = 0, sensed_infiniband = 1;

constexpr u32 mtu_of_code_0 = 128;
constexpr u32 default_mtu = 2048;  // 4096 has to be asked for

// Linux warns of smaller address tables even on an InfiniBand port.
constexpr u32 log_ethernet_addresses = 7;
constexpr u32 ethernet_mtu = 9600;

/// The first and last three bytes of a GUID.
u64 mac_of(u64 guid) { return guid >> 40 << 24 | (guid & 0xffffff); }

}  // namespace

void Ports::reset() {
  for (u32 index = 0; index < Profile::ports; ++index) {
    settings_[index] = {chip_.profile.port_types[index], chip_.profile.node.limits};
    settings_[index].limits.mtu = default_mtu;
  }
}

u32 Ports::check_port(u32 port) const {
  if (port < 1 || port > Profile::ports) {
    refuse(chip_.card, firmware_rules.command_parameter, "named port {} of {}", port, Profile::ports);
  }
  return port;
}

bool Ports::has_link(u32 port) const { return chip_.engine.port_state(port) != transport::PortState::down; }

void Ports::describe(Command& command) {
  const u32 port = check_port(command.modifier);
  const PortType type = chip_.profile.port_types[port - 1];
  const transport::PortLimits& limits = chip_.profile.node.limits;
  Image<QueryPort> image;
  image.set(query_port.infiniband, type != PortType::ethernet_only);
  image.set(query_port.ethernet, type != PortType::infiniband_only);
  image.set(query_port.suggests_ethernet, type == PortType::ethernet || type == PortType::ethernet_only);
  image.set(query_port.link_up, has_link(port)).set(query_port.max_mtu, log2_up(limits.mtu / mtu_of_code_0));
  image.set(query_port.link_widths, limits.link.widths).set(query_port.link_speeds, limits.link.speeds);
  image.set(query_port.log_max_gids, log2_up(limits.gids))
      .set(query_port.log_max_pkeys, log2_up(limits.pkeys));
  image.set(query_port.max_vls, limits.data_vls).set(query_port.ethernet_mtu, ethernet_mtu);
  image.set(query_port.log_max_macs, log_ethernet_addresses)
      .set(query_port.log_max_vlans, log_ethernet_addresses);
  command.reply(image.set(query_port.mac, mac_of(chip_.profile.node.node_guid + port)).bytes);
}

void Ports::describe_guid(Command& command) {
  const u64 guid = chip_.profile.node.node_guid + check_port(command.modifier >> static_config_port_shift);
  Image<StaticConfig> image;
  image.set(static_config.port_guid_high, guid >> 32)
      .set(static_config.port_guid_low, static_cast<u32>(guid));
  command.reply(image.bytes);
}

void Ports::sense(Command& command) {
  command.output = has_link(check_port(command.modifier)) ? sensed_infiniband : sensed_nothing;
}

transport::PortLimits Ports::limits_after(const Image<SetPort>& request, transport::PortLimits limits) const {
  const transport::PortLimits& most = chip_.profile.node.limits;
  const auto within = [&](const Field<SetPort>& field, u32 limit) {
    chip_.check_field(request.get(field) >= 1 && request.get(field) <= limit, field, request.get(field));
    return request.get(field);
  };
  if (request.get(set_port.set_mtu)) {
    limits.mtu = mtu_of_code_0 << within(set_port.mtu, log2_up(most.mtu / mtu_of_code_0));
  }
  if (request.get(set_port.set_vls)) limits.data_vls = within(set_port.vls, most.data_vls);
  if (request.get(set_port.set_pkeys)) limits.pkeys = within(set_port.pkeys, most.pkeys);
  if (request.get(set_port.set_gids)) limits.gids = within(set_port.gids, most.gids);
  if (request.get(set_port.set_widths)) limits.link.widths = within(set_port.widths, most.link.widths);
  if (request.get(set_port.set_speeds)) limits.link.speeds = within(set_port.speeds, most.link.speeds);
  chip_.check_field(std::has_single_bit(limits.data_vls), set_port.vls, limits.data_vls);
  if (limits.mtu * limits.data_vls > chip_.profile.port_buffer_bytes) throw Refusal{Status::bad_size};
  return limits;
}

void Ports::set_identity(u32 port, const Image<SetPort>& request) {
  transport::Engine& engine = chip_.engine;
  if (request.get(set_port.set_node_guid)) engine.set_node_guid(request.get(set_port.node_guid));
  if (request.get(set_port.set_port_guid)) engine.set_port_guid(port, request.get(set_port.port_guid));
  if (request.get(set_port.set_system_image_guid)) {
    engine.set_system_image_guid(request.get(set_port.system_image_guid));
  }
  engine.set_capability_mask(port, request.get(set_port.reset_capability_mask)
                                       ? chip_.profile.node.capability_mask
                                       : request.get(set_port.capability_mask));
}

void Ports::configure(Command& command) {
  const u32 port = check_port(command.modifier);
  Settings& settings = settings_[port - 1];
  if (settings.type == PortType::ethernet_only) {
    refuse(chip_.card, rules.port_type, "made port {} InfiniBand, which it cannot be", port);
  }
  const auto request = command.input_block<SetPort>();
  settings = {PortType::infiniband, limits_after(request, settings.limits)};
  if (request.get(set_port.reset_qkey_violations)) chip_.engine.reset_qkey_violations(port);
  set_identity(port, request);
}

void Ports::open(Command& command) {
  const u32 port = check_port(command.modifier);
  const Settings& settings = settings_[port - 1];
  if (settings.type == PortType::ethernet || settings.type == PortType::ethernet_only) {
    refuse(chip_.card, rules.port_type, "opened port {} while it was Ethernet", port);
  }
  if (chip_.engine.port_is_open(port))
    refuse(chip_.card, firmware_rules.command_order, "opened an open port");
  chip_.engine.open_port(port, settings.limits);
}

/// Linux closes each port twice.
void Ports::close(Command& command) {
  const u32 port = check_port(command.modifier);
  if (chip_.engine.port_is_open(port)) chip_.engine.close_port(port);
}

void Ports::process_mad(Command& command) {
  const u32 port = check_port(command.modifier & port_bits);
  const u32 options = command.opcode_modifier;
  if ((options & has_origin) != 0 && (options & (skip_m_key | skip_b_key)) != 0) {
    chip_.card.report(rules.mad_keys, "passed a received packet with opcode modifier {}", options);
  }
  const auto answer =
      chip_.engine.process_mad(port, load<transport::Mad>(command.mailbox().data()),
                               {.check_m_key = (options & skip_m_key) == 0,
                                .source_lid = static_cast<u16>(command.modifier >> source_lid_shift)});
  if (!answer) throw Refusal{Status::bad_packet};
  command.reply(*answer);
}

}  // namespace barehca::model::mlx4
