#include "lib/model/mthca/receive_wqe.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {

ConstBytes up_to_end_of_list(ConstBytes wqe) {
  for (u32 at = wqe_unit; at < wqe.size(); at += DataSegment::size) {
    if (data_segment.lkey.read(&wqe[at]) == end_of_list_key) return wqe.first(at);
  }
  return wqe;
}

transport::Status read_scatter_list(Hca& hca, ConstBytes wqe, u32 pd, transport::SegmentList& data) {
  for (u32 at = wqe_unit; at < wqe.size(); at += DataSegment::size) {
    const auto entry = Image<DataSegment>::from(&wqe[at]);
    const transport::MemoryAccess access{entry.get(data_segment.lkey), pd, entry.get(data_segment.address),
                                         entry.get(data_segment.length), transport::Right::local_write};
    if (entry.get(data_segment.is_inline)) {
      hca.card.report(hca_rules.wqe_segments, "posted a receive with an inline segment");
      return transport::Status::local_qp_operation;
    }
    if (access.length == 0) {
      hca.card.report(hca_rules.wqe_zero_length, "posted a receive whose entry {} is [{}]", at / wqe_unit - 1,
                      entry.describe());
      continue;
    }
    if (!hca.regions.allows(access)) return transport::Status::local_protection;
    data.add(access.address, access.length, access.key);
  }
  return transport::Status::success;
}

}  // namespace barehca::model::mthca
