// What the built-in subnet administrator's answers have in common, and its paths.
#pragma once

#include <variant>

#include "lib/fabric/census.hpp"
#include "lib/fabric/sa_format.hpp"

namespace barehca::fabric {

template <class Layout>
using Verdict = std::variant<Image<Layout>, sa::Refusal>;

/// 67 ms. Peers derive their retransmission timeouts from it.
inline constexpr u8 packet_lifetime = 14;

/// The code of the largest MTU up to `most` bytes that a request allows, if there is one.
std::optional<u8> choose_mtu(sa::Selector selector, u8 code, u32 most);

Verdict<sa::PathLayout> find_path(const Census& census, const Mad& request, const EndPort& requester);

}  // namespace barehca::fabric
