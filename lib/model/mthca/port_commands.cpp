#include "lib/model/mthca/port_commands.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

// MAD_IFC's opcode modifier and input modifier.
constexpr u32 skip_m_key = 1;
constexpr u32 skip_b_key = 2;
constexpr u32 has_origin = 4;
constexpr u32 port_bits = 0xffff;
constexpr u32 source_lid_shift = 16;

constexpr u32 mtu_of_code_0 = 128;
constexpr u32 width_1x = 1;

u32 check_port(const Hca& hca, u32 port) {
  if (port < 1 || port > hca.profile.node.ports) {
    refuse(hca.card, firmware_rules.command_parameter, "named port {} of {}", port, hca.profile.node.ports);
  }
  return port;
}

transport::PortLimits limits_of(const Hca& hca, const Image<InitIb>& request) {
  const auto within = [&](const Field<InitIb>& field, u32 most) {
    hca.check_field(request.get(field) >= 1 && request.get(field) <= most, field, request.get(field));
    return request.get(field);
  };
  transport::PortLimits limits = hca.profile.node.limits;
  limits.mtu = mtu_of_code_0 << within(init_ib.mtu_cap, hca.profile.limits.get(dev_lim.max_mtu));
  limits.data_vls = within(init_ib.vl_cap, limits.data_vls);
  limits.pkeys = within(init_ib.max_pkeys, limits.pkeys);
  limits.gids = within(init_ib.max_gids, limits.gids);
  limits.link.widths = within(init_ib.port_width_cap, limits.link.widths);
  hca.check_field(std::has_single_bit(limits.data_vls), init_ib.vl_cap, limits.data_vls);
  hca.check_field((limits.link.widths & width_1x) != 0, init_ib.port_width_cap, limits.link.widths);
  return limits;
}

transport::MadOrigin origin_of(const Hca& hca, const Command& command) {
  const transport::MadOrigin origin{.check_m_key = (command.opcode_modifier & skip_m_key) == 0,
                                    .source_lid = static_cast<u16>(command.modifier >> source_lid_shift)};
  if ((command.opcode_modifier & has_origin) == 0) return origin;
  const auto info = Image<MadIfcInfo>::from(&command.mailbox()[MadIfcInfo::mailbox_offset]);
  if (info.get(mad_ifc_info.remote_lid) != origin.source_lid ||
      (command.opcode_modifier & (skip_m_key | skip_b_key)) != 0) {
    hca.card.report(rules.mad_origin, "passed [{}] with source LID {:#x} and opcode modifier {}",
                    info.describe(), origin.source_lid, command.opcode_modifier);
  }
  return origin;
}

}  // namespace

void open_port(Hca& hca, const Command& command) {
  const u32 port = check_port(hca, command.modifier);
  if (hca.engine.port_is_open(port)) refuse(hca.card, firmware_rules.command_order, "opened an open port");
  const auto request = command.input_block<InitIb>();
  const transport::PortLimits limits = limits_of(hca, request);
  if (request.get(init_ib.set_node_guid)) hca.engine.set_node_guid(request.get(init_ib.node_guid));
  if (request.get(init_ib.set_port_guid)) hca.engine.set_port_guid(port, request.get(init_ib.port_guid));
  if (request.get(init_ib.set_system_image_guid)) {
    hca.engine.set_system_image_guid(request.get(init_ib.system_image_guid));
  }
  hca.engine.open_port(port, limits);
}

/// Linux closes each port twice.
void close_port(Hca& hca, const Command& command) {
  const u32 port = check_port(hca, command.modifier);
  if (hca.engine.port_is_open(port)) hca.engine.close_port(port);
}

void set_port(Hca& hca, const Command& command) {
  const u32 port = check_port(hca, command.modifier);
  const auto request = command.input_block<SetIb>();
  if (request.get(set_ib.reset_qkey_violations)) hca.engine.reset_qkey_violations(port);
  if (request.get(set_ib.set_system_image_guid)) {
    hca.engine.set_system_image_guid(request.get(set_ib.system_image_guid));
  }
  hca.engine.set_capability_mask(port, request.get(set_ib.capability_mask));
}

void process_mad(Hca& hca, const Command& command) {
  const u32 port = check_port(hca, command.modifier & port_bits);
  const auto answer =
      hca.engine.process_mad(port, load<transport::Mad>(command.mailbox().data()), origin_of(hca, command));
  if (!answer) throw Refusal{Status::bad_packet};
  command.reply(*answer);
}

}  // namespace barehca::model::mthca
