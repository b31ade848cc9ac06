#include "lib/model/transport/qp/qp.hpp"

#include "lib/model/transport/qp/requester.hpp"
#include "lib/model/transport/qp/responder.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model::transport {
namespace {

// How often a QP in error looks for receives to flush: quickly at first, then seldom.
constexpr Duration first_flush_interval = std::chrono::microseconds{250};
constexpr Duration last_flush_interval = std::chrono::milliseconds{128};
constexpr u32 smallest_mtu = 256;

bool partitions_match(u16 ours, u16 theirs) {
  constexpr u16 full_member = 0x8000;
  const auto partition = [](u16 pkey) { return pkey & ~full_member; };
  return partition(ours) != 0 && partition(ours) == partition(theirs) && ((ours | theirs) & full_member) != 0;
}

bool came_along(const Path& path, const wire::Packet& packet, const Port& arrival) {
  return arrival.number() == path.port && packet.lrh.slid == path.dlid;
}

std::unique_ptr<Requester> make_requester(Qp& qp) {
  switch (qp.setup().service) {
    case Service::rc:
      return make_rc_requester(qp);
    case Service::uc:
      return make_uc_requester(qp);
    case Service::ud:
      return make_ud_requester(qp);
    default:
      return make_raw_requester(qp);
  }
}

std::unique_ptr<Responder> make_responder(Qp& qp) {
  switch (qp.setup().service) {
    case Service::rc:
      return make_rc_responder(qp);
    case Service::uc:
      return make_uc_responder(qp);
    default:
      return make_datagram_responder(qp);
  }
}

}  // namespace

Qp::Qp(Adapter& adapter, const QpSetup& setup, const QpAttributes& attributes, WorkQueues& queues)
    : adapter_{adapter},
      setup_{setup},
      queues_{queues},
      housekeeping_{adapter.world(), [this] { keep_house(); }},
      requester_{make_requester(*this)},
      responder_{make_responder(*this)} {
  adopt(attributes);
  (is_special() ? special_slot() : adapter_.qps[setup_.qpn]) = this;
}

Qp::~Qp() {
  if (is_special()) {
    special_slot() = nullptr;
  } else {
    adapter_.qps.erase(setup_.qpn);
  }
}

Qp*& Qp::special_slot() const { return port().special_qps[setup_.service == Service::smi ? 0 : 1]; }

wire::Transport Qp::transport() const {
  if (setup_.service == Service::rc) return wire::Transport::rc;
  return setup_.service == Service::uc ? wire::Transport::uc : wire::Transport::ud;
}

QpAttributes Qp::attributes() const {
  QpAttributes now = attributes_;
  now.send_psn = requester_->next_psn();
  now.receive_psn = responder_->next_psn();
  return now;
}

void Qp::adopt(const QpAttributes& attributes) {
  attributes_ = attributes;
  attributes_.mtu = std::clamp(attributes.mtu, smallest_mtu, wire::max_payload_size);
  check_path(attributes_.path);
  // An alternate path may be left unset until it is armed.
  if (attributes_.migration != Migration::migrated && adapter_.has_port(attributes_.alternate.port)) {
    check_path(attributes_.alternate);
  }
}

void Qp::check_path(Path& path) const {
  if (!adapter_.has_port(path.port)) {
    adapter_.card.report(transport_rules.path_index, "gave QP {:#x} port {}", setup_.qpn, path.port);
    path.port = 1;
  }
  const Port& from = adapter_.port(path.port);
  if (path.pkey_index >= from.settings.pkeys.size()) {
    adapter_.card.report(transport_rules.path_index, "gave QP {:#x} P_Key index {}", setup_.qpn,
                         path.pkey_index);
  }
  check_gid(path, from);
}

bool Qp::check_gid(const Path& path, const Port& from) const {
  if (!path.has_grh || path.gid_index < from.settings.guids.size()) return true;
  adapter_.card.report(transport_rules.path_index, "gave QP {:#x} GID index {}", setup_.qpn, path.gid_index);
  return false;
}

void Qp::modify(QpState to, const QpAttributes& attributes) {
  if (to == QpState::error) return enter_error();
  QpAttributes next = attributes;
  if (is_special()) next.path.port = attributes_.path.port;
  const bool migrating = attributes_.migration == Migration::armed && next.migration == Migration::migrated &&
                         state_ >= QpState::rts;
  if (migrating) next.migration = Migration::armed;
  adopt(next);

  if (state_ == QpState::init && to == QpState::rtr) responder_->start(next.receive_psn);
  if (state_ == QpState::rtr && to == QpState::rts) requester_->start(next.send_psn);
  if (to != QpState::sqd) {
    state_ = to;
  } else if (state_ == QpState::rts) {
    state_ = QpState::draining;
    if (requester_->idle()) sends_drained();
  }
  if (migrating) migrate();
  requeue();
}

// The port may have changed, and work that had to wait may now be allowed.
void Qp::requeue() {
  requester_->leave_queue();
  responder_->leave_queue();
  if (state_ == QpState::rts || state_ == QpState::draining) requester_->schedule();
  responder_->schedule();
}

void Qp::notify_send() {
  if (state_ == QpState::rts) requester_->schedule();
  if (state_ == QpState::sqe || state_ == QpState::error) {
    flush_interval_ = first_flush_interval;
    housekeeping_.wake();
  }
}

void Qp::fail() {
  if (state_ == QpState::error) return;
  doomed_ = true;
  housekeeping_.wake();
}

void Qp::keep_house() {
  if (adapter_.halted) return;
  const Card::Cause cause{adapter_.card, "flush of QP", setup_.qpn};
  if (doomed_ && state_ != QpState::error) {
    queues_.raise(QpEvent::catastrophic_error);
    return enter_error();
  }
  if (state_ == QpState::sqe || state_ == QpState::error) requester_->flush();
  if (state_ != QpState::error || setup_.srq_pd) return;
  flush_interval_ =
      responder_->flush() ? first_flush_interval : std::min(2 * flush_interval_, last_flush_interval);
  housekeeping_.wake_after(flush_interval_);
}

void Qp::send_failed() {
  if (setup_.service == Service::rc) return enter_error();
  state_ = QpState::sqe;
  requester_->flush();
}

void Qp::enter_error() {
  const bool was_in_error = std::exchange(state_, QpState::error) == QpState::error;
  requester_->flush();
  responder_->flush();
  if (setup_.srq_pd) {
    if (!was_in_error) queues_.raise(QpEvent::last_wqe_reached);
    return;
  }
  flush_interval_ = first_flush_interval;
  housekeeping_.wake_after(flush_interval_);
}

void Qp::sends_drained() {
  if (state_ != QpState::draining) return;
  state_ = QpState::sqd;
  if (attributes_.announce_drain) queues_.raise(QpEvent::send_queue_drained);
}

bool Qp::migrate() {
  if (attributes_.migration != Migration::armed || !is_connected()) return false;
  if (!adapter_.has_port(attributes_.alternate.port)) {
    queues_.raise(QpEvent::path_migration_failed);
    return false;
  }
  attributes_.path = attributes_.alternate;
  attributes_.migration = Migration::migrated;
  requester_->path_changed();
  requeue();
  queues_.raise(QpEvent::path_migrated);
  return true;
}

// A peer clears MigReq while it has an alternate path loaded, and sets it once it has moved there.
bool Qp::follow_migration(const wire::Packet& packet, const Port& arrival) {
  if (attributes_.migration == Migration::armed && packet.bth.migrated) {
    if (came_along(attributes_.alternate, packet, arrival)) return migrate();
    queues_.raise(QpEvent::path_migration_failed);
    return false;
  }
  if (!came_along(attributes_.path, packet, arrival)) return false;
  if (attributes_.migration == Migration::rearm && !packet.bth.migrated)
    attributes_.migration = Migration::armed;
  return true;
}

std::optional<u16> Qp::match_partition(u16 pkey) const {
  const PortSettings& settings = port().settings;
  if (setup_.service == Service::smi) return 0;
  if (setup_.service != Service::gsi) {
    const u16 index = attributes_.path.pkey_index;
    return partitions_match(settings.pkey(index), pkey) ? std::optional{index} : std::nullopt;
  }
  for (std::size_t index = 0; index < settings.pkeys.size(); ++index) {
    if (partitions_match(settings.pkeys[index], pkey)) return static_cast<u16>(index);
  }
  return std::nullopt;
}

void Qp::receive(const wire::Packet& packet, Port& arrival) {
  if (state_ == QpState::init || state_ == QpState::error || packet.bth.transport != transport()) return;
  const Card::Cause cause{adapter_.card, "packet for QP", setup_.qpn};
  if (is_connected() ? !follow_migration(packet, arrival) : &arrival != &port()) return;
  const auto pkey_index = match_partition(packet.bth.pkey);
  if (!pkey_index) {
    ++arrival.counters.p_key_violations;
    return;
  }
  if (wire::traits_of(packet.bth.kind).response) return requester_->receive(packet);
  if (state_ == QpState::rtr && is_connected() && !std::exchange(established_, true)) {
    queues_.raise(QpEvent::communication_established);
  }
  responder_->receive(packet, *pkey_index);
}

wire::Headers Qp::headers(const Path& path, wire::PacketKind kind, u64 sequence) const {
  const PortSettings& settings = port().settings;
  const u8 level = path.service_level & 0xf;
  wire::Headers result{
      .lrh = {settings.lane_of_service_level[level], level, path.dlid,
              settings.source_lid(path.source_path_bits)},
      .bth = {.transport = transport(),
              .kind = kind,
              .migrated = attributes_.migration == Migration::migrated,
              .pkey = settings.pkey(attributes_.path.pkey_index),
              .destination_qpn = attributes_.remote_qpn,
              .psn = psn_of(sequence)},
  };
  if (path.has_grh) {
    result.grh = {path.traffic_class, path.flow_label, path.hop_limit, settings.gid(path.gid_index),
                  path.dgid};
  }
  return result;
}

}  // namespace barehca::model::transport
