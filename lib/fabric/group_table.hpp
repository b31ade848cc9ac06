#pragma once

#include <map>

#include "lib/fabric/records.hpp"

namespace barehca::fabric {

/// The multicast groups of a subnet whose every multicast LID goes to every port.
///
/// A group's LID follows from its GID alone, so a manager that takes over gives the same, and traffic goes on
/// while the members join again. Groups may share a LID: cards tell them apart by GID.
class GroupTable {
 public:
  static constexpr std::size_t capacity = 4096;

  Verdict<sa::MemberLayout> join(const Mad& request, const EndPort& requester, u32 multicast_lids);
  Verdict<sa::MemberLayout> leave(const Mad& request, const EndPort& requester);

  /// Ports that are gone leave their groups.
  void keep_only(const Census& census);

 private:
  using Record = Image<sa::MemberLayout>;

  struct Entry {
    Record record;
    std::map<Gid, u8> join_states;

    [[nodiscard]] bool is_abandoned() const;
  };

  std::map<Gid, Entry> groups_;
};

}  // namespace barehca::fabric
