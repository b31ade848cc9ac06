#pragma once

#include "drivers/mthca/geometry.hpp"
#include "drivers/mthca/hca.hpp"

namespace barehca::mthca {

class Srq final : public provider::Srq {
 public:
  Srq(Hca& hca, u32 pd, const SrqSizes& sizes);

  [[nodiscard]] u32 number() const noexcept override { return lease_.number(); }
  [[nodiscard]] SrqSizes sizes() const noexcept override { return geometry_.granted; }
  SharedRing* receive_queue() noexcept override { return &ring_; }
  void arm(u32 limit) override;
  u32 query_limit() override;

 private:
  Image<layout::SrqContext> prepare(u32 pd);

  SharedRing ring_;
  Hca& hca_;
  SrqGeometry geometry_;
  std::vector<u64> ids_;
  std::vector<u32> next_;
  common::NumberPool::Lease lease_;
  common::IcmTable::Hold backing_;
  DoorbellSeat seat_;
  RingMemory memory_;
  common::Entered owned_by_card_;
};

}  // namespace barehca::mthca
