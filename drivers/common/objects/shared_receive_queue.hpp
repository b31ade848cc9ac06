#pragma once

#include "drivers/common/objects/core.hpp"

namespace barehca::common {

struct SrqGeometry {
  RingShape ring;
  SrqSizes granted;
};

/// The most that WQEs of at least 64 bytes grant, with one of them spare.
SrqGeometry srq_geometry(const SrqSizes& wanted, const CardLimits& card);

class Srq : public provider::Srq {
 public:
  [[nodiscard]] u32 number() const noexcept final { return lease_.number(); }
  [[nodiscard]] SrqSizes sizes() const noexcept final { return geometry_.granted; }
  SharedRing* receive_queue() noexcept final { return &ring_; }
  void arm(u32 limit) final;

 protected:
  /// The family then gives the ring its slots, links, record and path, and formats it.
  Srq(Core& core, const SrqGeometry& geometry);

  template <class Context>
  [[nodiscard]] u32 query_limit_in(const Context& fields) const {
    Image<Context> context;
    core_.firmware.run({.opcode = op::query_srq, .modifier = number(), .output = context});
    return context.get(fields.limit);
  }

  /// Hands the SRQ to the card until the result is destroyed.
  template <class Context>
  [[nodiscard]] Entered hand_over(const Image<Context>& context) const {
    return {core_.firmware,
            {.opcode = op::sw2hw_srq, .modifier = number(), .input = context},
            take_back(op::hw2sw_srq, number())};
  }

  SharedRing ring_;
  Core& core_;
  const SrqGeometry geometry_;

 private:
  std::vector<u64> ids_;
  std::vector<u32> next_;
  NumberPool::Lease lease_;
};

}  // namespace barehca::common
