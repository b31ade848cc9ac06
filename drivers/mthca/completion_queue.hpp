#pragma once

#include "drivers/mthca/hca.hpp"

namespace barehca::mthca {

class Cq final : public provider::Cq {
 public:
  Cq(Hca& hca, u32 depth);

  [[nodiscard]] u32 number() const noexcept override { return lease_.number(); }

  /// One entry stays empty, so that the card can tell a full ring from an empty one.
  [[nodiscard]] u32 depth() const noexcept override { return ring_.mask; }

  CompletionRing* ring() noexcept override { return &ring_; }
  void arm(Wake wake) noexcept override;
  void resize(u32 depth) override;

 private:
  Image<layout::CqContext> prepare(u32 entries);

  CompletionRing ring_;
  Hca& hca_;
  common::NumberPool::Lease lease_;
  common::IcmTable::Hold backing_;
  DoorbellSeat seat_;
  DoorbellSeat::Record arm_record_;
  common::Doorbell doorbell_;
  std::unique_ptr<RingMemory> memory_;
  common::Entered owned_by_card_;
};

}  // namespace barehca::mthca
