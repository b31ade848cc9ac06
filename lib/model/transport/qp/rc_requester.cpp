// The sending side of a reliable connection: go-back-N, with timeouts and RNR waits.
#include "lib/model/transport/qp/requester.hpp"

namespace barehca::model::transport {
namespace {

using wire::PacketKind;

/// Packets that may be unacknowledged; an ACK is asked for several times within it.
constexpr u64 window = 256;
constexpr u64 longest_ack_interval = window / 4;
constexpr u8 endless_rnr_retries = 7;
constexpr Duration shortest_wait_for_peer = std::chrono::milliseconds{8};
constexpr Duration longest_wait_for_peer = std::chrono::milliseconds{256};

/// In units of 10 us, by the code in an RNR NAK.
constexpr std::array<u32, 32> rnr_waits{65536, 1,    2,    3,    4,    6,     8,     12,    16,    24,   32,
                                        48,    64,   96,   128,  192,  256,   384,   512,   768,   1024, 1536,
                                        2048,  3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152};

Status status_of(wire::NakCode code) {
  switch (code) {
    case wire::NakCode::invalid_request:
      return Status::remote_invalid_request;
    case wire::NakCode::remote_access:
      return Status::remote_access;
    case wire::NakCode::remote_operation:
      return Status::remote_operation;
    default:
      return Status::bad_response;
  }
}

class RcRequester final : public Requester {
 public:
  explicit RcRequester(Qp& owner)
      : Requester{owner}, timer_{owner.adapter().world(), [this] { on_timer(); }} {}

  void start(u32 psn) override {
    Requester::start(psn);
    acked_ = awaited_ = next_ = unsent_ = first_sequence(psn);
  }

  void path_changed() override {
    retries_ = rnr_retries_ = 0;
    rewind();
  }

  void receive(const wire::Packet& response) override {
    const u64 sequence = sequence_from(acked_, response.bth.psn);
    if (sequence >= unsent_ || idle()) return;  // a duplicate, or an answer to nothing
    const bool is_acknowledge = response.bth.kind == PacketKind::acknowledge;
    const bool is_ack = is_acknowledge && response.aeth.kind == wire::AckKind::ack;
    // Every response also acknowledges all that came before it.
    if (!acknowledge(is_ack ? sequence + 1 : sequence)) return;
    if (!is_acknowledge) return take_data(response);
    if (!is_ack) take_nak(response.aeth);
  }

 private:
  enum class Wait : u8 { response, grace, rnr };

  [[nodiscard]] Status refusal(const Work& work) const override {
    const Operation operation = work.request.operation;
    const QpAttributes& attributes = qp().current();
    if (fetches_data(operation)) {
      const bool enabled = operation == Operation::read ? attributes.may_read : attributes.may_atomic;
      if (!enabled || attributes.reads_in_flight == 0 || !work.data.inline_bytes.empty()) {
        return Status::local_qp_operation;
      }
    }
    if (is_atomic(operation) && work.data.length != sizeof(u64)) return Status::local_length;
    return connected_refusal(work);
  }

  void abandon() override {
    sending_ = nullptr;
    timer_.cancel();
  }

  bool send_next(Transmitter& transmitter) override {
    if ((wait_ == Wait::rnr && timer_.pending()) || next_ - acked_ >= window) return false;
    if (sending_ == nullptr && fetched() < qp().current().messages_in_flight) sending_ = fetch();
    if (sending_ == nullptr) return false;

    Work& work = *sending_;
    if (work.status == Status::success && next_ < work.end) {
      if (must_wait_for_reads(work)) return false;
      if (fetches_data(work.request.operation)) {
        send_fetch(transmitter, work);
      } else {
        send_message_packet(transmitter, work);
      }
    }
    // A request that failed here stops the queue, and is completed once all before it are.
    const bool failed = work.status != Status::success;
    if (!failed && next_ == work.end) sending_ = work.next;
    return retire() && !failed;
  }

  [[nodiscard]] bool must_wait_for_reads(const Work& work) const {
    if (work.first != unsent_) return false;  // it has started already
    return (work.request.fence && reads_ > 0) ||
           (fetches_data(work.request.operation) && reads_ >= qp().current().reads_in_flight);
  }

  void send_message_packet(Transmitter& transmitter, Work& work) {
    wire::Headers headers = message_headers(work, next_);
    const u64 interval = std::min<u64>(qp().current().ack_interval, longest_ack_interval);
    headers.bth.ack_request = next_ + 1 == work.end || next_ + 1 - awaited_ >= interval;
    if (send_payload(transmitter, headers, work, next_)) {
      sent_up_to(next_ + 1, headers.bth.ack_request);
    } else {
      work.status = Status::local_protection;
    }
  }

  // A read that is sent again asks only for what is still missing.
  void send_fetch(Transmitter& transmitter, const Work& work) {
    const SendRequest& request = work.request;
    PacketKind kind = PacketKind::read_request;
    if (request.operation == Operation::compare_swap) kind = PacketKind::compare_swap;
    if (request.operation == Operation::fetch_add) kind = PacketKind::fetch_add;
    const u64 done = (next_ - work.first) * qp().current().mtu;
    wire::Headers headers = qp().headers(qp().current().path, kind, next_);
    headers.bth.ack_request = true;
    headers.reth = {request.remote_address + done, request.remote_key,
                    static_cast<u32>(work.data.length - done)};
    headers.atomic = {request.swap_or_add, request.compare};
    transmitter.begin(headers, 0);
    transmitter.finish();
    if (work.first == unsent_) ++reads_;
    sent_up_to(work.end, true);
  }

  void sent_up_to(u64 sequence, bool expects_response) {
    next_ = sequence;
    unsent_ = std::max(unsent_, sequence);
    if (!expects_response) return;
    awaited_ = sequence;
    if (!timer_.pending()) restart_timeout();
  }

  /// Completes what is finished. False if that put the QP in error.
  bool retire() {
    while (!idle() && (oldest()->status != Status::success || oldest()->end <= acked_)) {
      const Work& work = *oldest();
      if (sending_ == &work) sending_ = work.next;
      if (work.status == Status::success && fetches_data(work.request.operation)) --reads_;
      if (!complete_oldest(work.status)) return false;
    }
    return true;
  }

  /// Takes all before `sequence` as received. False if that cannot be, because a read or an atomic has
  /// lost its response, or if the QP is now in error.
  bool acknowledge(u64 sequence) {
    u64 reached = sequence;
    for (const Work* work = oldest(); reads_ > 0 && work != nullptr && work->first < sequence;
         work = work->next) {
      if (!fetches_data(work->request.operation)) continue;
      reached = std::max(acked_, work->first);
      break;
    }
    if (reached > acked_ && !advance(reached)) return false;
    if (reached < sequence) recover();
    return reached == sequence;
  }

  bool advance(u64 sequence) {
    acked_ = sequence;
    next_ = std::max(next_, acked_);
    awaited_ = std::max(awaited_, acked_);
    retries_ = rnr_retries_ = 0;
    recovering_ = false;
    restart_timeout();
    if (!retire()) return false;
    schedule();
    return true;
  }

  void take_data(const wire::Packet& response) {
    const Work& work = *oldest();
    const u32 mtu = qp().current().mtu;
    const u64 index = acked_ - work.first;
    std::array<u8, sizeof(u64)> original{};
    ConstBytes data = response.payload;
    bool expected = work.request.operation == Operation::read;
    if (response.bth.kind == PacketKind::atomic_acknowledge) {
      store(original.data(), response.atomic_original);
      data = original;
      expected = is_atomic(work.request.operation);
    }
    if (!expected || data.size() != share_of(work.data.length, index, mtu) ||
        wire::traits_of(response.bth.kind).last != (acked_ + 1 == work.end)) {
      complete_oldest(Status::bad_response);
    } else if (!qp().memory().scatter(work.data, index * mtu, data)) {
      complete_oldest(Status::local_protection);
    } else {
      advance(acked_ + 1);
    }
  }

  void take_nak(const wire::Aeth& aeth) {
    if (aeth.kind == wire::AckKind::rnr_nak) return wait_for_receiver(aeth.value);
    if (aeth.kind != wire::AckKind::nak) return;
    if (wire::NakCode{aeth.value} == wire::NakCode::sequence_error) return recover();
    complete_oldest(status_of(wire::NakCode{aeth.value}));
  }

  void wait_for_receiver(u8 timer_code) {
    if (wait_ == Wait::rnr && timer_.pending()) return;
    const u8 allowed = qp().current().path.rnr_retries;
    if (allowed != endless_rnr_retries && rnr_retries_++ >= allowed) {
      complete_oldest(Status::rnr_retry_exceeded);
      return;
    }
    retries_ = 0;
    rewind();
    wait_ = Wait::rnr;
    timer_.wake_after(std::chrono::microseconds{10} * rnr_waits[timer_code]);
  }

  // One loss shows in every packet that was already behind it, but costs only one retry.
  void recover() {
    if (!std::exchange(recovering_, true)) retry();
  }

  void retry() {
    if (retries_++ < qp().current().retries) {
      rewind();
      schedule();
    } else if (!qp().migrate()) {
      complete_oldest(Status::retry_exceeded);
    }
  }

  void rewind() {
    next_ = awaited_ = acked_;
    sending_ = oldest();
    timer_.cancel();
  }

  [[nodiscard]] Duration timeout() const {
    return Duration{4096} * (u64{1} << (qp().current().path.ack_timeout % 32));
  }

  void restart_timeout() {
    wait_ = Wait::response;
    if (acked_ < awaited_ && qp().current().path.ack_timeout != 0) {
      timer_.wake_after(timeout());
    } else {
      timer_.cancel();
    }
  }

  [[nodiscard]] bool peer_lags() {
    Link* const link = qp().port().trained_link();
    return link != nullptr && !link->has_caught_up(qp().current().path.dlid, catch_up_);
  }

  /// It grows with the lag, so that looking does not take the CPU that the peer is waiting for.
  [[nodiscard]] Duration wait_for_peer() const {
    const Duration lag = qp().adapter().world().now() - catch_up_.since;
    return std::max(timeout() / 2, std::clamp(lag, shortest_wait_for_peer, longest_wait_for_peer));
  }

  void on_timer() {
    if (qp().adapter().halted) return;
    const Card::Cause cause{qp().adapter().card, "timeout of QP", qp().setup().qpn};
    switch (wait_) {
      case Wait::rnr:
        return schedule();
      case Wait::response:
        // If the whole process was stalled, the response is in a queue and needs only a moment more.
        wait_ = Wait::grace;
        catch_up_ = {qp().adapter().world().now()};
        return timer_.wake_after(timeout() / 8);
      case Wait::grace:
        if (peer_lags()) return timer_.wake_after(wait_for_peer());
        recovering_ = false;
        return retry();
    }
  }

  u64 acked_ = 0;            // all before this is acknowledged
  u64 awaited_ = 0;          // a response has been asked for up to here
  u64 next_ = 0;             // the next to send, or to send again
  u64 unsent_ = 0;           // the first that was never sent
  Work* sending_ = nullptr;  // holds `next_`; null if that has yet to be fetched
  u32 reads_ = 0;            // reads and atomics under way
  u32 retries_ = 0;          // both since the last progress
  u32 rnr_retries_ = 0;
  bool recovering_ = false;
  Wait wait_ = Wait::response;
  CatchUp catch_up_;
  Task timer_;
};

}  // namespace

std::unique_ptr<Requester> make_rc_requester(Qp& qp) { return std::make_unique<RcRequester>(qp); }

}  // namespace barehca::model::transport
