#pragma once

#include "drivers/common/objects/completion_queue.hpp"
#include "drivers/mlx4/hca.hpp"

namespace barehca::mlx4 {

class Cq final : public common::Cq {
 public:
  Cq(Hca& hca, u32 depth);

  void arm(Wake wake) noexcept override;

 private:
  [[nodiscard]] u8* first_cqe(const RingMemory& memory) const noexcept;
  [[nodiscard]] std::unique_ptr<RingMemory> make_ring(u32 size, u32 next_counter) const;
  Image<layout::CqContext> prepare(const Hca& hca);
  [[nodiscard]] u64 entry_stride() const noexcept override { return cqe_bytes_; }
  void move_to_new_ring(u32 new_entries) override;

  u64 cqe_bytes_;
  common::IcmTable::Hold context_, cmpt_;
  RecordPool::Record record_;
  std::unique_ptr<RingMemory> memory_;
  common::Entered owned_by_card_;
};

}  // namespace barehca::mlx4
