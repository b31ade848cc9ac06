// The ports that the program has open. Each goes by the number of its descriptor, as with the real library.
#pragma once

#include <memory>

#include "lib/management/channel.hpp"

namespace barehca::umad {

/// Throws EINVAL if there is none such.
std::shared_ptr<barehca_private::Channel> channel_of(int port_id);

}  // namespace barehca::umad
