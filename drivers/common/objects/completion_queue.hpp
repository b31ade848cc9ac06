#pragma once

#include "drivers/common/objects/core.hpp"

namespace barehca::common {

class Cq : public provider::Cq {
 public:
  [[nodiscard]] u32 number() const noexcept final { return lease_.number(); }

  /// One entry stays empty, so that the card can tell a full ring from an empty one.
  [[nodiscard]] u32 depth() const noexcept final { return ring_.mask; }

  detail::CompletionRing* ring() noexcept final { return &ring_; }
  void resize(u32 depth) final;
  void purge(const QpRings& qp) noexcept { path_.purge(ring_, qp); }

 protected:
  /// The family then gives the ring its entries, its record and its doorbell.
  Cq(Core& core, u32 depth, const CompletionPath& path);

  /// Has the card switch to a new ring of that size, and moves the waiting entries there.
  virtual void move_to_new_ring(u32 entries) = 0;

  [[nodiscard]] u32 index() const noexcept { return lease_.index(); }
  [[nodiscard]] u32 entries() const noexcept { return ring_.mask + 1; }
  [[nodiscard]] u32 waiting() const noexcept { return path_.waiting(ring_); }

  /// The doorbell that arms a CQ which has an arm record.
  void ring_arm_doorbell(u32 sequence, Wake wake, u32 consumed) const noexcept;

  CompletionRing ring_;
  Core& core_;

 private:
  CompletionPath path_;
  NumberPool::Lease lease_;
};

constexpr ArmCommand arm_command(Wake wake) {
  return wake == Wake::solicited ? ArmCommand::solicited : ArmCommand::any;
}

}  // namespace barehca::common
