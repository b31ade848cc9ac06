#include "drivers/common/tables/multicast.hpp"

#include "lib/base/fail.hpp"

namespace barehca::common {

MulticastTable::MulticastTable(Firmware& firmware, u64 entries, u32 max_members, PutMembers put_members)
    : firmware_{firmware},
      buckets_{static_cast<u32>(entries / 2)},
      max_members_{max_members},
      put_members_{put_members},
      overflow_entries_{{"multicast overflow entries",
                         "detach from a group, or raise Profile::multicast_groups", entries / 2, entries}} {}

u32 MulticastTable::bucket_of(const Gid& gid) {
  const auto bucket = static_cast<u16>(
      firmware_.run({.opcode = op::mgid_hash, .input = {gid, nullptr}, .other_output = Output::immediate}));
  if (bucket >= buckets_) {
    fail(std::errc::io_error,
         "{}: MGID_HASH answered {}, but there are {} buckets; close the device and open it again",
         firmware_.function().name(), bucket, buckets_);
  }
  return bucket;
}

// An empty chain clears its bucket.
void MulticastTable::write(u32 bucket, const Chain& chain, std::size_t position) {
  Image<MulticastEntry> entry;
  if (position < chain.size()) {
    std::ranges::copy(chain[position].gid, entry.bytes.begin() + MulticastEntry::gid_offset);
    put_members_(entry, chain[position].members);
  }
  if (position + 1 < chain.size())
    entry.set(multicast_entry.next_index, chain[position + 1].overflow->index());
  firmware_.run({.opcode = op::write_mgm,
                 .modifier = position == 0 ? bucket : chain[position].overflow->index(),
                 .input = entry});
}

void MulticastTable::attach(Qpn qpn, const Gid& gid) {
  const std::scoped_lock lock{mutex_};
  const u32 bucket = bucket_of(gid);
  Chain& current = chains_[bucket];
  Chain chain = current;
  const auto position = static_cast<std::size_t>(std::ranges::find(chain, gid, &Group::gid) - chain.begin());
  const bool is_new = position == chain.size();
  if (is_new)
    chain.push_back(
        {gid, {}, position == 0 ? nullptr : std::make_shared<NumberPool::Lease>(overflow_entries_)});
  if (chain[position].members.size() == max_members_) {
    fail(std::errc::not_enough_memory,
         "the multicast group already has {} queue pairs, the card's limit; detach one first", max_members_);
  }
  chain[position].members.push_back(qpn);
  write(bucket, chain, position);
  if (is_new && position > 0) write(bucket, chain, position - 1);  // linked only once it is whole
  current = std::move(chain);
}

void MulticastTable::detach(Qpn qpn, const Gid& gid) {
  const std::scoped_lock lock{mutex_};
  const u32 bucket = bucket_of(gid);
  Chain& current = chains_[bucket];
  Chain chain = current;
  const auto group = std::ranges::find(chain, gid, &Group::gid);
  if (group == chain.end()) return;
  auto changed = static_cast<std::size_t>(group - chain.begin());
  std::erase(group->members, qpn);
  if (group->members.empty()) {
    chain.erase(group);
    if (changed > 0) {
      --changed;  // its predecessor now links past it
    } else if (!chain.empty()) {
      chain.front().overflow.reset();  // its successor moves into the bucket
    }
  }
  write(bucket, chain, changed);
  current = std::move(chain);
}

}  // namespace barehca::common
