#pragma once

#include <bitset>
#include <map>

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {

/// BAR 2: the doorbells of EQs, QPs and CQs, and the BlueFlame registers. `hca` is null while none is open.
class DoorbellPages : Immovable {
 public:
  explicit DoorbellPages(Card& card) : card_{card} {}

  /// False if there is no doorbell of that width there.
  bool write(Hca* hca, u64 offset, u32 width, u64 value);

  /// See Card::collect_doorbells().
  void collect(Hca* hca, u32 page, Bytes memory);

  /// Reports the doorbells that were begun and never finished, and forgets them.
  void check_none_waits();
  void reset();

 private:
  /// One half of a BlueFlame register. Write combining may deliver its words in any order.
  struct BlueFlame {
    static constexpr u32 size = (1U << log_blueflame_register_bytes) / 2;
    std::array<u8, size> bytes{};
    std::bitset<size / sizeof(u32)> written;
  };

  void write_cq_doorbell(Hca* hca, u64 offset, u32 width, u64 value);
  void write_blueflame(Hca* hca, u64 offset, u32 width, u64 value);
  void ring_eq(Hca* hca, u32 number, u32 value);
  void ring_cq(Hca* hca, u32 page, u64 value);

  /// The QP that a doorbell on this page may name; null after a report.
  QueuePair* qp_named(Hca* hca, u32 page, u32 qpn);
  QueuePair* qp_of_doorbell(Hca* hca, u32 page, u32 value);

  template <class Queue>
  bool may_ring(const Queue* queue, u32 page);

  Card& card_;
  std::map<u32, u32> first_halves_;      // of CQ doorbells, by page
  std::map<u64, BlueFlame> blueflames_;  // by offset in the BAR
};

}  // namespace barehca::model::mlx4
