#pragma once

#include "lib/model/mlx4/tables.hpp"

namespace barehca::model::mlx4 {

struct Hca;

struct BusRange {
  u64 address;
  u64 length;
};

/// Refuses the command unless these are usable entries; returns their place in ICM.
IcmRange locate_mtts(const Hca& hca, u64 mtt_offset, u64 entries);

/// Host memory behind a run of MTT entries: a region's, or a ring's, since contexts name no key.
/// The card works from a copy of the entries, as its cache might.
class Buffer : Immovable {
 public:
  struct Shape {
    u64 mtt_offset;
    u32 page_shift;
    u64 first_byte;  // within the first page
    u64 bytes;       // not zero
  };

  Buffer(Hca& hca, const Shape& shape);

  /// The first contiguous piece of a range that lies within the buffer.
  [[nodiscard]] BusRange translate(u64 offset, u64 length) const;

  /// False after a fault, which has been reported.
  [[nodiscard]] bool read(u64 offset, Bytes into) const;
  [[nodiscard]] bool write(u64 offset, ConstBytes from) const;

  /// Takes a new copy of the entries.
  void reload();

  /// Reports entries that differ from the copy. For the end of the buffer's use.
  void check_unchanged() const;

 private:
  [[nodiscard]] std::vector<u64> read_mtts() const;

  Hca& hca_;
  Shape shape_;
  IcmRange mtts_;
  IcmHold hold_;
  std::vector<u64> pages_;  // MTT entries, in host order
};

/// The shape of a work queue's buffer, from the three fields that QP and SRQ contexts have alike.
Buffer::Shape work_buffer(u64 mtt_offset, u32 log_page_size, u32 page_offset, u64 bytes);

}  // namespace barehca::model::mlx4
