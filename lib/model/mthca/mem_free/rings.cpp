#include "lib/model/mthca/mem_free/rings.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca::mem_free {

Rings::Rings(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context)
    : hca_{hca}, sends_{hca, records, qpn, context} {
  if (context.get(qpc.uses_srq)) return;
  if (receives_.emplace(hca, records, qpn, context).ring().overlaps(sends_.ring())) {
    refuse(hca.card, rules.ring_geometry, "put the send ring at {:#x} and the receive ring at {:#x}",
           context.get(qpc.sq_base), context.get(qpc.rq_base));
  }
}

bool Rings::finish_error_cqe(const transport::Completion& completion, Image<ErrorCqe>& entry) {
  if (hca_.profile.misreports_last_receive && WqeTag::from(completion.tag).is_last_slot) {
    entry.set(error_cqe.wqe_address, receives_->ring().address_of(0) - 1);
  }
  return true;
}

void Rings::retire(const transport::Completion& completion) {
  if (completion.is_send) sends_.retire();
}

void Rings::describe(Image<Qpc>& context) const {
  context.set(qpc.sq_counter, sends_.posted()).set(qpc.rq_counter, receives_ ? receives_->consumed() : 0);
}

}  // namespace barehca::model::mthca::mem_free
