#pragma once

#include "lib/model/mlx4/buffer.hpp"
#include "lib/model/mlx4/layout/registers.hpp"

namespace barehca::model::mlx4 {

/// How far `to` is ahead of `from`, on the counters of CQs and EQs.
constexpr u32 distance(u32 from, u32 to) { return (to - from) & counter_mask; }

/// The slots of a CQ or an EQ. An entry's owner bit is the parity of its lap, and is never handed back.
class ReportRing : Immovable {
 public:
  static constexpr u32 entry_bytes = 32;
  using Entry = std::array<u8, entry_bytes>;

  struct Shape {
    u64 mtt_offset;
    u32 log_page_size;
    u32 page_offset;  // in entries of 32 bytes
    u32 log_size;
    u32 log_max_size;
    bool wide;  // slots of 64 bytes
  };

  ReportRing(Hca& hca, const Shape& shape);

  [[nodiscard]] u32 size() const { return size_; }
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

  /// Makes every slot look empty to a driver that will next find the entry `counter`.
  void clear(u32 counter) const;

  /// Refuses the command unless software has done as clear(0) does.
  void require_clear() const;

  /// Writes the word with the owner bit last. False after a fault, which has been reported.
  [[nodiscard]] bool write(u32 counter, Entry entry) const;

 private:
  [[nodiscard]] u64 owner_word_of(u32 slot) const;

  Hca& hca_;
  u32 size_;
  u32 slot_bytes_;
  Buffer buffer_;
};

}  // namespace barehca::model::mlx4
