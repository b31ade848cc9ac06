#include "drivers/common/objects/core.hpp"

#include "drivers/common/objects/completion_queue.hpp"

namespace barehca::common {
namespace {

constexpr u32 sequence_bits = 2;
constexpr u32 sequence_mask = (1U << sequence_bits) - 1;
constexpr u32 first_sequence = 1;

}  // namespace

void ArmSequences::start(u32 cqn) noexcept {
  states_[cqn % states_.size()] = cqn << sequence_bits | first_sequence;
}

u32 ArmSequences::current(u32 cqn) const noexcept { return states_[cqn % states_.size()] & sequence_mask; }

void ArmSequences::advance(u32 cqn) noexcept {
  const u32 sequence = current(cqn);
  u32 expected = cqn << sequence_bits | sequence;
  states_[cqn % states_.size()].compare_exchange_strong(
      expected, cqn << sequence_bits | ((sequence + 1) & sequence_mask));
}

void LiveCqs::add(Cq& cq) {
  const std::scoped_lock lock{mutex_};
  cqs_.insert(&cq);
}

void LiveCqs::remove(Cq& cq) noexcept {
  const std::scoped_lock lock{mutex_};
  cqs_.erase(&cq);
}

void LiveCqs::start_flushing() noexcept {
  const std::scoped_lock lock{mutex_};
  for (Cq* cq : cqs_) cq->start_flushing();
}

Core::Core(Translation& keys, const CardLimits& card, const TableCounts& tables, const FamilyTraits& traits,
           const DeviceOptions& options)
    : firmware{keys.firmware()},
      translation{keys},
      limits{card},
      counts{tables},
      vector_code{options.vector_code && Vector::available()},
      pds{{"protection domains", "destroy one", limits.pds.reserved, limits.pds.most}},
      qps{{"queue pairs", "destroy one, or raise Profile::queue_pairs", limits.first_ordinary_qp, counts.qps,
           traits.qpn_bits}},
      cqs{{"completion queues", "destroy one, or raise Profile::completion_queues", limits.cqs.reserved,
           counts.cqs, traits.cqn_bits}},
      srqs{{"shared receive queues", "destroy one, or raise Profile::shared_receive_queues",
            limits.srqs.reserved, counts.srqs}},
      own_pd{pds},
      addressing{traits.rates, limits.static_rates},
      multicast{firmware, counts.multicast_entries, limits.multicast_members, traits.put_members},
      arm_sequences{counts.cqs},
      qp_rings(counts.qps) {}

u32 Core::special_qpn(provider::QpKind kind, u8 port) const {
  return static_cast<u32>(limits.special_qp_base + (kind == provider::QpKind::gsi ? 2 : 0) + port - 1);
}

}  // namespace barehca::common
