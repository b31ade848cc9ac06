// Addresses, rates and MTUs, in libibverbs' form and the native one.
#pragma once

#include <barehca/types.hpp>
#include <bit>

#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

inline constexpr std::uint32_t flow_label_mask = 0xfffff;

Address native_address(const ibv_ah_attr& attributes);
ibv_ah_attr verbs_address(const Address& address, std::uint8_t port);

/// 0 Mb/s and IBV_RATE_MAX stand for no limit.
std::uint32_t rate_mbps(std::uint8_t code);
ibv_rate rate_code(std::uint32_t mbps);

/// Refuses a code that is no MTU.
std::uint32_t mtu_bytes(ibv_mtu code);

/// 0 for 0.
ibv_mtu mtu_code(std::uint32_t bytes);

}  // namespace barehca::ibverbs
