#include "lib/model/transport/port/transmitter.hpp"

#include <algorithm>

#include "lib/model/transport/port/port.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model::transport {

Transmitter::Transmitter(World& world, Port& port) : port_{port}, task_{world, [this] { run(); }} {}

void Transmitter::queue_request(PacketSource& source) {
  requests_.push(source.turn_);
  task_.wake();
}

void Transmitter::queue_response(PacketSource& source) {
  responses_.push(source.turn_);
  task_.wake();
}

void Transmitter::resume() {
  if (!requests_.empty() || !responses_.empty()) task_.wake();
}

bool Transmitter::has_room() {
  Link* const link = port_.trained_link();
  return link == nullptr || !link->claim().empty();
}

void Transmitter::run() {
  if (port_.adapter().halted) return;
  for (u32 turn = 0; turn < PacketQueue::capacity && has_room(); ++turn) {
    List<PacketSource>& queue = responses_.empty() ? requests_ : responses_;
    if (queue.empty()) break;
    PacketSource& source = queue.pop();
    if (source.take_turn(*this)) queue.push(source.turn_);
  }
  for (; !looped_.empty(); looped_.pop()) port_.receive_looped(looped_.front());
  if (has_room()) resume();
}

Transmitter::Route Transmitter::route_of(const wire::Headers& headers, std::size_t payload_size) {
  const PortSettings& settings = port_.settings;
  if (port_.state() == PortState::down) return Route::discard;
  if (headers.lrh.virtual_lane == wire::management_lane) {
    if (headers.bth.destination_qpn != 0) return Route::discard;  // the SL-to-VL table's way to bar a level
  } else if (port_.state() != PortState::active) {
    port_.warn_once(transport_rules.port_inactive, "sent on a port that is not Active");
    return Route::discard;
  } else if (headers.lrh.virtual_lane >= settings.operational_vls) {
    return Route::discard;
  }
  if (settings.owns(headers.lrh.dlid)) return Route::loop;
  if (payload_size > settings.neighbour_mtu) {
    port_.warn_once(transport_rules.port_mtu, "sent a packet that is too large for the link");
    return Route::discard;
  }
  return is_multicast(headers.lrh.dlid) ? Route::link_and_loop : Route::link;
}

Bytes Transmitter::begin(const wire::Headers& headers, std::size_t payload_size) {
  route_ = route_of(headers, payload_size);
  const bool for_link = route_ == Route::link || route_ == Route::link_and_loop;
  buffer_ = for_link ? port_.trained_link()->claim() : looped_.claim();
  return wire::write_headers(buffer_, headers, payload_size);
}

void Transmitter::finish() {
  PortCounters& counters = port_.counters;
  if (route_ == Route::discard) {
    ++counters.transmit_discards;
    return;
  }
  const std::size_t length = wire::seal(buffer_);
  if (route_ == Route::link_and_loop) std::copy_n(buffer_.begin(), length, looped_.claim().begin());
  if (route_ != Route::link) looped_.push(length);
  if (route_ == Route::loop) return;
  ++counters.transmit_packets;
  counters.transmit_words += length / 4;
  port_.trained_link()->send(length);
}

}  // namespace barehca::model::transport
