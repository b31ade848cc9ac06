#pragma once

#include <memory>

#include "lib/pci/function.hpp"
#include "lib/pci/host.hpp"

namespace barehca::pci::vfio {

/// Takes a function that is bound to vfio-pci. Bus mastering is off at first, and again after close.
std::unique_ptr<Function> open_function(const Host& host, const FunctionInfo& function);

}  // namespace barehca::pci::vfio
