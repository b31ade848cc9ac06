#pragma once

#include "drivers/mthca/chips.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::mthca {

std::unique_ptr<provider::Adapter> open_adapter(pci::Function& function, memory::DmaSpace& dma,
                                                const provider::CardType& type, const Chip& chip,
                                                const DeviceOptions& options);

}  // namespace barehca::mthca
