#pragma once

#include "lib/model/mlx4/work_ring.hpp"

namespace barehca::model::mlx4 {

struct FetchedWqe {
  ConstBytes bytes;  // as many as it declares; empty if it is unusable, which has been reported
  u16 counter;
};

/// A ring whose WQEs belong to the card once their owner bit is the parity of their lap.
///
/// At each doorbell the card takes a copy of every such WQE, and prefetches the 2 KiB after them. A real card
/// would now and then combine a block that it had prefetched with the WQE that is later posted there, unless
/// the block was stamped. The model reports every block with which that could happen.
class SendQueue : Immovable {
 public:
  /// Refuses the command unless the whole ring is empty.
  SendQueue(Hca& hca, const Buffer& buffer, const WorkRing& ring, bool prefetches);

  /// Takes all that has been posted, and says how many WQEs those were.
  u32 take_posted();

  /// Reports a BlueFlame copy that is not the newest WQE.
  void check_blueflame(ConstBytes copy) const;

  std::optional<FetchedWqe> fetch();

  /// The oldest fetched WQE is finished.
  void retire();

  [[nodiscard]] u16 posted() const { return posted_; }

 private:
  [[nodiscard]] u32 prefetched_slots() const { return prefetches_ ? prefetch_bytes / ring_.stride : 0; }
  [[nodiscard]] u32 spare_slots() const { return prefetches_ ? prefetched_slots() + 1 : 0; }
  [[nodiscard]] std::optional<u32> read_word(u64 offset) const;
  [[nodiscard]] bool is_posted(u32 counter) const;
  void load(u32 counter);
  void prefetch();
  void check_stamps(u32 counter) const;
  [[nodiscard]] std::size_t copy_offset(u32 counter) const;
  [[nodiscard]] ConstBytes copy_of(u32 counter) const;

  Hca& hca_;
  const Buffer& buffer_;
  WorkRing ring_;
  bool prefetches_;
  std::vector<u8> copies_;
  u32 prefetched_ = 0;  // each of these four is at least the next
  u32 posted_ = 0;
  u32 fetched_ = 0;
  u32 retired_ = 0;
};

}  // namespace barehca::model::mlx4
