#pragma once

#include "drivers/common/objects/completion_queue.hpp"
#include "drivers/common/objects/shared_receive_queue.hpp"

namespace barehca::common {

constexpr bool is_special(provider::QpKind kind) {
  return kind == provider::QpKind::smi || kind == provider::QpKind::gsi;
}
constexpr bool is_connected(provider::QpKind kind) {
  return kind == provider::QpKind::rc || kind == provider::QpKind::uc;
}

/// One piece of memory holds both rings. With no receive ring, its shape has no slots.
struct QpGeometry {
  RingShape send;
  RingShape receive;
  QpSizes granted;
  TransportLimits limits;

  [[nodiscard]] u32 bytes() const {
    return std::max(send.offset + send.bytes(), receive.offset + receive.bytes());
  }
};

/// A family's constructor ends with start(), and its destructor begins with stop().
class Qp : public provider::Qp {
 public:
  [[nodiscard]] Qpn number() const noexcept final { return rings_.qpn; }
  [[nodiscard]] QpSizes sizes() const noexcept final { return geometry_.granted; }
  detail::SendQueue* send_queue() noexcept final { return &rings_.send; }
  detail::ReceiveQueue* receive_queue() noexcept final { return &rings_.receive; }
  Posted post_packet(const provider::RawPacket& packet) noexcept final;
  void modify(QpState from, QpState to, const QpChange& change) final;
  QpAttributes query() final;
  [[nodiscard]] QpCounters counters() const noexcept final;

 protected:
  Qp(Core& core, const provider::QpSpec& spec, const QpGeometry& geometry);

  [[nodiscard]] Transport transport() const noexcept;
  [[nodiscard]] u32 index() const noexcept { return static_cast<u32>(value_of(number()) % core_.counts.qps); }

  /// Lays the rings out in `memory`, and lets polls find the QP.
  void start(u8* memory, const detail::SendPath* send, const detail::ReceivePath* receive) noexcept;
  void stop() noexcept;

  /// Makes the rings and records as a QP in reset has them.
  virtual void format_rings() noexcept = 0;

  /// Into a free slot, with its doorbell.
  virtual void put_packet(const provider::RawPacket& packet) noexcept = 0;

  /// Runs the command with a context that holds `attributes`.
  virtual void run_transition(Command command, const QpAttributes& attributes, const QpChange& change) = 0;

  /// Runs the command and decodes its answer. `known` tells which fields were ever set, and holds what
  /// the card cannot express.
  virtual QpAttributes run_query(Command command, const QpAttributes& known) = 0;

  /// The fields fixed at creation that every family's context has, under the same names.
  template <class Mailbox>
  [[nodiscard]] Image<Mailbox> context_of(const Mailbox& fields) const {
    Image<Mailbox> mailbox;
    mailbox.set(fields.local_qpn, number()).set(fields.transport, hw_transport()).set(fields.pd, pd_);
    mailbox.set(fields.send_cqn, send_cq_.number()).set(fields.receive_cqn, receive_cq_.number());
    if (srq_ != nullptr)
      mailbox.set(fields.has_srq, true).set(fields.srqn, srq_->number()).set(fields.no_credits, true);
    return mailbox;
  }

  /// The same for a card that is told the shape of the rings.
  template <class Mailbox>
  void put_ring_shapes(const Mailbox& fields, Image<Mailbox>& mailbox) const {
    mailbox.set(fields.log_send_depth, log2_up(geometry_.send.slots))
        .set(fields.log_send_stride_16, geometry_.send.log_stride_16());
    mailbox.set(fields.log_receive_depth, log2_up(geometry_.receive.slots));
    mailbox.set(fields.log_receive_stride_16, geometry_.receive.log_stride_16());
  }

  QpRings rings_;
  Core& core_;
  const provider::QpKind kind_;
  const u32 pd_;
  const QpGeometry geometry_;

 private:
  [[nodiscard]] HwTransport hw_transport() const noexcept;
  [[nodiscard]] Command reset_command() const noexcept;
  void open_queues(QpState state) noexcept;
  void purge_completions() noexcept;
  void empty_rings() noexcept;

  std::unique_ptr<NumberPool::Lease> lease_;  ///< QP0 and QP1 have fixed numbers.
  u8 special_port_;
  Cq& send_cq_;
  Cq& receive_cq_;
  Srq* srq_;
  const detail::SendPath* send_path_ = nullptr;
  const detail::ReceivePath* receive_path_ = nullptr;
  QpAttributes attributes_;  ///< As last set or queried.
  QpCounters before_reset_;
  OwnLines<u64> ids_;
  Flush::Entry flushed_sends_;
  Flush::Entry flushed_receives_;
  std::optional<Srq::Use> srq_use_;
};

}  // namespace barehca::common
