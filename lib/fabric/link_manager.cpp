#include "lib/fabric/link_manager.hpp"

#include <algorithm>

#include "lib/agent/directed_route.hpp"

namespace barehca::fabric {
namespace {

using namespace std::chrono_literals;
using mad::Attribute;
using mad::Mad;
using mad::Method;
using mad::node_info;
using mad::port_info;

constexpr agent::Patience patience{.timeout = 100ms, .attempts = 4};
constexpr Duration leader_head_start = 50ms;
constexpr Duration shortest_retry_pause = 10ms;
constexpr Duration longest_pause = 2s;

/// A Set of PortInfo that changes nothing: in these fields, only zero means "as it is".
Image<mad::PortInfo> unchanged(Image<mad::PortInfo> port) {
  port.set(port_info.state, PortState{}).set(port_info.physical_state, 0).set(port_info.link_down_default, 0);
  port.set(port_info.width_enabled, 0)
      .set(port_info.speed_enabled, 0)
      .set(port_info.client_reregister, false);
  return port;
}

}  // namespace

LinkManager::LinkManager(agent::MadService& service, u8 port, const Log& log)
    : service_{service}, port_{port}, log_{log} {}

std::span<const LinkManager::Step> LinkManager::steps() {
  using Self = LinkManager;
  constexpr auto local = &Self::local_;
  constexpr auto peer = &Self::peer_;
  // clang-format off
  static constexpr Step list[] = {
      {&Self::read_node, peer},          {&Self::require_adapter, peer},    {&Self::read_node, local},
      {&Self::read_port, peer},          {&Self::read_port, local},
      {&Self::require_no_manager, peer}, {&Self::require_no_manager, local},
      {&Self::give_way_to, peer},
      {&Self::assign_address, peer},     {&Self::assign_address, local},
      {&Self::read_pkeys, peer},         {&Self::read_pkeys, local},
      {&Self::add_default_pkey, peer},   {&Self::add_default_pkey, local},
      {&Self::map_service_levels, peer}, {&Self::map_service_levels, local},
      {&Self::arm, peer},                {&Self::arm, local},
      {&Self::activate, peer},           {&Self::activate, local},  // last, since it ends the sweeps
  };
  // clang-format on
  return list;
}

Instant LinkManager::progress(Instant now) {
  now_ = now;
  const PortState state = service_.status(port_).info.state;
  if (state == PortState::down || state == PortState::active) {
    end_sweep({});
    retry_pause_ = {};
    stood_down_ = false;
    requests_heard_.reset();
    return Instant::max();
  }
  while (!waiting_ && now >= resume_at_) {
    if (next_step_ == steps().size()) {
      back_off();
    } else {
      const Step& step = steps()[next_step_++];
      (this->*step.run)(this->*step.end);
    }
  }
  return waiting_ ? Instant::max() : resume_at_;
}

void LinkManager::read_node(End& end) {
  ask(request_to(end, Method::get, Attribute::node_info),
      [&end](const Mad& response) { end.node = response.part<mad::NodeInfo>(mad::data_offset); });
}

void LinkManager::require_adapter(End& end) {
  if (end.node.get(node_info.type) != mad::NodeType::channel_adapter) stand_down("it is cabled to a switch");
}

void LinkManager::read_port(End& end) {
  ask(request_to(end, Method::get, Attribute::port_info),
      [&end](const Mad& response) { end.port = response.part<mad::PortInfo>(mad::data_offset); });
}

/// An SM LID proves nothing: it outlives both the link and the manager that set it.
void LinkManager::require_no_manager(End& end) {
  if ((end.port.get(port_info.capability_mask) & mad::capability_is_sm) != 0) stand_down("one is running");
}

/// The end with the higher GUID acts only once the other has stayed silent for a while.
void LinkManager::give_way_to(End& end) {
  const u64 heard = service_.status(port_).manager_requests;
  if (leads(end) && std::exchange(requests_heard_, heard) != heard) end_sweep(leader_head_start);
}

void LinkManager::assign_address(End& end) {
  constexpr u8 only_vl0 = 1;  // which needs no arbitration table
  constexpr u8 one_second = 18;
  const u8 mtu =
      std::min(local_.port.get(port_info.mtu_capability), peer_.port.get(port_info.mtu_capability));
  auto wanted = unchanged(end.port);
  wanted.set(port_info.lid, lid_for(end))
      .set(port_info.lmc, 0)
      .set(port_info.gid_prefix, mad::link_local_prefix);
  wanted.set(port_info.sm_lid, lid_for(local_)).set(port_info.sm_service_level, 0);
  wanted.set(port_info.neighbour_mtu, mtu).set(port_info.operational_vls, only_vl0);
  wanted.set(port_info.subnet_timeout, one_second);
  set_port(end, wanted);
}

void LinkManager::read_pkeys(End& end) {
  ask(request_to(end, Method::get, Attribute::pkey_table),
      [&end](const Mad& response) { end.pkeys = response; });
}

/// At index 0, which is what queue pairs use unless told otherwise.
void LinkManager::add_default_pkey(End& end) {
  if (mad::pkey_in(end.pkeys, 0) == mad::default_pkey) return;
  Mad request = request_to(end, Method::set, Attribute::pkey_table);
  std::copy_n(&end.pkeys.bytes[mad::data_offset], mad::smp_data_size, &request.bytes[mad::data_offset]);
  store_be<u16>(&request.bytes[mad::data_offset], mad::default_pkey);
  ask(request);
}

/// A table of zeros puts every service level on VL 0.
void LinkManager::map_service_levels(End& end) {
  if ((end.port.get(port_info.capability_mask) & mad::capability_sl_mapping) == 0) return;
  ask(request_to(end, Method::set, Attribute::sl_to_vl_table));
}

void LinkManager::arm(End& end) { advance_state(end, PortState::armed); }

void LinkManager::activate(End& end) { advance_state(end, PortState::active); }

bool LinkManager::leads(const End& end) const {
  const End& other = &end == &local_ ? peer_ : local_;
  return end.node.get(node_info.port_guid) < other.node.get(node_info.port_guid);
}

/// Odd for the leader and even for the other, and different for each port of a card.
Lid LinkManager::lid_for(const End& end) const {
  const bool twins = local_.node.get(node_info.port_guid) == peer_.node.get(node_info.port_guid);
  const bool odd = twins ? &end == &local_ : leads(end);
  return static_cast<Lid>(2 * end.node.get(node_info.local_port) - (odd ? 1 : 0));
}

void LinkManager::advance_state(End& end, PortState state) {
  if (end.port.get(port_info.state) < state) set_port(end, unchanged(end.port).set(port_info.state, state));
}

void LinkManager::set_port(End& end, const Image<mad::PortInfo>& wanted) {
  ask(request_to(end, Method::set, Attribute::port_info).set_part(mad::data_offset, wanted),
      [&end](const Mad& response) { end.port = response.part<mad::PortInfo>(mad::data_offset); });
}

Mad LinkManager::request_to(const End& end, Method method, Attribute attribute) const {
  const u32 modifier = attribute == Attribute::port_info ? end.node.get(node_info.local_port) : 0;
  const ConstBytes hops = &end == &peer_ ? ConstBytes{&port_, 1} : ConstBytes{};
  return agent::make_directed_request(method, attribute, modifier, hops);
}

void LinkManager::ask(const Mad& request, std::function<void(const Mad&)> keep) {
  const auto answer = [this, sweep = sweep_, keep = std::move(keep)](const Mad* response) {
    if (sweep != sweep_) return;
    waiting_ = false;
    if (response == nullptr || response->get(mad::header.status) != 0) {
      back_off();
    } else if (keep) {
      keep(*response);
    }
  };
  waiting_ = true;
  try {
    service_.request(request, {.port = port_}, patience, answer);
  } catch (...) {
    back_off();
    throw;
  }
}

void LinkManager::end_sweep(Duration pause) {
  ++sweep_;
  next_step_ = 0;
  waiting_ = false;
  resume_at_ = now_ + pause;
}

void LinkManager::back_off() {
  retry_pause_ = std::clamp(2 * retry_pause_, shortest_retry_pause, longest_pause);
  end_sweep(retry_pause_);
}

/// It looks again later, in case the other manager quits before the port is active.
void LinkManager::stand_down(const char* reason) {
  if (!std::exchange(stood_down_, true)) {
    log_(LogLevel::info, "port {} is left to another subnet manager: {}", port_, reason);
  }
  end_sweep(longest_pause);
}

}  // namespace barehca::fabric
