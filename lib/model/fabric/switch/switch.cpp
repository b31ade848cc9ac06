#include "lib/model/fabric/switch/switch.hpp"

#include <algorithm>

#include "lib/model/fabric/switch/directed_route.hpp"
#include "lib/wire/crc.hpp"

namespace barehca::model::fabric {
namespace {

using transport::permissive_lid;

constexpr Duration trap_interval = std::chrono::seconds{1};
constexpr u32 general_services_qkey = 0x80010000;
constexpr u16 default_pkey = 0xffff;
constexpr u8 from_card = 0, from_switch = 1;

Instant real_time() { return std::chrono::steady_clock::now(); }

/// Subnet management goes to QP0 on lane 15, and all other management to QP1 on a data lane.
bool is_for_an_agent(const wire::Packet& packet) {
  if (packet.bth.transport != wire::Transport::ud || packet.payload.size() != sizeof(Mad)) return false;
  const MadClass kind = mad_header.management_class.read(packet.payload.data());
  const bool on_management_lane = packet.lrh.virtual_lane == wire::management_lane;
  if (kind == MadClass::subnet || kind == MadClass::subnet_directed) {
    return on_management_lane && packet.bth.destination_qpn == 0;
  }
  return !on_management_lane && packet.bth.destination_qpn == 1 && packet.deth.qkey == general_services_qkey;
}

}  // namespace

Switch::Switch(Backplane& backplane, std::unique_ptr<wire::CaptureFile> capture)
    : backplane_{backplane},
      capture_{std::move(capture)},
      wall_clock_offset_{std::chrono::system_clock::now().time_since_epoch() -
                         real_time().time_since_epoch()} {}

void Switch::set_occupied(u32 port, bool occupied) {
  if (!occupied) collect(port);  // its last packets belong in the capture
  ports_.set_occupied(port, occupied);
  if (!occupied) backplane_.release_rings_to(port);
}

Instant Switch::serve() {
  // Only for what was sent before now are we sure to find everything that was sent earlier still.
  const Instant start = real_time();
  const PortSet callers = backplane_.station(management_port).callers.exchange(0);
  const PortSet senders = capture_ ? callers | backplane_.forwarding().up : callers;
  for_each_port(senders & ~only(management_port), [this](u32 port) {
    collect(port);
    ports_.follow_card(port);
  });
  while (!arrivals_.empty() && arrivals_.begin()->first <= start) {
    const auto earliest = arrivals_.extract(arrivals_.begin());
    record(earliest.key(), from_card, earliest.mapped().bytes);
    receive(earliest.mapped());
  }

  if (ports_.take_change()) {
    agent_.note_port_change();
    trap_due_ = start;
  }
  const Instant trap_due = repeat_trap(start);
  if (capture_ && !capture_->flush()) capture_is_whole_ = false;
  return arrivals_.empty() ? trap_due : start;
}

void Switch::collect(u32 port) {
  const bool writer_waits = backplane_.ring(port, management_port).drain([&](const Ring::Arrival& arrival) {
    if (arrival.packet.empty()) {
      ++ports_[port].counted.receive_errors;
    } else {
      arrivals_.emplace(std::min(arrival.sent, real_time()),
                        Arrival{port, {arrival.packet.begin(), arrival.packet.end()}});
    }
  });
  if (writer_waits) backplane_.station(port).call(management_port);
}

void Switch::receive(const Arrival& arrival) {
  if ((backplane_.forwarding().route(arrival.port, arrival.bytes) & only(management_port)) == 0) return;
  wire::Packet packet;
  if (wire::parse(arrival.bytes, packet) != wire::ParseError::none || !wire::icrc_matches(arrival.bytes)) {
    ++ports_[arrival.port].counted.receive_errors;
    return;
  }
  if (!is_for_an_agent(packet)) return;
  const auto request = load<Mad>(packet.payload.data());
  if (mad_header.management_class.read(request.data()) == MadClass::subnet_directed) {
    receive_directed(arrival.port, packet, request);
  } else if (const auto response = agent_.answer(arrival.port, request)) {
    respond(arrival.port, packet, *response);
  }
}

void Switch::receive_directed(u32 port, const wire::Packet& packet, const Mad& request) {
  Mad travelled = request;
  const Hop hop = follow_route(travelled, port);
  if (hop.kind == Hop::Kind::by_port) {
    send_smp(only(hop.target), permissive_lid, travelled);
  } else if (hop.kind == Hop::Kind::by_lid && hop.target != agent_.lid()) {
    send_smp(backplane_.forwarding().ports_of(hop.target), hop.target, travelled);
  } else if (hop.kind == Hop::Kind::discard) {
    ++ports_[port].counted.vl15_dropped;
  } else if (auto response = agent_.answer(port, travelled)) {
    turn_round(*response, request);
    respond(port, packet, *response);
  }
}

/// With one switch, the way back is always the way that the request came.
void Switch::respond(u32 port, const wire::Packet& request, const Mad& response) {
  wire::Headers headers = request;
  std::swap(headers.lrh.dlid, headers.lrh.slid);
  if (headers.grh) std::swap(headers.grh->dgid, headers.grh->sgid);
  std::swap(headers.bth.destination_qpn, headers.deth.source_qpn);
  headers.bth.kind = wire::PacketKind::send_only;
  send(port, headers, response);
}

/// While no manager can be reached, nothing is repeated: what makes one reachable also calls serve().
Instant Switch::repeat_trap(Instant now) {
  const Forwarding& forwarding = backplane_.forwarding();
  const PortSet manager = forwarding.ports_of(agent_.manager_lid()) & forwarding.up & ~only(management_port);
  if (!agent_.trap() || manager == 0) return Instant::max();
  if (now >= trap_due_) {
    send_smp(manager, agent_.manager_lid(), *agent_.trap());
    trap_due_ = now + trap_interval;
  }
  return trap_due_;
}

void Switch::send_smp(PortSet ports, u16 dlid, const Mad& packet) {
  if (transport::is_multicast(dlid)) return;
  const wire::Headers headers{
      .lrh = {.virtual_lane = wire::management_lane,
              .dlid = dlid,
              .slid = dlid == permissive_lid ? permissive_lid : agent_.lid()},
      .bth = {.transport = wire::Transport::ud, .pkey = default_pkey},
  };
  for_each_port(ports & ~only(management_port), [&](u32 port) { send(port, headers, packet); });
}

/// Management packets have no flow control, so a card that takes none holds nobody up.
void Switch::send(u32 port, const wire::Headers& headers, const Mad& payload) {
  PacketBuffer buffer;
  std::ranges::copy(payload, wire::write_headers(buffer, headers, payload.size()).begin());
  const ConstBytes packet{buffer.data(), wire::seal(buffer)};
  if (ports_[port].state == PortState::down || !backplane_.ring(management_port, port).push(packet, {})) {
    ++ports_[port].counted.transmit_discards;
    return;
  }
  record(last_recorded_, from_switch, packet);
  backplane_.station(port).call(management_port);
}

void Switch::record(Instant time, u8 direction, ConstBytes packet) {
  if (!capture_) return;
  last_recorded_ = std::max(last_recorded_, time);
  capture_->write(last_recorded_.time_since_epoch() + wall_clock_offset_, direction, packet);
}

}  // namespace barehca::model::fabric
