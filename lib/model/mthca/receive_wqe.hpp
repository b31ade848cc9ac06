#pragma once

#include "lib/model/transport/work.hpp"

namespace barehca::model::mthca {

struct Hca;

/// Cuts a WQE short at the entry whose key ends its scatter list, if it has one.
ConstBytes up_to_end_of_list(ConstBytes wqe);

/// Every entry is checked, used or not, so that one left from the ring's last lap is noticed.
transport::Status read_scatter_list(Hca& hca, ConstBytes wqe, u32 pd, transport::SegmentList& data);

}  // namespace barehca::model::mthca
