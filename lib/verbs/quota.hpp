#pragma once

#include <atomic>

#include "lib/base/bytes.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::verbs {

/// Counts one kind of object against the device's limit. Safe from any thread.
class Quota : Immovable {
 public:
  class Claim : Immovable {
   public:
    explicit Claim(Quota& quota) : quota_{quota} { quota.take(); }
    ~Claim() { --quota_.used_; }

   private:
    Quota& quota_;
  };

  /// `field` is its name in Limits, and in Profile too if it is `tunable`.
  Quota(const char* field, u32 limit, bool tunable = true)
      : field_{field}, limit_{limit}, tunable_{tunable} {}

 private:
  void take() {
    u32 used = used_;
    while (used < limit_) {
      if (used_.compare_exchange_weak(used, used + 1)) return;
    }
    fail(std::errc::not_enough_memory, "all {} {} are in use; destroy some{}", limit_, field_,
         tunable_ ? fmt::format(", or raise Profile::{} when opening the device", field_) : "");
  }

  const char* field_;
  const u32 limit_;
  const bool tunable_;
  std::atomic<u32> used_ = 0;
};

}  // namespace barehca::verbs
