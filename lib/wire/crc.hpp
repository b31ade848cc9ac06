// The two checksums of an InfiniBand packet. Both go on the wire least significant byte first.
#pragma once

#include "lib/base/bytes.hpp"

namespace barehca::wire {

/// Of a packet that parses, leaving out its last four bytes and the fields that switches and routers change.
u32 icrc_of(ConstBytes packet);
bool icrc_matches(ConstBytes packet);

/// Of everything from the LRH through the ICRC.
u16 vcrc_of(ConstBytes packet);

}  // namespace barehca::wire
