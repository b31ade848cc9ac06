#pragma once

#include <optional>
#include <set>

#include "lib/model/mlx4/layout/registers.hpp"
#include "lib/model/mlx4/tables.hpp"

namespace barehca::model::mlx4 {

/// The bus addresses of the words that are in use as doorbell records.
using RecordWords = std::set<u64>;

/// A doorbell record, which a context names by its bus address.
class RecordPlace : Immovable {
 public:
  /// Refuses the command unless the record is aligned, unshared and zero.
  RecordPlace(Card& card, RecordWords& taken, u64 address, u32 bytes);
  ~RecordPlace();

  /// Reads word by word, as the driver writes. False after a fault, which has been reported.
  [[nodiscard]] bool read(Bytes into) const;

 private:
  Card& card_;
  RecordWords& taken_;
  u64 address_;
  u32 bytes_;
};

template <class Block>
class Record {
 public:
  Record(Card& card, RecordWords& taken, u64 address) : place_{card, taken, address, Block::size} {}

  [[nodiscard]] std::optional<Image<Block>> read() const {
    Image<Block> image;
    return place_.read(image.bytes) ? std::optional{image} : std::nullopt;
  }

 private:
  RecordPlace place_;
};

}  // namespace barehca::model::mlx4
