#pragma once

#include "lib/model/firmware/icm_map.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::model {

/// The hash chains of multicast groups. The driver maintains them; the card only hashes and walks.
class MulticastTable : Immovable {
 public:
  struct Shape {
    u64 base;
    u32 entry_bytes;
    u32 entries;
    u32 buckets;                  // the first so many entries; the rest take the overflow
    bool counts_members = false;  // ConnectX; an InfiniHost marks each member valid
  };

  MulticastTable(ContextMemory& icm, const Shape& shape, u64 secret);

  void hash(Command& command) const;
  void read(const Command& command) const;
  void write(const Command& command);

  void append_members(const wire::Gid& group, std::vector<u32>& qpns) const;

 private:
  struct Entry {
    wire::Gid group{};
    u32 next = 0;
    std::vector<u32> members;
  };
  struct Written : Entry {
    Written(ContextMemory& icm, IcmRange range) : place{icm, range, "a multicast entry"} {}
    IcmEntry place;
    std::vector<u8> bytes;
  };

  [[nodiscard]] u32 bucket_of(const wire::Gid& group) const;
  [[nodiscard]] u32 index_in(const Command& command) const;
  [[nodiscard]] Entry decode(ConstBytes bytes) const;
  void check_chain(u32 index, const Entry& entry) const;

  ContextMemory& icm_;
  Shape shape_;
  u64 secret_;
  IcmHold hold_;
  std::map<u32, Written> written_;
};

}  // namespace barehca::model
