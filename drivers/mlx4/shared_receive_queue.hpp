#pragma once

#include "drivers/common/objects/shared_receive_queue.hpp"
#include "drivers/mlx4/hca.hpp"

namespace barehca::mlx4 {

class Srq final : public common::Srq {
 public:
  Srq(Hca& hca, u32 pd, const SrqSizes& sizes)
      : common::Srq{hca.core, common::srq_geometry(sizes, hca.card.limits)},
        context_{hca.card.icm.srqc, number()},
        cmpt_{hca.card.icm.srq_cmpt, number()},
        record_{hca.records},
        memory_{core_, geometry_.ring.bytes()},
        owned_by_card_{hand_over(prepare(pd))} {}

  u32 query_limit() override { return query_limit_in(layout::srq_context); }

 private:
  /// A link is just the next WQE's index.
  Image<layout::SrqContext> prepare(u32 pd) {
    using layout::srq_context;
    ring_.path = common::shared_path(core_.vector_code);
    ring_.slots = memory_.data();
    ring_.record = record_.data();
    ring_.format(geometry_.granted.depth);

    Image<layout::SrqContext> context;
    memory_.put_into(srq_context, context);
    context.set(srq_context.srqn, number()).set(srq_context.pd, pd).set(srq_context.record, record_.iova());
    context.set(srq_context.log_entries, log2_up(geometry_.ring.slots));
    return context.set(srq_context.log_stride_16, geometry_.ring.log_stride_16());
  }

  common::IcmTable::Hold context_, cmpt_;
  RecordPool::Record record_;
  RingMemory memory_;
  common::Entered owned_by_card_;
};

}  // namespace barehca::mlx4
