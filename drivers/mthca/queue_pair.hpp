#pragma once

#include "drivers/mthca/completion_queue.hpp"
#include "drivers/mthca/shared_receive_queue.hpp"

namespace barehca::mthca {

class Qp final : public provider::Qp {
 public:
  Qp(Hca& hca, const provider::QpSpec& spec);
  ~Qp() override;

  [[nodiscard]] Qpn number() const noexcept override { return rings_.qpn; }
  [[nodiscard]] QpSizes sizes() const noexcept override { return geometry_.granted; }
  detail::SendQueue* send_queue() noexcept override { return &rings_.send; }
  detail::ReceiveQueue* receive_queue() noexcept override { return &rings_.receive; }
  Posted post_packet(const provider::RawPacket& packet) noexcept override;
  void modify(QpState from, QpState to, const QpChange& change) override;
  QpAttributes query() override;
  [[nodiscard]] QpCounters counters() const noexcept override;

 private:
  [[nodiscard]] bool is_special() const noexcept { return !lease_; }
  [[nodiscard]] common::Command reset_command() const noexcept;
  [[nodiscard]] Image<layout::QpMailbox> fixed_context() const;
  void set_up_rings();
  void open_queues(QpState state) noexcept;
  void purge_completions() noexcept;
  void empty_rings() noexcept;

  QpRings rings_;
  Hca& hca_;
  provider::QpKind kind_;
  u8 special_port_;
  u32 pd_;
  Cq& send_cq_;
  Cq& receive_cq_;
  Srq* srq_;
  QpGeometry geometry_;
  QpAttributes attributes_;  ///< As last set or queried.
  QpCounters before_reset_;
  std::vector<u64> ids_;
  std::unique_ptr<common::NumberPool::Lease> lease_;  ///< QP0 and QP1 have fixed numbers.
  u32 index_;
  common::IcmTable::Hold context_, extended_context_, read_buffers_;
  DoorbellSeat seat_;
  DoorbellSeat::Record send_record_{}, receive_record_{};
  RingMemory memory_;
};

}  // namespace barehca::mthca
