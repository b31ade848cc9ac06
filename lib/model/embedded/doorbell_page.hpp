#pragma once

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::model::embedded {

/// Zeroed memory that stands in for one page of a doorbell BAR. It shows in /proc/self/maps as
/// /memfd:barehca-doorbell, so that a measuring tool can tell a doorbell from any other store.
class DoorbellPage : Immovable {
 public:
  static constexpr u64 size = 4096;

  DoorbellPage() noexcept;
  ~DoorbellPage();

  /// Empty if the system had no memory or descriptor to spare.
  [[nodiscard]] Bytes bytes() const noexcept { return bytes_; }

 private:
  Bytes bytes_;
};

}  // namespace barehca::model::embedded
