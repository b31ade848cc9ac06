#pragma once

#include "lib/model/core/random.hpp"
#include "lib/model/mlx4/layout/completions.hpp"
#include "lib/model/transport/queue_pair.hpp"

namespace barehca::model::mlx4 {

/// The completion's tag is its WQE's counter. Fields that mean nothing for it get junk.
Image<Cqe> format_cqe(const transport::Completion& completion, u32 qpn, Random& junk);

}  // namespace barehca::model::mlx4
