// From reset to INIT_HCA. Member order is start-up order; shut-down, and the unwinding after a failure
// at any step, is the reverse.
#pragma once

#include "drivers/common/tables/icm_table.hpp"
#include "drivers/mthca/table_plan.hpp"

namespace barehca::mthca::memfree {

struct FirmwareInfo {
  common::FirmwareVersion version;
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
  Icm(common::Firmware& firmware, const TablePlan& plan, const CardLimits& limits);

  common::LentPages auxiliary;
  common::IcmTable eqc, mtt, mpt, qpc, eqpc, rdb, cqc, srqc, multicast, uarc;
};

struct BringUp : Immovable {
  BringUp(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options);

  common::Firmware firmware;
  common::Started started;
  FirmwareInfo firmware_info;
  AttachedMemory attached_memory;
  common::LentPages firmware_area;
  CardLimits limits;
  TablePlan plan;
  Icm icm;
  common::Entered running;
};

}  // namespace barehca::mthca::memfree
