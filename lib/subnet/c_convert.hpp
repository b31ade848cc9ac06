// Paths and IP addresses between C and C++.
#pragma once

#include <barehca/c/subnet.h>

#include <barehca/subnet.hpp>

#include "lib/capi/convert.hpp"

namespace barehca::capi {

inline IpAddress from_c(const bhca_ip& address) { return std::bit_cast<IpAddress>(address); }
inline bhca_ip to_c(const IpAddress& address) { return std::bit_cast<bhca_ip>(address); }

PathRecord from_c(const bhca_path& path);
bhca_path to_c(const PathRecord& path);

}  // namespace barehca::capi
