#pragma once

#include "lib/model/mlx4/completion_queue.hpp"
#include "lib/model/mlx4/qp_context.hpp"
#include "lib/model/mlx4/receive_queues.hpp"
#include "lib/model/mlx4/send_queue.hpp"

namespace barehca::model::mlx4 {

/// A QP outside RESET: its context, and the engine's way to its rings and CQs.
class QueuePair final : transport::WorkQueues {
 public:
  /// `context` is as RST2INIT latched it; for a special QP, with the port that its number stands for.
  QueuePair(Hca& hca, u32 number, transport::Service service, const Image<Qpc>& context);

  [[nodiscard]] u32 number() const { return setup_.qpn; }
  [[nodiscard]] u32 uar() const { return context_.get(qpc.uar); }

  void modify(const Transition& transition, const Image<QpTransition>& mailbox, bool announce_drain);
  void enter_error();
  [[nodiscard]] const Image<Qpc>& current_context();
  void close();

  void ring_doorbell();

  /// A doorbell that carries its WQE.
  void ring_blueflame(ConstBytes copy);

  /// Takes what has been posted, if anything, as if its doorbell had rung. Says how many WQEs that was.
  u32 take_posted();

 private:
  /// Both rings lie in one buffer: first the one with the larger stride, or else the send ring.
  struct Rings {
    Rings(const Hca& hca, const Image<Qpc>& context);
    [[nodiscard]] u64 bytes() const { return send.bytes() + (receive ? receive->bytes() : 0); }

    WorkRing send;
    std::optional<WorkRing> receive;
  };

  bool fetch_send(transport::SendRequest& request, transport::SegmentList& data) override;
  bool fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data) override;
  void complete(const transport::Completion& completion) override;
  void raise(transport::QpEvent event) override;

  void check_latched(const Image<Qpc>& context, u32 taken) const;
  void check_connection(const Image<Qpc>& context) const;
  void check_schedule_queue(const Image<QpPath>& path) const;
  [[nodiscard]] bool in_error() const { return transport_->state() == transport::QpState::error; }

  Hca& hca_;
  Image<Qpc> context_;
  ObjectEntries entries_;
  std::shared_ptr<CompletionQueue> send_cq_;
  std::shared_ptr<CompletionQueue> receive_cq_;
  std::shared_ptr<SharedReceiveQueue> srq_;
  transport::QpSetup setup_;
  Rings rings_;
  Buffer buffer_;
  SendQueue sends_;
  std::optional<ReceiveQueue> receives_;
  std::unique_ptr<transport::QueuePair> transport_;
};

}  // namespace barehca::model::mlx4
