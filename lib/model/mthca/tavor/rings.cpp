#include "lib/model/mthca/tavor/rings.hpp"

namespace barehca::model::mthca::tavor {

Rings::Rings(Hca& hca, const Image<Qpc>& context)
    : sends_{hca, context},
      receives_{context.get(qpc.uses_srq) ? nullptr : std::make_unique<ReceiveQueue>(hca, context)} {}

bool Rings::finish_error_cqe(const transport::Completion& completion, Image<ErrorCqe>& entry) {
  if (!completion.is_send && !receives_) return true;  // an SRQ's WQEs each get their own
  const auto doorbells =
      completion.is_send ? sends_.cover_with_error_cqe() : receives_->cover_with_error_cqe();
  if (doorbells) entry.set(doorbell_count, *doorbells);
  return doorbells.has_value();
}

void Rings::retire(const transport::Completion& completion) {
  if (completion.is_send) {
    sends_.retire();
  } else if (receives_) {
    receives_->retire();
  }
}

}  // namespace barehca::model::mthca::tavor
