#pragma once

#include <map>

#include "lib/model/firmware/context_memory.hpp"

namespace barehca::model::mthca {

struct Hca;

/// The ends of the RDB ranges in use, by their starts.
using RdbClaims = std::multimap<u64, u64>;

/// One QP's part of the RDB table, where a responder remembers reads and atomics.
class ResponderSlots : Immovable {
 public:
  /// Refuses the command unless the range is in the table, mapped and free, or taken only by `replaced`.
  ResponderSlots(Hca& hca, u64 address, u32 slots, const ResponderSlots* replaced);
  ~ResponderSlots() { claims_.erase(claim_); }

 private:
  RdbClaims& claims_;
  IcmRange range_;
  IcmHold hold_;
  RdbClaims::iterator claim_;
};

}  // namespace barehca::model::mthca
