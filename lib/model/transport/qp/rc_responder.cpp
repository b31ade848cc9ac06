// The receiving side of a reliable connection. It sends in PSN order: first the data of reads and atomics,
// then one ACK or NAK for all that has arrived since the last.
#include "lib/model/transport/qp/responder.hpp"

namespace barehca::model::transport {
namespace {

using wire::AckKind;
using wire::NakCode;
using wire::PacketKind;

constexpr u32 largest_read = u32{1} << 31;

/// A read or an atomic, remembered so that it can be answered again without being executed again.
struct Fetch {
  u64 first;
  u64 end;
  u64 resumed_at;  // where the latest answer began
  u64 next;        // the next packet to send; `end` if there is none
  bool answered;   // in full, at least once
  u32 msn;
  wire::Reth source;
  std::optional<u64> original;  // what an atomic found
};

struct Refusal {
  AckKind kind;
  u8 value;
  u64 sequence;
};

PacketKind read_response_kind(bool first, bool last) {
  if (first) return last ? PacketKind::read_response_only : PacketKind::read_response_first;
  return last ? PacketKind::read_response_last : PacketKind::read_response_middle;
}

class RcResponder final : public ConnectedResponder {
 public:
  using ConnectedResponder::ConnectedResponder;

  void receive(const wire::Packet& packet, u16 pkey_index) override {
    if (failing_) return;
    const u64 sequence = sequence_from(expected() - psn_range / 2, packet.bth.psn);
    if (sequence < expected()) {
      repeat(packet, sequence);
    } else if (sequence > expected()) {
      if (!stalled_) refuse(AckKind::nak, static_cast<u8>(NakCode::sequence_error));
    } else {
      stalled_ = false;
      refusal_.reset();
      if (is_fetch(packet)) {
        start_fetch(packet);
      } else {
        take_message_packet(packet, pkey_index);
      }
    }
    schedule();
  }

  void schedule() override {
    if (has_output()) qp().port().transmitter().queue_response(*this);
  }

  bool take_turn(Transmitter& transmitter) override {
    const Card::Cause cause{qp().adapter().card, "response of QP", qp().setup().qpn};
    if (unanswered_ < fetches_.size()) {
      answer(transmitter, fetches_[unanswered_]);
      while (unanswered_ < fetches_.size() && fetches_[unanswered_].next == fetches_[unanswered_].end)
        ++unanswered_;
    } else {
      acknowledge(transmitter);
    }
    return has_output();
  }

 private:
  static bool is_fetch(const wire::Packet& packet) { return packet.bth.kind >= PacketKind::read_request; }

  [[nodiscard]] bool has_output() const {
    return qp().state() != QpState::error && (ack_due_ || refusal_ || unanswered_ < fetches_.size());
  }

  void take_message_packet(const wire::Packet& packet, u16 pkey_index) {
    switch (assemble(packet, pkey_index)) {
      case Outcome::accepted:
        expect(expected() + 1);
        if (!within_message()) ++msn_;
        ack_due_ = ack_due_ || packet.bth.ack_request;
        return;
      case Outcome::no_receive:
        return refuse(AckKind::rnr_nak, qp().current().min_rnr_timer);
      case Outcome::invalid:
        return fail(NakCode::invalid_request, QpEvent::invalid_request);
      case Outcome::denied:
        return fail(NakCode::remote_access, QpEvent::access_error);
      case Outcome::receive_too_short:
        return fail(NakCode::invalid_request, std::nullopt);
      case Outcome::receive_unusable:
        return fail(NakCode::remote_operation, std::nullopt);
    }
  }

  void start_fetch(const wire::Packet& packet) {
    const QpAttributes& attributes = qp().current();
    const bool is_read = packet.bth.kind == PacketKind::read_request;
    const bool valid = is_read ? attributes.allow_read && packet.reth.length <= largest_read
                               : attributes.allow_atomic && packet.reth.address % sizeof(u64) == 0;
    if (!valid || within_message() || !make_room())
      return fail(NakCode::invalid_request, QpEvent::invalid_request);

    const std::optional<u64> original = is_read ? std::nullopt : execute_atomic(packet);
    if (is_read ? !qp().memory().allows(packet.reth, Right::remote_read) : !original) {
      return fail(NakCode::remote_access, QpEvent::access_error);
    }
    const u64 first = expected();
    expect(first + packets_for(packet.reth.length, attributes.mtu));
    fetches_.push_back({first, expected(), first, first, false, ++msn_, packet.reth, original});
    ack_due_ = false;  // its response acknowledges all before it
  }

  /// Forgets the oldest fetches as the depth demands. False if the requester has too many in flight.
  bool make_room() {
    while (!fetches_.empty() && fetches_.size() >= qp().current().responder_depth) {
      if (!fetches_.front().answered) return false;
      fetches_.erase(fetches_.begin());
      if (unanswered_ > 0) --unanswered_;
    }
    return qp().current().responder_depth > 0;
  }

  // Atomic with respect to this card only, as on the real ones. Memory is in the host's byte order.
  [[nodiscard]] std::optional<u64> execute_atomic(const wire::Packet& packet) const {
    const Memory memory = qp().memory();
    std::array<u8, sizeof(u64)> bytes{};
    if (!memory.read(packet.reth.key, packet.reth.address, Right::remote_atomic, bytes)) return std::nullopt;
    const auto original = load<u64>(bytes.data());
    const bool adds = packet.bth.kind == PacketKind::fetch_add;
    if (!adds && original != packet.atomic.compare) return original;
    store(bytes.data(), packet.atomic.swap_or_add + (adds ? original : 0));
    if (!memory.write(packet.reth.key, packet.reth.address, Right::remote_atomic, bytes)) return std::nullopt;
    return original;
  }

  void repeat(const wire::Packet& packet, u64 sequence) {
    if (!is_fetch(packet)) {
      ack_due_ = true;
      return;
    }
    for (std::size_t index = 0; index < fetches_.size(); ++index) {
      Fetch& fetch = fetches_[index];
      if (sequence < fetch.first || sequence >= fetch.end) continue;
      fetch.resumed_at = fetch.next = sequence;
      unanswered_ = std::min(unanswered_, index);
    }
  }

  /// After one refusal, all is ignored until the refused packet comes again.
  void refuse(AckKind kind, u8 value) {
    refusal_ = {kind, value, expected()};
    stalled_ = true;
  }

  /// The QP enters error once the requester has been told.
  void fail(NakCode code, std::optional<QpEvent> event) {
    refuse(AckKind::nak, static_cast<u8>(code));
    failing_ = true;
    failure_event_ = event;
  }

  void answer(Transmitter& transmitter, Fetch& fetch) {
    const QpAttributes& attributes = qp().current();
    const u64 sequence = fetch.next;
    const bool last = sequence + 1 == fetch.end;
    if (sequence == fetch.end) return;
    const PacketKind kind = fetch.original ? PacketKind::atomic_acknowledge
                                           : read_response_kind(sequence == fetch.resumed_at, last);
    wire::Headers headers = qp().headers(attributes.path, kind, sequence);
    headers.aeth = {AckKind::ack, wire::Aeth::no_credit_count, fetch.msn};
    headers.atomic_original = fetch.original.value_or(0);

    const u64 index = sequence - fetch.first;
    const Bytes payload = transmitter.begin(headers, share_of(fetch.source.length, index, attributes.mtu));
    if (!qp().memory().read(fetch.source.key, fetch.source.address + index * attributes.mtu,
                            Right::remote_read, payload)) {
      return abort_read(fetch);
    }
    transmitter.finish();
    ++fetch.next;
    fetch.answered = fetch.answered || last;
  }

  // The region went away after the request was accepted.
  void abort_read(const Fetch& fetch) {
    fail(NakCode::remote_access, QpEvent::access_error);
    refusal_->sequence = fetch.next;
    unanswered_ = fetches_.size();
  }

  void acknowledge(Transmitter& transmitter) {
    const Refusal verdict =
        refusal_.value_or(Refusal{AckKind::ack, wire::Aeth::no_credit_count, expected() - 1});
    wire::Headers headers = qp().headers(qp().current().path, PacketKind::acknowledge, verdict.sequence);
    headers.aeth = {verdict.kind, verdict.value, msn_};
    transmitter.begin(headers, 0);
    transmitter.finish();
    ack_due_ = false;
    refusal_.reset();
    if (!failing_) return;
    if (failure_event_) qp().queues().raise(*failure_event_);
    qp().enter_error();
  }

  std::vector<Fetch> fetches_;  // oldest first
  std::size_t unanswered_ = 0;  // no fetch before this one has anything to send
  u32 msn_ = 0;
  bool ack_due_ = false;
  std::optional<Refusal> refusal_;
  bool stalled_ = false;
  bool failing_ = false;
  std::optional<QpEvent> failure_event_;
};

}  // namespace

std::unique_ptr<Responder> make_rc_responder(Qp& qp) { return std::make_unique<RcResponder>(qp); }

}  // namespace barehca::model::transport
