#pragma once

#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/transport/work.hpp"

namespace barehca::model::mthca {

struct Hca;

/// Turns a fetched WQE, at least 16 bytes, into a request of the QP with this context.
/// False if it is malformed, which has been reported.
[[nodiscard]] bool decode_send_wqe(Hca& hca, const Image<Qpc>& context, ConstBytes wqe,
                                   transport::SendRequest& request, transport::SegmentList& data);

}  // namespace barehca::model::mthca
