// The multicast table, whose hash chains the driver maintains. Its lower half holds the buckets and its
// upper half the groups that collided.
#pragma once

#include <map>

#include "drivers/common/firmware/firmware.hpp"
#include "drivers/common/tables/number_pool.hpp"
#include "drivers/common/tables/table_layout.hpp"

namespace barehca::common {

struct MulticastEntry {
  static constexpr u32 size = 256;
  static constexpr u32 gid_offset = 0x10;
  static constexpr u32 members_offset = 0x20;
  static constexpr u32 max_members = (size - members_offset) / sizeof(u32);
  Field<MulticastEntry> next_index{"next_index", 0x00, 31, 6};
  Field<MulticastEntry, u64> gid_high{"gid_high", gid_offset, 63, 0};
  Field<MulticastEntry, u64> gid_low{"gid_low", gid_offset + 8, 63, 0};
};
inline constexpr MulticastEntry multicast_entry;

/// Keeps its own copy of the table, so it never reads the card's. Safe from any thread.
class MulticastTable : Immovable {
 public:
  /// Families list a group's members differently.
  using PutMembers = void (*)(Image<MulticastEntry>&, std::span<const Qpn>);

  MulticastTable(Firmware& firmware, u64 entries, u32 max_members, PutMembers put_members);

  /// If either throws, the card and the copy are as they were.
  void attach(Qpn qpn, const Gid& gid);
  void detach(Qpn qpn, const Gid& gid);  ///< Needs no memory, as destroying a QP must not.

  [[nodiscard]] bool has_member(Qpn qpn) const noexcept;

 private:
  struct Group {
    Gid gid{};
    std::vector<Qpn> members;
    std::shared_ptr<NumberPool::Lease> overflow;  // null in a bucket
  };
  using Chain = std::vector<Group>;

  u32 bucket_of(const Gid& gid);
  void write(u32 index, const Gid& gid, std::span<const Qpn> members, u32 next_index);
  void remove_group(u32 bucket, Chain& chain, std::size_t position);

  static u32 index_of(u32 bucket, const Chain& chain, std::size_t position);
  static u32 index_after(const Chain& chain, std::size_t position);

  Firmware& firmware_;
  u32 buckets_;
  u32 max_members_;
  PutMembers put_members_;
  NumberPool overflow_entries_;
  mutable std::mutex mutex_;
  std::map<u32, Chain> chains_;
};

}  // namespace barehca::common
