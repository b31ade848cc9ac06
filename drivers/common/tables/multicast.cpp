#include "drivers/common/tables/multicast.hpp"

#include <algorithm>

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

u32 MulticastTable::index_of(u32 bucket, const Chain& chain, std::size_t position) {
  return position == 0 ? bucket : chain[position].overflow->index();
}

// Index 0 ends a chain.
u32 MulticastTable::index_after(const Chain& chain, std::size_t position) {
  return position + 1 < chain.size() ? chain[position + 1].overflow->index() : 0;
}

void MulticastTable::write(u32 index, const Gid& gid, std::span<const Qpn> members, u32 next_index) {
  Image<MulticastEntry> entry;
  std::ranges::copy(gid, entry.bytes.begin() + MulticastEntry::gid_offset);
  put_members_(entry, members);
  firmware_.run({.opcode = op::write_mgm,
                 .modifier = index,
                 .input = entry.set(multicast_entry.next_index, next_index)});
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
  const auto write_group = [&](std::size_t at) {
    write(index_of(bucket, chain, at), chain[at].gid, chain[at].members, index_after(chain, at));
  };
  write_group(position);
  if (is_new && position > 0) write_group(position - 1);  // linked only once it is whole
  current = std::move(chain);
}

void MulticastTable::detach(Qpn qpn, const Gid& gid) {
  const std::scoped_lock lock{mutex_};
  const u32 bucket = bucket_of(gid);
  const auto known = chains_.find(bucket);
  if (known == chains_.end()) return;
  Chain& chain = known->second;
  const auto group = std::ranges::find(chain, gid, &Group::gid);
  if (group == chain.end()) return;
  const auto position = static_cast<std::size_t>(group - chain.begin());

  std::array<Qpn, MulticastEntry::max_members> room{};
  const std::span<const Qpn> others{room.begin(),
                                    std::ranges::remove_copy(group->members, room.begin(), qpn).out};
  if (others.empty()) {
    remove_group(bucket, chain, position);
    if (chain.empty()) chains_.erase(known);
  } else {
    write(index_of(bucket, chain, position), gid, others, index_after(chain, position));
    std::erase(group->members, qpn);
  }
}

void MulticastTable::remove_group(u32 bucket, Chain& chain, std::size_t position) {
  if (position > 0) {
    const Group& before = chain[position - 1];
    write(index_of(bucket, chain, position - 1), before.gid, before.members, index_after(chain, position));
  } else if (chain.size() > 1) {
    write(bucket, chain[1].gid, chain[1].members,
          index_after(chain, 1));  // its successor moves into the bucket
    chain[1].overflow.reset();
  } else {
    write(bucket, Gid{}, {}, 0);
  }
  chain.erase(chain.begin() + static_cast<std::ptrdiff_t>(position));
}

bool MulticastTable::has_member(Qpn qpn) const noexcept {
  const std::scoped_lock lock{mutex_};
  const auto lists_it = [&](const Group& group) { return std::ranges::count(group.members, qpn) != 0; };
  return std::ranges::any_of(
      chains_, [&](const auto& bucket) { return std::ranges::any_of(bucket.second, lists_it); });
}

}  // namespace barehca::common
