#pragma once

#include <map>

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
  [[nodiscard]] u32 outstanding() const noexcept final;
  void arm(u32 limit) final;

  /// Notes, while it lives, that a QP completes the SRQ's receives on that CQ.
  class Use : barehca::Immovable {
   public:
    Use(Srq& srq, const provider::Cq& cq) : cqs_{srq.cqs_}, cq_{&cq} { ++cqs_[cq_]; }
    ~Use() {
      if (--cqs_[cq_] == 0) cqs_.erase(cq_);
    }

   private:
    std::map<const provider::Cq*, u32>& cqs_;
    const provider::Cq* cq_;
  };

  /// Once the card is stopped: frees a receive that it will never complete, and returns its id.
  std::optional<u64> give_up_one() noexcept;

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
  OwnLines<u64> ids_;
  OwnLines<SharedRing::Holder> holders_;
  OwnLines<u32> order_;
  NumberPool::Lease lease_;
  std::map<const provider::Cq*, u32> cqs_;
  u32 last_given_up_ = 0;
};

}  // namespace barehca::common
