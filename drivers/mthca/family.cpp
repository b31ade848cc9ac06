#include "drivers/mthca/family.hpp"

#include "drivers/mthca/modes.hpp"

namespace barehca::mthca {
namespace {

using provider::CardType;

constexpr u16 mellanox = 0x15b3;
constexpr u16 topspin = 0x1867;

constexpr u16 arbel_id = 0x6282;
constexpr u16 arbel_as_tavor_id = 0x6278;
constexpr u16 tavor_id = 0x5a44;

constexpr const char* sinai_name = "MT25204 InfiniHost III Lx (Sinai)";
constexpr const char* arbel_name = "MT25208 InfiniHost III Ex (Arbel)";
constexpr const char* arbel_as_tavor_name = "MT25208 InfiniHost III Ex (Tavor mode)";
constexpr const char* tavor_name = "MT23108 InfiniHost (Tavor)";

constexpr std::array cards{
    CardType{mellanox, 0x6274, sinai_name},
    CardType{topspin, 0x6274, sinai_name},
    CardType{mellanox, 0x5e8c, sinai_name},
    CardType{topspin, 0x5e8c, sinai_name},
    CardType{mellanox, arbel_id, arbel_name},
    CardType{topspin, arbel_id, arbel_name},
    CardType{mellanox, arbel_as_tavor_id, arbel_as_tavor_name},
    CardType{topspin, arbel_as_tavor_id, arbel_as_tavor_name},
    CardType{mellanox, tavor_id, tavor_name},
    CardType{topspin, tavor_id, tavor_name},
    CardType{mellanox, 0x6279, "MT25208 InfiniHost III Ex (flash recovery)",
             "it is in flash-burning mode; burn its firmware with mstflint, then power-cycle the machine"},
};

const Chip& chip_of(const CardType& type) {
  switch (type.device_id) {
    case arbel_id:
      return arbel;
    case arbel_as_tavor_id:
      return arbel_as_tavor;
    case tavor_id:
      return original_tavor;
    default:
      return sinai;
  }
}

std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma, const CardType& type,
                                        const DeviceOptions& options) {
  const Chip& chip = chip_of(type);
  return (chip.mode == Mode::mem_free ? memfree::open : tavor::open)(function, dma, type, chip, options);
}

}  // namespace

const provider::Family& family() {
  static constexpr provider::Family instance{cards, open};
  return instance;
}

}  // namespace barehca::mthca
