#pragma once

#include <map>
#include <set>

#include "lib/base/log.hpp"
#include "lib/provider/adapter.hpp"
#include "lib/verbs/quota.hpp"

namespace barehca::verbs {

/// Which queue pairs of a device are in which groups. One thread at a time.
class Multicast : Immovable {
 public:
  Multicast(provider::Adapter& adapter, const Limits& limits, const Log& log);

  void attach(provider::Qp& qp, const Gid& group);
  void detach(provider::Qp& qp, const Gid& group);
  void detach_from_all(provider::Qp& qp) noexcept;

 private:
  struct Group {
    explicit Group(Quota& quota) : claim{quota} {}

    Quota::Claim claim;
    std::set<const provider::Qp*> members;
  };

  provider::Adapter& adapter_;
  const Log& log_;
  const u32 most_members_;
  Quota quota_;
  std::map<Gid, Group> groups_;
};

}  // namespace barehca::verbs
