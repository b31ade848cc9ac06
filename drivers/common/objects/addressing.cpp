#include "drivers/common/objects/addressing.hpp"

namespace barehca::common {

// The fastest that keeps within the limit, or else the slowest that the card has.
u32 Addressing::rate_code(u8 port, u32 max_mbps) const {
  u32 code = 0;
  if (max_mbps == 0 || max_mbps >= link_mbps(port)) return code;
  for (const Rate& rate : rates_) {
    if ((supported_ >> rate.code & 1) == 0) continue;
    code = rate.code;
    if (mbps_of(port, rate) <= max_mbps) break;
  }
  return code;
}

u32 Addressing::rate_limit(u8 port, u32 code) const {
  const auto rate = std::ranges::find(rates_, code, &Rate::code);
  return rate == rates_.end() ? 0 : mbps_of(port, *rate);
}

}  // namespace barehca::common
