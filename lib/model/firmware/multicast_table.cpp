#include "lib/model/firmware/multicast_table.hpp"

#include <algorithm>

namespace barehca::model {
namespace {

// So few buckets are used that a handful of groups already makes chains.
constexpr u64 buckets_in_use = 8;
constexpr wire::Gid no_group{};

}  // namespace

MulticastTable::MulticastTable(ContextMemory& icm, const Shape& shape, u64 secret)
    : icm_{icm},
      shape_{shape},
      secret_{secret},
      hold_{icm, {shape.base, u64{shape.entries} * shape.entry_bytes}, "the multicast table"} {}

u32 MulticastTable::bucket_of(const wire::Gid& group) const {
  const u64 high = Random{secret_ ^ load<u64>(group.data())}.next();
  const u64 choice = Random{high ^ load<u64>(&group[sizeof(u64)])}.below(buckets_in_use);
  return Random{secret_ + choice}.below(shape_.buckets);
}

u32 MulticastTable::index_in(const Command& command) const {
  if (command.modifier >= shape_.entries) {
    refuse(icm_.card(), firmware_rules.command_parameter, "named multicast entry {} of {}", command.modifier,
           shape_.entries);
  }
  return command.modifier;
}

void MulticastTable::hash(Command& command) const {
  command.output = bucket_of(load<wire::Gid>(command.mailbox().data()));
}

void MulticastTable::read(const Command& command) const {
  const auto found = written_.find(index_in(command));
  if (found == written_.end()) return command.reply(std::vector<u8>(shape_.entry_bytes));
  found->second.place.verify();
  command.reply(found->second.bytes);
}

MulticastTable::Entry MulticastTable::decode(ConstBytes bytes) const {
  Entry entry{load<wire::Gid>(&bytes[MgmHeader::gid_at]), mgm_header.next_index.read(bytes.data()), {}};
  const u32 room = (bytes.size() - MgmHeader::size) / MgmMember::size;
  const u32 slots = shape_.counts_members ? mgm_header.member_count.read(bytes.data()) : room;
  if (slots > room) {
    refuse(icm_.card(), firmware_rules.multicast_members, "counted {:#x} members where {} fit", slots, room);
  }
  for (u32 slot = 0; slot < slots; ++slot) {
    const auto member = Image<MgmMember>::from(&bytes[MgmHeader::size + slot * MgmMember::size]);
    if (!shape_.counts_members && !member.get(mgm_member.valid)) continue;
    const u32 qpn = member.get(mgm_member.qpn);
    if (slot != entry.members.size() || std::ranges::count(entry.members, qpn) != 0) {
      refuse(icm_.card(), firmware_rules.multicast_members, "put QP {:#x} in slot {}, after {} members", qpn,
             slot, entry.members.size());
    }
    entry.members.push_back(qpn);
  }
  return entry;
}

void MulticastTable::check_chain(u32 index, const Entry& entry) const {
  Card& card = icm_.card();
  if (index < shape_.buckets && entry.group != no_group && bucket_of(entry.group) != index) {
    refuse(card, firmware_rules.multicast_chain, "filled bucket {} with a group of bucket {}", index,
           bucket_of(entry.group));
  }
  if (entry.next == 0) return;
  const auto next = written_.find(entry.next);
  if (entry.next < shape_.buckets || entry.next == index || next == written_.end() ||
      next->second.group == no_group) {
    refuse(card, firmware_rules.multicast_chain, "linked to entry {}, which is no written overflow entry",
           entry.next);
  }
  if (entry.group == no_group || bucket_of(entry.group) != bucket_of(next->second.group)) {
    refuse(card, firmware_rules.multicast_chain, "linked to entry {} from outside its bucket's chain",
           entry.next);
  }
}

void MulticastTable::write(const Command& command) {
  const u32 index = index_in(command);
  const ConstBytes bytes = command.mailbox().first(shape_.entry_bytes);
  Entry entry = decode(bytes);
  check_chain(index, entry);
  const IcmRange range{shape_.base + u64{index} * shape_.entry_bytes, shape_.entry_bytes};
  Written& written = written_.try_emplace(index, icm_, range).first->second;
  static_cast<Entry&>(written) = std::move(entry);
  written.bytes.assign(bytes.begin(), bytes.end());
  written.place.store(bytes);
}

void MulticastTable::append_members(const wire::Gid& group, std::vector<u32>& qpns) const {
  auto entry = written_.find(bucket_of(group));
  for (std::size_t steps = 0; entry != written_.end() && steps < written_.size();
       ++steps) {  // links may loop
    if (entry->second.group == group) {
      qpns.insert(qpns.end(), entry->second.members.begin(), entry->second.members.end());
      return;
    }
    if (entry->second.next == 0) return;
    entry = written_.find(entry->second.next);
  }
}

}  // namespace barehca::model
