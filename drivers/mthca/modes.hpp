#pragma once

#include "drivers/mthca/chips.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::mthca {

namespace memfree {
std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma,
                                        const provider::CardType& type, const Chip& chip,
                                        const DeviceOptions& options);
}

namespace tavor {
std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma,
                                        const provider::CardType& type, const Chip& chip,
                                        const DeviceOptions& options);
}

}  // namespace barehca::mthca
