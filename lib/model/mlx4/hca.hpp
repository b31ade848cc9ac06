#pragma once

#include "lib/model/mlx4/chip.hpp"
#include "lib/model/mlx4/queue_pairs.hpp"
#include "lib/model/mlx4/regions.hpp"

namespace barehca::model::mlx4 {

/// All that exists from INIT_HCA to CLOSE_HCA. Each member may use those above it.
struct Hca : Chip, Immovable {
  Hca(const Chip& chip, IcmMap& icm_map, u64 icm_size, const Image<InitHca>& request);

  /// Reports what the driver left behind, and returns the reserved entries to their fresh state.
  void close();

  /// These refuse the command.
  void check_pd(u32 pd) const;
  void check_uar(u32 uar) const;

  /// Returns the number of a QP, CQ or SRQ, or refuses one of more than 24 bits.
  [[nodiscard]] u32 check_number(u32 number) const;

  /// Reports a rate that the card does not have.
  [[nodiscard]] bool supports_rate(u32 rate) const;

  IcmMap& icm;
  const Image<InitHca> options;
  const Tables tables;
  std::list<IcmEntry> reserved_entries;
  MulticastTable multicast;
  Regions regions;
  RecordWords record_words;
  EventQueues events;
  ObjectTable<CompletionQueue> cqs;
  ObjectTable<SharedReceiveQueue> srqs;
  QueuePairs qps;

 private:
  void check_options() const;
  void claim_reserved_entries();
};

}  // namespace barehca::model::mlx4
