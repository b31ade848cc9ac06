#pragma once

#include "lib/model/mthca/layout/wqe.hpp"
#include "lib/model/mthca/regions.hpp"
#include "lib/model/mthca/work_queues.hpp"

namespace barehca::model::mthca::mem_free {

/// The slots of a send queue, a receive queue or an SRQ. Links and CQEs name them by a 32-bit address.
class WorkRing {
 public:
  struct Shape {
    u32 key;
    u32 pd;
    u64 start;
    u32 log_size;
    u32 log_stride_units;
    u32 log_max_size;
    u32 max_descriptor;
  };

  /// Refuses the command unless the card may read every slot.
  WorkRing(Hca& hca, const Shape& shape);

  [[nodiscard]] u32 size() const { return size_; }
  [[nodiscard]] u32 stride() const { return stride_; }

  /// The most that a WQE may hold.
  [[nodiscard]] u32 capacity() const { return capacity_; }

  [[nodiscard]] u32 slot_of(u32 counter) const { return counter & (size_ - 1); }
  [[nodiscard]] u32 address_of(u32 counter) const {
    return static_cast<u32>(ring_.start()) + slot_of(counter) * stride_;
  }

  /// The slot that a link leads to, if it is one of this ring's.
  [[nodiscard]] std::optional<u32> target_of(const Image<WqeLink>& link) const;

  [[nodiscard]] bool overlaps(const WorkRing& other) const;

  [[nodiscard]] bool read(u32 counter, u32 offset, Bytes into) const {
    return ring_.read(u64{slot_of(counter)} * stride_ + offset, into);
  }

  /// The link in the slot of `counter`, which describes the WQE after it.
  [[nodiscard]] std::optional<Image<WqeLink>> read_link(u32 counter) const;

 private:
  [[nodiscard]] u64 end() const { return ring_.start() + u64{size_} * stride_; }

  Ring ring_;
  u32 size_;
  u32 stride_;
  u32 capacity_;
};

}  // namespace barehca::model::mthca::mem_free
