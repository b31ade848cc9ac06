#pragma once

#include <list>

#include "lib/model/mthca/completion_queue.hpp"
#include "lib/model/mthca/event_queues.hpp"
#include "lib/model/mthca/mode.hpp"
#include "lib/model/mthca/queue_pairs.hpp"
#include "lib/model/mthca/regions.hpp"
#include "lib/model/transport/engine.hpp"

namespace barehca::model::mthca {

/// What outlasts a reset.
struct Chip {
  Card& card;
  const Profile& profile;
  Random& random;
  transport::Engine& engine;
};

/// All that exists from INIT_HCA to CLOSE_HCA. Each member may use those above it.
struct Hca : Chip, Immovable {
  Hca(const Chip& chip, Mode& card_mode, const Image<InitHca>& request, const Tables& placed);

  /// Reports what the driver left behind, and returns the reserved entries to their fresh state.
  void close();

  /// These refuse the command.
  void check_pd(u32 pd) const;
  void check_field(bool valid, const FieldInfo& field, u64 value) const;

  /// Returns the number of a QP, CQ or SRQ, or refuses one of more than 24 bits.
  [[nodiscard]] u32 check_number(u32 number) const;

  /// Reports a rate that the card does not have.
  [[nodiscard]] bool supports_rate(u32 rate) const;

  Mode& mode;
  ContextMemory& memory;
  const Image<InitHca> options;
  const Tables tables;
  std::list<IcmEntry> reserved_entries;
  MulticastTable multicast;
  Regions regions;
  RdbClaims rdb_claims;
  EventQueues events;
  ObjectTable<CompletionQueue> cqs;
  ObjectTable<SharedReceiveQueue> srqs;
  QueuePairs qps;
};

}  // namespace barehca::model::mthca
