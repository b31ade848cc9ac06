#pragma once

#include "lib/capi/handles.hpp"

namespace barehca::capi {

inline Port port_of(const bhca_device* device, uint32_t port) {
  return required(device, "device").handle.port(narrow<u8>(port, "port"));
}

}  // namespace barehca::capi
