#include "lib/model/mthca/mem_free/work_ring.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca::mem_free {

WorkRing::WorkRing(Hca& hca, const Shape& shape)
    : ring_{hca, shape.key, shape.pd, shape.start},
      size_{1U << shape.log_size},
      stride_{wqe_unit << shape.log_stride_units},
      capacity_{std::min(stride_, shape.max_descriptor)} {
  if (shape.log_size > shape.log_max_size || stride_ < wqe_alignment || shape.start % stride_ != 0 ||
      shape.start >> 32 != (end() - 1) >> 32) {
    refuse(hca.card, rules.ring_geometry, "put {} slots of {} bytes at {:#x}", size_, stride_, shape.start);
  }
  // A queue that a QP does not have looks like one of a single slot, and may lie anywhere.
  if (size_ > 1) ring_.require(end() - shape.start, Direction::read);
}

std::optional<u32> WorkRing::target_of(const Image<WqeLink>& link) const {
  const u32 offset = link.get(wqe_link.address_64) * wqe_alignment - address_of(0);
  const u32 slot = offset >> std::countr_zero(stride_);
  if (slot >= size_ || slot * stride_ != offset) return {};
  return slot;
}

bool WorkRing::overlaps(const WorkRing& other) const {
  return size_ > 1 && other.size_ > 1 && ring_.start() < other.end() && other.ring_.start() < end();
}

std::optional<Image<WqeLink>> WorkRing::read_link(u32 counter) const {
  Image<WqeLink> link;
  if (!read(counter, 0, link.bytes)) return {};
  return link;
}

}  // namespace barehca::model::mthca::mem_free
