#include "drivers/mlx4/family.hpp"

#include "drivers/common/objects/adapter.hpp"
#include "drivers/mlx4/completion_queue.hpp"
#include "drivers/mlx4/queue_pair.hpp"
#include "drivers/mlx4/shared_receive_queue.hpp"

namespace barehca::mlx4 {
namespace {

using provider::CardType;

constexpr u16 mellanox = 0x15b3;
constexpr u16 connectx3_id = 0x1003;
constexpr u16 connectx3_pro_id = 0x1007;

constexpr const char* virtual_function =
    "a virtual function has no command interface of its own, only a channel to the host's mlx4 driver; use "
    "the physical function";
constexpr const char* ethernet_only =
    "this board runs only Ethernet, which barehca does not support yet; use Linux's mlx4 driver";
constexpr const char* flash_recovery =
    "it is in flash-recovery mode; burn its firmware with mstflint, then power-cycle the machine";

constexpr std::array cards{
    CardType{mellanox, 0x6340, "MT25408 ConnectX SDR"},
    CardType{mellanox, 0x634a, "MT25418 ConnectX DDR"},
    CardType{mellanox, 0x6354, "MT25428 ConnectX QDR"},
    CardType{mellanox, 0x6732, "MT26418 ConnectX or ConnectX-2 DDR"},
    CardType{mellanox, 0x673c, "MT26428 ConnectX or ConnectX-2 QDR"},
    CardType{mellanox, 0x6746, "MT26438 ConnectX-2 QDR"},
    CardType{mellanox, 0x6778, "MT26488 ConnectX-2 DDR"},
    CardType{mellanox, connectx3_id, "MT27500 ConnectX-3"},
    CardType{mellanox, connectx3_pro_id, "MT27520 ConnectX-3 Pro"},
    CardType{mellanox, 0x1002, "ConnectX-2 virtual function", virtual_function},
    CardType{mellanox, 0x1004, "ConnectX-3 virtual function", virtual_function},
    CardType{mellanox, 0x6368, "MT25448 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x6372, "MT25458 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x6750, "MT26448 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x675a, "MT26458 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x6764, "MT26468 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x676e, "MT26478 ConnectX EN", ethernet_only},
    CardType{mellanox, 0x0191, "ConnectX (flash recovery)", flash_recovery},
    CardType{mellanox, 0x01f6, "ConnectX-3 (flash recovery)", flash_recovery},
    CardType{mellanox, 0x01f8, "ConnectX-3 Pro (flash recovery)", flash_recovery},
};

std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma, const CardType& type,
                                        const DeviceOptions& options) {
  // Long-lived releases; earlier ones usually work too.
  const bool third_generation = type.device_id == connectx3_id || type.device_id == connectx3_pro_id;
  const auto known_firmware =
      third_generation ? common::FirmwareVersion{2, 30, 0} : common::FirmwareVersion{2, 8, 0};
  return std::make_unique<common::Adapter<Hca, common::Pd, common::InlineAh, Cq, Srq, Qp>>(
      type, function, dma, known_firmware, options);
}

}  // namespace

const provider::Family& family() {
  static constexpr provider::Family instance{cards, open};
  return instance;
}

}  // namespace barehca::mlx4
