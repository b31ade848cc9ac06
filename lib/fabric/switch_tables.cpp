#include "lib/fabric/switch_tables.hpp"

#include <algorithm>

namespace barehca::fabric {
namespace {

using mad::Attribute;
using mad::Method;
using mad::switch_info;

constexpr u8 no_port = 0xff;
constexpr u32 lids_per_unicast_block = mad::smp_data_size;
constexpr u32 lids_per_multicast_block = mad::smp_data_size / sizeof(u16);
constexpr u32 unicast_lids = 0xc000, most_multicast_lids = 0x3fff;

}  // namespace

Job<> SwitchTables::read() {
  const Mad response =
      co_await messenger_.ask(messenger_.request(Path::neighbour(), Method::get, Attribute::switch_info));
  info_ = data_of<mad::SwitchInfo>(response);
  port_by_lid_.assign(std::min(value_of(info_.get(switch_info.top_lid)) + 1U, unicast_lids), no_port);
  const std::vector<Mad> blocks = co_await messenger_.ask_all(unicast_requests(Method::get));
  for (u32 lid = 1; lid < port_by_lid_.size(); ++lid) {
    const u8 port =
        blocks[lid / lids_per_unicast_block].bytes[mad::data_offset + lid % lids_per_unicast_block];
    if (port <= ports_) port_by_lid_[lid] = port;
  }
}

/// The top LID goes last, so that whoever reads the table meanwhile sees all of it or none.
Job<> SwitchTables::program() {
  assign_missing_lids();
  co_await messenger_.ask_all(multicast_requests());
  co_await messenger_.ask_all(unicast_requests(Method::set));
  co_await set_info(false);
}

u32 SwitchTables::multicast_lids() const {
  const u32 capacity = std::min(info_.get(switch_info.multicast_capacity), most_multicast_lids);
  return static_cast<u32>(round_down(capacity, lids_per_multicast_block));
}

std::optional<Lid> SwitchTables::lid_of(u8 port) const {
  const auto found = std::ranges::find(port_by_lid_, port);
  if (found == port_by_lid_.end()) return std::nullopt;
  return static_cast<Lid>(found - port_by_lid_.begin());
}

std::optional<u8> SwitchTables::port_of(Lid lid) const {
  if (value_of(lid) >= port_by_lid_.size() || port_by_lid_[value_of(lid)] == no_port) return std::nullopt;
  return port_by_lid_[value_of(lid)];
}

/// On a new switch, that is each port's own number, and then the next for the switch.
void SwitchTables::assign_missing_lids() {
  std::size_t lid = 1;
  for (u32 turn = 1; turn <= ports_ + 1U; ++turn) {
    const auto port = static_cast<u8>(turn % (ports_ + 1U));
    if (lid_of(port)) continue;
    while (lid < port_by_lid_.size() && port_by_lid_[lid] != no_port) ++lid;
    if (lid >= std::min(info_.get(switch_info.unicast_capacity), unicast_lids)) throw SweepFailed{};
    port_by_lid_.resize(std::max(port_by_lid_.size(), lid + 1));
    port_by_lid_[lid] = port;
  }
}

std::vector<Mad> SwitchTables::unicast_requests(Method method) const {
  std::vector<Mad> requests;
  for (u32 first = 0; first < port_by_lid_.size(); first += lids_per_unicast_block) {
    Mad& request = requests.emplace_back(messenger_.request(
        Path::neighbour(), method, Attribute::unicast_table, first / lids_per_unicast_block));
    for (u32 slot = 0; slot < lids_per_unicast_block; ++slot) {
      const u32 lid = first + slot;
      request.bytes[mad::data_offset + slot] = lid < port_by_lid_.size() ? port_by_lid_[lid] : no_port;
    }
  }
  return requests;
}

/// A block has 16 ports' bits for each of 32 LIDs. Cards drop what is for groups that they are not in.
std::vector<Mad> SwitchTables::multicast_requests() const {
  constexpr u32 ports_per_entry = 16, position_shift = 28;
  const u32 blocks = multicast_lids() / lids_per_multicast_block;
  std::vector<Mad> requests;
  for (u32 position = 0; position * ports_per_entry <= ports_; ++position) {
    const u32 ports_here = std::min(ports_per_entry, ports_ + 1U - position * ports_per_entry);
    const u32 switch_itself = position == 0 ? 1 : 0;
    const auto entry = static_cast<u16>(((1U << ports_here) - 1) & ~switch_itself);
    for (u32 block = 0; block < blocks; ++block) {
      Mad& request = requests.emplace_back(messenger_.request(
          Path::neighbour(), Method::set, Attribute::multicast_table, position << position_shift | block));
      for (u32 slot = 0; slot < lids_per_multicast_block; ++slot) {
        store_be<u16>(&request.bytes[mad::data_offset + slot * sizeof(u16)], entry);
      }
    }
  }
  return requests;
}

Job<> SwitchTables::set_info(bool acknowledge) {
  auto wanted = info_;
  wanted.set(switch_info.top_lid, static_cast<Lid>(port_by_lid_.size() - 1));
  wanted.set(switch_info.ports_changed, acknowledge);
  Mad request = messenger_.request(Path::neighbour(), Method::set, Attribute::switch_info);
  info_ = data_of<mad::SwitchInfo>(co_await messenger_.ask(request.set_part(mad::data_offset, wanted)));
}

}  // namespace barehca::fabric
