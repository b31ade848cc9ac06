#include "drivers/common/tables/table_counts.hpp"

#include "drivers/common/tables/table_layout.hpp"
#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

constexpr u64 default_qps = 1 << 16;
constexpr u64 default_cqs = 1 << 14;  // each may need an entry in the event queue, which is always pinned
constexpr u64 default_srqs = 1 << 10;
constexpr u64 default_mpts = 1 << 18;
constexpr u64 default_multicast_groups = 1 << 10;  // this table too is always pinned
constexpr u64 default_responder_depth = 16;

constexpr u64 most_qps = 1 << 23;   // ConnectX keeps the top bit of a QP's number
constexpr u64 most_mpts = 1 << 23;  // for Sinai's fast keys
constexpr u64 most_mtts = 1 << 28;

}  // namespace

TableCounts counts_for(const Profile& profile, const CardLimits& limits, u64 default_translation_entries) {
  TableCounts counts{};
  counts.qps = entries_for({"queue_pairs", profile.queue_pairs, default_qps, limits.first_ordinary_qp,
                            std::min(limits.qps.most, most_qps)});
  counts.reads_per_qp = entries_for(
      {"responder_depth", profile.responder_depth, default_responder_depth, 0, limits.responder_depth});
  counts.cqs = entries_for({"completion_queues", profile.completion_queues, default_cqs,
                            limits.cqs.reserved + OwnUse::cqs, limits.cqs.most});
  counts.srqs = entries_for({"shared_receive_queues", profile.shared_receive_queues, default_srqs,
                             limits.srqs.reserved, limits.srqs.most});

  // Each queue's ring takes a segment of translation entries, and may be a region.
  const u64 rings = OwnUse::regions + counts.queues();
  counts.mpts = entries_for({"regions", profile.regions, default_mpts, limits.mpts.reserved + rings,
                             std::min(limits.mpts.most, most_mpts)});
  const u64 own_mtts = (std::bit_ceil(limits.reserved_mtt_segments) + rings) * Mtt::per_segment;
  counts.mtt_segments = entries_for({"translation_entries", profile.translation_entries,
                                     default_translation_entries, own_mtts, most_mtts}) /
                        Mtt::per_segment;

  // Groups may all collide, so only the table's overflow half counts.
  counts.multicast_entries = 2 * entries_for({"multicast_groups", profile.multicast_groups,
                                              default_multicast_groups, 0, limits.multicast_entries / 2});
  return counts;
}

void check_context_space(u64 needed, u64 available) {
  if (needed > available) {
    fail(std::errc::invalid_argument,
         "the Profile needs {} MiB of context space, but the card has {} MiB; ask for less", needed >> 20,
         available >> 20);
  }
}

}  // namespace barehca::common
