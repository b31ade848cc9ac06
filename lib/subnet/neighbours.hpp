#pragma once

#include <barehca/types.hpp>
#include <map>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"

namespace barehca::subnet {

/// What ARP has told: which port has which IPv4 address.
class Neighbours {
 public:
  static constexpr std::size_t capacity = 1024;
  static constexpr Duration lifetime = std::chrono::seconds{30};

  [[nodiscard]] std::optional<Gid> find(u32 address, Instant now) const;

  /// When full, it forgets the one that was heard from longest ago.
  void learn(u32 address, const Gid& gid, Instant now);

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    Gid gid;
    Instant heard;
  };

  std::map<u32, Entry> entries_;
};

}  // namespace barehca::subnet
