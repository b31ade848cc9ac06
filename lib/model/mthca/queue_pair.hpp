#pragma once

#include "lib/model/mthca/completion_queue.hpp"
#include "lib/model/mthca/qp_context.hpp"
#include "lib/model/mthca/responder_slots.hpp"
#include "lib/model/mthca/work_queues.hpp"

namespace barehca::model::mthca {

/// A QP outside RESET: its context, and the engine's way to its rings and CQs.
class QueuePair final : transport::WorkQueues {
 public:
  /// `context` is as RST2INIT latched it.
  QueuePair(Hca& hca, u32 number, transport::Service service, const Image<Qpc>& context);

  [[nodiscard]] u32 number() const { return setup_.qpn; }
  [[nodiscard]] u32 uar() const { return context_.get(qpc.uar); }

  void modify(const Transition& transition, const Image<QpTransition>& mailbox, bool announce_drain);
  void enter_error();
  [[nodiscard]] const Image<Qpc>& current_context();
  void close();

  QpRings& rings() { return *rings_; }

  /// Reports a send doorbell that comes before RTS.
  void check_may_send() const;

  /// The rings hold new WQEs, to execute or to flush.
  void notify() { transport_->notify_send(); }

 private:
  bool fetch_send(transport::SendRequest& request, transport::SegmentList& data) override;
  bool fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data) override;
  void complete(const transport::Completion& completion) override;
  void raise(transport::QpEvent event) override;

  void check_latched(const Image<Qpc>& context, u32 taken) const;
  void check_message_sizes(const Image<Qpc>& context) const;
  std::optional<ReportRing::Slot> format(const transport::Completion& completion);
  [[nodiscard]] bool in_error() const { return transport_->state() == transport::QpState::error; }

  Hca& hca_;
  Image<Qpc> context_;
  IcmEntry place_;
  IcmEntry extended_place_;
  std::shared_ptr<CompletionQueue> send_cq_;
  std::shared_ptr<CompletionQueue> receive_cq_;
  std::shared_ptr<SharedReceiveQueue> srq_;
  transport::QpSetup setup_;
  std::unique_ptr<QpRings> rings_;
  std::unique_ptr<ResponderSlots> responder_slots_;
  std::unique_ptr<transport::QueuePair> transport_;
};

}  // namespace barehca::model::mthca
