// How the card words a completion, junk included.
#pragma once

#include "lib/model/core/random.hpp"
#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/work_queues.hpp"
#include "lib/model/transport/queue_pair.hpp"

namespace barehca::model::mthca {

Image<Cqe> format_cqe(const transport::Completion& completion, const transport::QpSetup& qp, Random& junk);

Image<ErrorCqe> format_error_cqe(const transport::Completion& completion, u32 qpn, Random& junk);

}  // namespace barehca::model::mthca
