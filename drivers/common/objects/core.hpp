// What the objects of a running card draw on, in any family.
#pragma once

#include <set>

#include "drivers/common/objects/addressing.hpp"
#include "drivers/common/objects/region.hpp"
#include "drivers/common/rings/completion_ring.hpp"
#include "drivers/common/tables/multicast.hpp"

namespace barehca::common {

/// The card ignores an arming that repeats the sequence number of the last one that fired.
class ArmSequences {
 public:
  explicit ArmSequences(u64 cqs) : states_(cqs) {}

  void start(u32 cqn) noexcept;
  [[nodiscard]] u32 current(u32 cqn) const noexcept;

  /// The event may be for a CQ that is gone, whose index another has taken.
  void advance(u32 cqn) noexcept;

 private:
  std::vector<std::atomic<u32>> states_;  // by CQ index: the CQ's number, then its sequence
};

class Cq;

/// The CQs of a card. Safe from any thread.
class LiveCqs {
 public:
  void add(Cq& cq);
  void remove(Cq& cq) noexcept;
  void start_flushing() noexcept;

 private:
  std::mutex mutex_;
  std::set<Cq*> cqs_;
};

struct FamilyTraits {
  u32 qpn_bits;  ///< How much of a number the card matches on; 0 for just the index.
  u32 cqn_bits;
  std::span<const Rate> rates;
  MulticastTable::PutMembers put_members;
};

struct Core : Immovable {
  Core(Translation& keys, const CardLimits& card, const TableCounts& tables, const FamilyTraits& traits,
       const DeviceOptions& options);

  /// The card's own number for QP0 or QP1 of a port.
  [[nodiscard]] u32 special_qpn(provider::QpKind kind, u8 port) const;

  Firmware& firmware;
  Translation& translation;
  const CardLimits& limits;
  const TableCounts counts;
  const bool vector_code;
  NumberPool pds, qps, cqs, srqs;
  NumberPool::Lease own_pd;  ///< For the rings that the card writes.
  Addressing addressing;
  MulticastTable multicast;
  ArmSequences arm_sequences;
  LiveCqs live_cqs;
  std::vector<QpRings*> qp_rings;  ///< By QP index. An entry is written only by its QP's thread.
};

class Pd : public provider::Pd {
 public:
  template <class Hca>
  explicit Pd(Hca& hca) : lease_{hca.core.pds} {}

  static u32 number_of(const provider::Pd& pd) { return static_cast<const Pd&>(pd).lease_.number(); }

 private:
  NumberPool::Lease lease_;
};

/// For a card that takes the whole address in each WQE.
class InlineAh final : public provider::Ah {
 public:
  template <class Hca>
  InlineAh(Hca& hca, provider::Pd& pd, u8 port, const Address& address)
      : vector_{hca.vector_for(Pd::number_of(pd), port, address).bytes} {}

  [[nodiscard]] const detail::AddressVector* vector() const noexcept override { return &vector_; }

 private:
  detail::AddressVector vector_;
};

}  // namespace barehca::common
