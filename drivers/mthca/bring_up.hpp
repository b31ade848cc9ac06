// From reset to INIT_HCA. Member order is start-up order; shut-down, and the unwinding after a failure
// at any step, is the reverse.
#pragma once

#include "drivers/common/icm_table.hpp"
#include "drivers/mthca/chips.hpp"
#include "drivers/mthca/icm_plan.hpp"

namespace barehca::mthca {

struct FirmwareInfo {
  FirmwareVersion version;
  u32 pages;
  pci::Register eq_arm;
  pci::Register eq_consumer;
};

/// Memory fitted to the card, which mem-free firmware uses if there is any.
class AttachedMemory : Immovable {
 public:
  explicit AttachedMemory(common::Firmware& firmware);
  ~AttachedMemory();

 private:
  common::Firmware& firmware_;
  bool enabled_;
};

/// The tables that the card keeps its objects in, with the firmware's own entries backed.
struct Icm : Immovable {
  Icm(common::Firmware& firmware, const IcmPlan& plan, const CardLimits& limits);

  std::atomic<u64> mapped_bytes = 0;
  common::LentPages auxiliary;
  common::IcmTable eqc, mtt, mpt, qpc, eqpc, rdb, cqc, srqc, multicast, uarc;

 private:
  common::IcmTable::Hold all_eqs_, reserved_mtts_, reserved_mpts_, reserved_qpcs_, reserved_eqpcs_,
      reserved_cqs_, reserved_srqs_, all_multicast_;
};

struct BringUp : Immovable {
  BringUp(pci::Function& function, memory::DmaSpace& dma, const Chip& which, const DeviceOptions& options);

  const Chip& chip;
  common::Firmware firmware;
  common::Started started;
  FirmwareInfo firmware_info;
  AttachedMemory attached_memory;
  common::LentPages firmware_area;
  CardLimits limits;
  IcmPlan plan;
  Icm icm;
  common::Entered running;
};

std::string query_board_id(common::Firmware& firmware);

}  // namespace barehca::mthca
