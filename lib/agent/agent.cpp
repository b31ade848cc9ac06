#include "lib/agent/agent.hpp"

#include <algorithm>

#include "lib/agent/directed_route.hpp"

namespace barehca::agent {
namespace {

using mad::Attribute;
using mad::Class;
using mad::header;
using mad::Method;

constexpr u32 queues_per_port = 2;

bool is_directed(const Mad& packet) { return packet.get(header.management_class) == Class::directed_route; }

bool is_smp(const Mad& packet) { return mad::is_subnet_management(packet.get(header.management_class)); }

bool wants_response(const Mad& packet) {
  return packet.get(header.method) == Method::get || packet.get(header.method) == Method::set;
}

bool is_for_firmware(const Mad& packet) {
  if (is_smp(packet)) {
    const Attribute attribute = packet.get(header.attribute);
    if (attribute == Attribute::sm_info || attribute >= Attribute::first_vendor) return false;
    return wants_response(packet) || packet.get(header.method) == Method::trap_repress;
  }
  // The firmware also knows Mellanox's classes 9 and 10, but through them a peer could write the chip's
  // registers.
  return wants_response(packet) && packet.get(header.management_class) == Class::performance;
}

}  // namespace

Agent::Agent(provider::Adapter& adapter, memory::DmaSpace& dma, std::string description,
             const PortMonitor::Listener& listener)
    : Agent{adapter, dma, adapter.describe(), std::move(description), listener} {}

Agent::Agent(provider::Adapter& adapter, memory::DmaSpace& dma, const DeviceInfo& info,
             std::string description, const PortMonitor::Listener& listener)
    : adapter_{adapter},
      description_{std::move(description)},
      resources_{adapter, dma, info.ports * queues_per_port},
      transactions_{[this](const Mad& packet, const Route& route) { send(packet, route); }} {
  assert(description_.size() <= max_description);
  for (u8 port = 1; port <= info.ports; ++port) {
    for (const auto kind : {provider::QpKind::smi, provider::QpKind::gsi}) {
      queues_.emplace_back(adapter, resources_, static_cast<u32>(queues_.size()), port, kind);
    }
    open_ports_.emplace_back(adapter, port);
    monitors_.emplace_back(adapter, port, info.limits.pkeys, listener);
  }
}

Instant Agent::progress(Instant now) {
  now_ = now;
  for (MadQueue& queue : queues_) {
    if (queue.is_stopped()) queue.restart();
  }
  // Arming comes first, so that whatever the drain misses raises an event.
  if (!armed_.exchange(true)) resources_.cq->arm(Wake::any);
  Instant due = drain_completions() ? Instant::max() : now;
  drain_local();
  transactions_.expire(now);
  for (PortMonitor& port : monitors_) due = std::min(due, port.poll(now));
  return std::min(due, next_timeout());
}

void Agent::note_port_event(const Event& event) {
  if (event.number >= 1 && event.number <= monitors_.size())
    monitors_[event.number - 1].note_card_event(event.kind);
}

void Agent::serve(Class management_class, Handler handler) {
  handlers_[management_class] = std::move(handler);
}

void Agent::send(const Mad& packet, const Route& route) {
  const PortMonitor& port = monitor(route.port);
  MadQueue& queue = queues_[(route.port - 1U) * queues_per_port + (is_smp(packet) ? 0 : 1)];
  const u16 partition = queue.is_qp0() ? mad::default_pkey : port.pkey(route.pkey_index);
  if (!queue.send(packet, route, port.status().info.lid, partition)) ++dropped_;
}

void Agent::request(Mad packet, const Route& route, Patience patience, Answer answer) {
  if (is_directed(packet) && packet.get(header.hop_count) == 0) {
    const std::optional<Mad> response = ask_firmware(route.port, packet, nullptr);
    answer(response ? &*response : nullptr);
  } else {
    transactions_.start(packet, route, patience, std::move(answer), now_);
  }
}

bool Agent::launch(Mad packet, const Route& route) {
  const Departure departure = is_directed(packet) ? start_route(packet, route.port) : Departure::leaves;
  if (departure == Departure::leaves) send(packet, route);
  if (departure == Departure::stays_here) keep_local(packet, route.port);
  return departure != Departure::impossible;
}

void Agent::keep_local(const Mad& packet, u8 port) {
  local_.push_back({.packet = packet, .sender = {.port = port}, .from_this_host = true});
}

/// The replies that this adds wait for the next time.
void Agent::drain_local() {
  for (std::size_t left = local_.size(); left > 0; --left) {
    Arrival arrival = local_.front();
    local_.pop_front();
    if (!dispatch(arrival, true)) ++dropped_;
  }
}

/// False if it stopped early, so that a flood cannot keep the caller from its other duties.
bool Agent::drain_completions() {
  constexpr u32 most_at_once = 256;
  detail::CompletionRing* ring = resources_.cq->ring();
  for (u32 taken = 0; taken < most_at_once; ++taken) {
    // One at a time, since restarting a queue takes its later completions away.
    Completion completion{};
    if (ring->poll(ring, &completion, 1) == 0) return true;
    complete(completion);
  }
  return false;
}

void Agent::complete(const Completion& completion) {
  MadQueue& queue = queues_.at(MadQueue::index_of(completion));
  if (!completion.ok()) {
    ++dropped_;
    queue.restart();
  } else if (completion.operation == Operation::send) {
    queue.finish_send();
  } else if (auto arrival = queue.finish_receive(completion);
             !arrival || !dispatch(*arrival, queue.is_qp0())) {
    ++dropped_;
  }
}

/// This and the four below return false if they do not take the packet.
bool Agent::dispatch(Arrival& arrival, bool on_qp0) {
  Mad& packet = arrival.packet;
  const u8 port = arrival.sender.port;
  if (packet.get(header.base_version) != mad::base_version || is_smp(packet) != on_qp0) return false;
  if (packet.get(header.method) == Method::trap && arrival.sender.lid == Lid{}) return forward_trap(arrival);
  if (is_directed(packet) && !end_route(packet, port)) return false;
  const Method method = packet.get(header.method);
  if (mad::is_response(method)) return transactions_.finish(packet, port) || offer_to_tap(arrival);

  if (on_qp0 && !arrival.from_this_host) monitor(port).note_manager_request(method == Method::set);
  return is_for_firmware(packet) ? relay(arrival) : offer_to_tap(arrival) || offer_to_manager(arrival);
}

bool Agent::relay(const Arrival& arrival) {
  const Route& sender = arrival.sender;
  const provider::MadSource source{
      .local_qp = is_smp(arrival.packet) ? 0U : 1U,
      .qpn = sender.qpn,
      .lid = sender.lid,
      .service_level = sender.service_level,
      .path_bits = sender.path_bits,
      .pkey_index = sender.pkey_index,
      .grh = sender.grh ? ConstBytes{arrival.grh} : ConstBytes{},
  };
  const std::optional<Mad> response = ask_firmware(sender.port, arrival.packet, &source);
  if (!wants_response(arrival.packet)) return true;
  if (response) reply(*response, arrival);
  return response.has_value();
}

/// The firmware's own traps arrive from LID 0, for the host to send on.
bool Agent::forward_trap(const Arrival& arrival) {
  const PortInfo port = status(arrival.sender.port).info;
  if (port.sm_lid == Lid{}) return false;
  send(arrival.packet, {.port = arrival.sender.port,
                        .lid = port.sm_lid,
                        .qpn = is_smp(arrival.packet) ? Qpn{0} : Qpn{1},
                        .service_level = port.sm_service_level});
  return true;
}

bool Agent::offer_to_tap(const Arrival& arrival) const {
  return tap_ && tap_(arrival.packet, arrival.sender);
}

bool Agent::offer_to_manager(const Arrival& arrival) {
  const auto handler = handlers_.find(arrival.packet.get(header.management_class));
  if (handler != handlers_.end() && handler->second(arrival.packet, arrival.sender)) return true;
  if (!wants_response(arrival.packet)) return false;
  Mad response = arrival.packet;
  response.set(header.method, Method::get_response).set(header.status, mad::status_unsupported);
  reply(response, arrival);
  return true;
}

void Agent::reply(Mad response, const Arrival& arrival) {
  if (is_directed(arrival.packet)) turn_round(response, arrival.packet);
  if (arrival.from_this_host) {
    keep_local(response, arrival.sender.port);
  } else {
    send(response, arrival.sender);
  }
}

std::optional<Mad> Agent::ask_firmware(u8 port, const Mad& request, const provider::MadSource* source) {
  const auto answer = adapter_.process_mad(port, request.bytes, source);
  if (!answer) return std::nullopt;
  Mad response{*answer};
  if (!is_smp(request) || response.get(header.status) != 0) return response;

  if (request.get(header.method) == Method::set) monitor(port).note_set(request);
  if (request.get(header.attribute) == Attribute::node_description && !description_.empty()) {
    u8* text = &response.bytes[mad::data_offset];
    std::fill(std::copy(description_.begin(), description_.end(), text), text + mad::smp_data_size, 0);
  }
  return response;
}

}  // namespace barehca::agent
