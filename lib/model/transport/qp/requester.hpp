#pragma once

#include "lib/model/transport/qp/qp.hpp"
#include "lib/model/transport/qp/sequence.hpp"

namespace barehca::model::transport {

/// The sending side of a QP. This base keeps the requests that were fetched and are not yet complete.
class Requester : public PacketSource {
 public:
  explicit Requester(Qp& qp) : qp_{qp} {}
  ~Requester() override;

  virtual void start(u32 psn) { unassigned_ = first_sequence(psn); }
  [[nodiscard]] u32 next_psn() const { return psn_of(unassigned_); }
  [[nodiscard]] bool idle() const { return oldest_ == nullptr; }
  void schedule() { qp_.port().transmitter().queue_request(*this); }

  /// Completes all that is fetched or posted as flushed.
  void flush();

  virtual void receive(const wire::Packet& /*response*/) {}
  virtual void path_changed() {}

  bool take_turn(Transmitter& transmitter) final;

 protected:
  virtual bool send_next(Transmitter& transmitter) = 0;

  /// Why this service refuses a request outright, if it does.
  [[nodiscard]] virtual Status refusal(const Work& work) const = 0;

  /// Forgets its place in the requests, which are about to be flushed.
  virtual void abandon() {}

  /// The next request, checked and numbered. Null if there is none, or the QP's state starts none.
  Work* fetch();

  /// Completes the oldest request. After a failure every other has been flushed, and false is returned.
  bool complete_oldest(Status status);

  /// The headers of one packet of a send or an RDMA write on a connection.
  [[nodiscard]] wire::Headers message_headers(const Work& work, u64 sequence) const;

  /// Sends that packet. False if its payload cannot be read.
  [[nodiscard]] bool send_payload(Transmitter& transmitter, const wire::Headers& headers, const Work& work,
                                  u64 sequence) const;

  /// What RC and UC demand alike.
  [[nodiscard]] Status connected_refusal(const Work& work) const;

  [[nodiscard]] Qp& qp() const { return qp_; }
  [[nodiscard]] Work* oldest() const { return oldest_; }
  [[nodiscard]] u32 fetched() const { return fetched_; }

 private:
  Work* append_posted();
  void retire_oldest(Status status);

  Qp& qp_;
  Work* oldest_ = nullptr;
  Work* newest_ = nullptr;
  u32 fetched_ = 0;
  u64 unassigned_ = 0;
};

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::compare_swap || operation == Operation::fetch_add;
}

constexpr bool is_write(Operation operation) {
  return operation == Operation::write || operation == Operation::write_immediate;
}

/// True if data comes back, so that an ACK cannot complete it.
constexpr bool fetches_data(Operation operation) {
  return operation == Operation::read || is_atomic(operation);
}

std::unique_ptr<Requester> make_rc_requester(Qp& qp);
std::unique_ptr<Requester> make_uc_requester(Qp& qp);
std::unique_ptr<Requester> make_ud_requester(Qp& qp);
std::unique_ptr<Requester> make_raw_requester(Qp& qp);

}  // namespace barehca::model::transport
