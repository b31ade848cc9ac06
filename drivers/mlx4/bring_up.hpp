// From reset to INIT_HCA. Member order is start-up order; shut-down, and the unwinding after a failure
// at any step, is the reverse.
#pragma once

#include "drivers/common/firmware/queries.hpp"
#include "drivers/common/tables/icm_table.hpp"
#include "drivers/mlx4/table_plan.hpp"

namespace barehca::mlx4 {

/// Keeps other drivers off the card, such as a boot ROM's or that of another of its functions.
class Ownership : Immovable {
 public:
  explicit Ownership(common::Firmware& firmware);
  ~Ownership() { release(); }

 private:
  void release() noexcept;

  pci::Function& function_;
};

struct FirmwareInfo {
  common::FirmwareVersion version;
  u32 pages;
};

/// The tables that the card keeps its objects in, with the firmware's own entries backed.
struct Icm : Immovable {
  Icm(common::Firmware& firmware, const TablePlan& plan, const CardLimits& limits);

  common::LentPages auxiliary;
  common::IcmTable qp_cmpt, srq_cmpt, cq_cmpt, eq_cmpt, eqc, mtt, mpt, qpc, auxc, altc, rdmarc, cqc, srqc,
      multicast;
};

struct BringUp : Immovable {
  BringUp(pci::Function& function, memory::DmaSpace& dma, const common::FirmwareVersion& last_firmware,
          const DeviceOptions& options);

  common::Firmware firmware;
  Ownership ownership;
  common::Started started;
  FirmwareInfo firmware_info;
  common::LentPages firmware_area;
  CardLimits limits;
  TablePlan plan;
  Icm icm;
  common::Entered running;
};

}  // namespace barehca::mlx4
