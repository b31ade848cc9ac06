#include "lib/model/fabric/uplink.hpp"

namespace barehca::model::fabric {
namespace {

constexpr u32 last_management_qpn = 1;

/// Each counter has one writer.
void count(std::atomic<u64>& counter, u64 amount = 1) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

/// A station becomes busy before it takes its callers, so they are read in the other order.
bool has_answered(const Station& station, Instant instant) {
  return (station.callers == 0 && station.busy == 0) || station.answered_until.load() >= instant;
}

}  // namespace

Uplink::Uplink(World& world, Membership& membership, LinkEnd& end)
    : world_{world},
      membership_{membership},
      backplane_{membership.backplane()},
      station_{membership.station()},
      end_{end},
      port_{membership.welcome().port},
      random_{membership.welcome().seed},
      request_{station_.offered.load().request} {
  for_each_port(all_ports, [this](u32 from) { backplane_.ring(from, port_).discard(); });
  station_.busy = 0;
  end_.attach(this);
  retrain();
}

Uplink::~Uplink() {
  call_receivers();
  set_plugged(false);
  end_.attach(nullptr);
}

void Uplink::set_plugged(bool plugged) {
  if (std::exchange(plugged_, plugged) != plugged) retrain();
}

void Uplink::retrain() {
  drop_link();
  const std::optional<LinkMode> offer = plugged_ ? end_.offer() : std::nullopt;
  station_.offered = Training{.request = ++request_, .mode = offer.value_or(LinkMode{})};
  backplane_.station(management_port).call(port_);
}

void Uplink::drop_link() {
  if (!link_) return;
  link_.reset();
  owed_ = 0;
  hold_limit_.cancel();
  end_.link_changed(std::nullopt);
}

void Uplink::follow_training() {
  const Training trained = station_.trained;
  if (link_ == trained) return;
  drop_link();
  if (trained.request != request_ || trained.mode.widths == 0) return;
  link_ = trained;
  end_.link_changed(trained.mode);
}

/// A switch that was killed cannot take its links down, so it is looked for whenever we depend on it.
void Uplink::look_for_switch() {
  if (membership_.switch_is_gone()) set_plugged(false);
}

void Uplink::send(std::size_t length) {
  if (!link_) return;
  length_ = length;
  count(station_.traffic.packets_sent);
  count(station_.traffic.words_sent, length / sizeof(u32));

  owed_ = backplane_.forwarding().route(port_, packet());
  if (owed_ == 0) count(station_.traffic.unroutable);
  if ((owed_ & only(management_port)) != 0) switch_check_.wake();
  if (loses_packet()) owed_ = 0;
  if (membership_.welcome().tapped != 0) owed_ |= only(management_port);
  forward();
  if (owed_ != 0) {
    station_.busy = 1;
    hold_limit_.wake_after(longest_hold);
  }
}

/// Every card draws the same numbers, so that a seed does not depend on the order in which cards join.
bool Uplink::loses_packet() {
  const double loss = membership_.welcome().loss;
  if (loss == 0) return false;
  wire::Packet parsed;
  return wire::parse(packet(), parsed) == wire::ParseError::none &&
         parsed.bth.destination_qpn > last_management_qpn && random_.chance(loss);
}

/// The switch's copy goes first, so that a capture never shows an answer before its question.
void Uplink::forward() {
  for (; owed_ != 0; owed_ &= owed_ - 1) {
    const u32 to = first_of(owed_);
    const Instant sent = to == management_port ? std::chrono::steady_clock::now() : Instant{};
    if (backplane_.ring(port_, to).push(packet(), sent)) {
      stalled_ &= ~only(to);
      to_call_ |= only(to);
      calling_.wake();
    } else if ((stalled_ & only(to)) != 0) {
      count(station_.traffic.discarded);
    } else {
      return;
    }
  }
}

void Uplink::retry_held_packet() {
  owed_ &= backplane_.forwarding().up;
  forward();
  if (owed_ != 0) return;
  hold_limit_.cancel();
  end_.room_available();
}

void Uplink::drop_held_packet() {
  stalled_ |= only(first_of(owed_));
  hold_limit_.wake_after(longest_hold);  // a multicast packet may find another ring full
  retry_held_packet();
}

void Uplink::call_receivers() {
  for_each_port(std::exchange(to_call_, 0), [this](u32 to) { backplane_.station(to).call(port_); });
}

void Uplink::take_in() {
  if (!has_callers()) return;
  station_.busy = 1;
  taken_in_at_ = world_.now();
  const PortSet callers = station_.callers.exchange(0);
  follow_training();
  for_each_port(callers, [this](u32 from) { receive_from(from); });
  if (owed_ != 0) retry_held_packet();
}

void Uplink::receive_from(u32 port) {
  const bool writer_waits = backplane_.ring(port, port_).drain([this](const Ring::Arrival& arrival) {
    if (!link_) return;
    if (arrival.packet.empty()) return end_.receive_damaged();
    count(station_.traffic.packets_taken);
    count(station_.traffic.words_taken, arrival.packet.size() / sizeof(u32));
    end_.receive(arrival.packet);
  });
  if (!writer_waits) return;
  to_call_ |= only(port);
  calling_.wake();
}

/// All answers are out once the port has nothing more to send. A port that always has more sends responses
/// first and in turn, so they are out after a fair number of packets.
void Uplink::settle(bool more_to_run) {
  constexpr u64 packets_for_all_responses = 512;
  if (station_.busy.load(std::memory_order_relaxed) == 0) return;
  call_receivers();
  const u64 sent = station_.traffic.packets_sent.load(std::memory_order_relaxed);
  if (owed_ == 0 && !more_to_run) {
    oldest_unanswered_.reset();
    station_.answered_until.store(taken_in_at_, std::memory_order_release);
    station_.busy.store(0, std::memory_order_release);
  } else if (!oldest_unanswered_) {
    oldest_unanswered_ = Intake{taken_in_at_, sent};
  } else if (sent - oldest_unanswered_->packets_sent >= packets_for_all_responses) {
    station_.answered_until.store(oldest_unanswered_->time, std::memory_order_release);
    oldest_unanswered_.reset();
  }
}

bool Uplink::has_caught_up(u16 lid, CatchUp& progress) {
  const Forwarding& forwarding = backplane_.forwarding();
  const PortSet peer = forwarding.ports_of(lid) & forwarding.active & ~only(port_);
  if (peer == 0) return true;
  call_receivers();
  // The request has left here, then it has been answered there, and then the answer has been read here.
  const std::array<const Station*, 3> stops{&station_, &backplane_.station(first_of(peer)), &station_};
  for (; progress.stage < stops.size(); ++progress.stage) {
    if (!has_answered(*stops[progress.stage], progress.since)) {
      switch_check_.wake();
      return false;
    }
    progress.since = std::chrono::steady_clock::now();
  }
  return true;
}

}  // namespace barehca::model::fabric
