#include "lib/model/transport/engine.hpp"

#include "lib/model/transport/management/agent.hpp"
#include "lib/model/transport/qp/qp.hpp"

namespace barehca::model::transport {
namespace {

constexpr u64 system_image_offset = 3;

}  // namespace

Engine::Engine(Card& card, FrontEnd& front_end, const NodeProfile& profile)
    : adapter_{std::make_unique<Adapter>(Adapter{.card = card, .front_end = front_end, .profile = profile})} {
  for (u32 number = 1; number <= profile.ports; ++number) {
    adapter_->ports.push_back(std::make_unique<Port>(*adapter_, number));
  }
  reset();
}

Engine::~Engine() = default;

std::unique_ptr<QueuePair> Engine::create_qp(const QpSetup& setup, const QpAttributes& attributes,
                                             WorkQueues& queues) {
  return std::make_unique<Qp>(*adapter_, setup, attributes, queues);
}

LinkEnd& Engine::link_end(u32 port) { return adapter_->port(port); }
void Engine::open_port(u32 port, const PortLimits& limits) { adapter_->port(port).open(limits); }
void Engine::close_port(u32 port) { adapter_->port(port).close(); }
bool Engine::port_is_open(u32 port) const { return adapter_->port(port).is_open(); }
PortState Engine::port_state(u32 port) const { return adapter_->port(port).state(); }

void Engine::set_capability_mask(u32 port, u32 mask) {
  Port& changed = adapter_->port(port);
  if (std::exchange(changed.settings.capability_mask, mask) != mask) changed.traps().capabilities_changed();
}

void Engine::reset_qkey_violations(u32 port) { adapter_->port(port).counters.q_key_violations = 0; }
void Engine::set_node_guid(u64 guid) { adapter_->node_guid = guid; }
void Engine::set_system_image_guid(u64 guid) { adapter_->system_image_guid = guid; }
void Engine::set_port_guid(u32 port, u64 guid) { adapter_->port(port).settings.guids.front() = guid; }

std::optional<Mad> Engine::process_mad(u32 port, const Mad& request, const MadOrigin& origin) {
  return answer_mad(adapter_->port(port), request, origin);
}

void Engine::halt() {
  adapter_->halted = true;
  for (const auto& port : adapter_->ports) port->retrain();
}

void Engine::reset() {
  halt();
  for (const auto& port : adapter_->ports) port->reset();
  adapter_->node_guid = adapter_->profile.node_guid;
  adapter_->system_image_guid = adapter_->profile.node_guid + system_image_offset;
  adapter_->halted = false;
}

}  // namespace barehca::model::transport
