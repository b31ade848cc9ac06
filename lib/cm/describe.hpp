#pragma once

#include <barehca/connection.hpp>

namespace barehca::cm {

/// Throws an Error that says why the connection has ended, and what to do.
[[noreturn]] void fail_as_ended(const ConnectionInfo& info);

/// "10.0.0.2:7471", or "service 0x2a".
std::string peer_text(const ConnectionInfo& info);

}  // namespace barehca::cm
