#include "drivers/mthca/family.hpp"

#include "drivers/mthca/adapter.hpp"

namespace barehca::mthca {
namespace {

using provider::CardType;

constexpr u16 mellanox = 0x15b3;
constexpr u16 topspin = 0x1867;
constexpr u16 arbel_id = 0x6282;

constexpr const char* sinai_name = "MT25204 InfiniHost III Lx (Sinai)";
constexpr const char* arbel_name = "MT25208 InfiniHost III Ex (Arbel)";

constexpr std::array cards{
    CardType{mellanox, 0x6274, sinai_name},
    CardType{topspin, 0x6274, sinai_name},
    CardType{mellanox, 0x5e8c, sinai_name},
    CardType{topspin, 0x5e8c, sinai_name},
    CardType{mellanox, arbel_id, arbel_name},
    CardType{topspin, arbel_id, arbel_name},
    CardType{mellanox, 0x6278, "MT25208 InfiniHost III Ex (Tavor mode)",
             "Tavor mode is not supported yet; burn the mem-free (MT25218) firmware with mstflint"},
    CardType{mellanox, 0x5a44, "MT23108 InfiniHost (Tavor)",
             "Tavor is not supported yet; use Linux's ib_mthca"},
    CardType{mellanox, 0x6279, "MT25208 InfiniHost III Ex (flash recovery)",
             "it is in flash-burning mode; burn its firmware with mstflint, then power-cycle the machine"},
};

std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma, const CardType& type,
                                        const DeviceOptions& options) {
  return open_adapter(function, dma, type, type.device_id == arbel_id ? arbel : sinai, options);
}

}  // namespace

const provider::Family& family() {
  static constexpr provider::Family instance{cards, open};
  return instance;
}

}  // namespace barehca::mthca
