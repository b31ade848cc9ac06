#pragma once

#include "lib/model/transport/qp/qp.hpp"
#include "lib/model/transport/qp/sequence.hpp"

namespace barehca::model::transport {

/// The receiving side of a QP. This base keeps the receive request that is being filled.
class Responder : public PacketSource {
 public:
  explicit Responder(Qp& qp) : qp_{qp} {}

  void start(u32 psn) { expected_ = first_sequence(psn); }
  [[nodiscard]] u32 next_psn() const { return psn_of(expected_); }

  /// A request packet that has passed the checks of path and partition.
  virtual void receive(const wire::Packet& packet, u16 pkey_index) = 0;

  /// Asks the port for a turn, if it has something to send.
  virtual void schedule() {}
  bool take_turn(Transmitter& /*transmitter*/) override { return false; }

  /// Completes the receive in hand as flushed, and all that are posted unless they are an SRQ's.
  /// True if there was one.
  bool flush();

 protected:
  /// Makes sure that a receive is in hand. False if none is posted.
  bool hold_receive();

  /// Puts bytes in the receive in hand. On failure the receive has been completed with the result.
  [[nodiscard]] Status fill_receive(u64 offset, ConstBytes bytes);

  /// Completes the receive in hand with a message whose last packet this is.
  void deliver(const wire::Packet& packet, u64 byte_count, u16 pkey_index);

  [[nodiscard]] Qp& qp() const { return qp_; }
  [[nodiscard]] u64 expected() const { return expected_; }
  void expect(u64 sequence) { expected_ = sequence; }

 private:
  void fail_receive(Status status);

  Qp& qp_;
  u64 expected_ = 0;
  bool holding_ = false;
  ReceiveRequest request_;
  SegmentList buffers_;
};

/// Puts the packets of sends and RDMA writes together, as RC and UC do alike.
class ConnectedResponder : public Responder {
 public:
  using Responder::Responder;

 protected:
  enum class Outcome : u8 {
    accepted,
    no_receive,  // nothing has changed
    invalid,
    denied,
    receive_too_short,  // in these two the receive has been completed in error
    receive_unusable,
  };

  /// Takes the next packet, in sequence, of a send or an RDMA write.
  Outcome assemble(const wire::Packet& packet, u16 pkey_index);

  [[nodiscard]] bool within_message() const { return message_ != Message::none; }
  void drop_message() { message_ = Message::none; }

 private:
  enum class Message : u8 { none, send, write };

  Outcome place_send(const wire::Packet& packet);
  Outcome place_write(const wire::Packet& packet);

  Message message_ = Message::none;
  u64 received_ = 0;
  wire::Reth target_;
};

std::unique_ptr<Responder> make_rc_responder(Qp& qp);
std::unique_ptr<Responder> make_uc_responder(Qp& qp);
std::unique_ptr<Responder> make_datagram_responder(Qp& qp);

}  // namespace barehca::model::transport
