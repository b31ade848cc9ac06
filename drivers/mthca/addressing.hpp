// Addresses in the two forms that the card takes: a UD address vector and a connected QP's path.
#pragma once

#include <atomic>

#include "drivers/mthca/card_limits.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca {

/// Safe from any thread.
class Addressing {
 public:
  explicit Addressing(const CardLimits& limits) : limits_{limits} {}

  /// The card takes a rate limit as a fraction of the link's rate.
  void note_link_rate(u8 port, u32 mbps) noexcept { link_mbps_[port_index(port)] = mbps; }

  [[nodiscard]] Image<layout::AddressVector> vector_for(u32 pd, u8 port, const Address& address) const;
  [[nodiscard]] Image<layout::QpPath> path_for(u8 port, const Address& address) const;
  [[nodiscard]] Address address_of(const Image<layout::QpPath>& path) const;

 private:
  static constexpr u32 port_index(u8 port) { return port == 2 ? 1 : 0; }
  [[nodiscard]] u32 rate_code(u8 port, u32 max_mbps) const;

  const CardLimits& limits_;
  std::array<std::atomic<u32>, 2> link_mbps_{};
};

}  // namespace barehca::mthca
