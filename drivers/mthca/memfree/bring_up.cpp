#include "drivers/mthca/memfree/bring_up.hpp"

namespace barehca::mthca::memfree {
namespace {

using common::Firmware;
namespace op = layout::op;

FirmwareInfo query_firmware(Firmware& firmware, const Chip& chip) {
  const auto answer = common::query<common::QueryFw, layout::QueryFw>(firmware, op::query_fw);
  return {common::note_firmware(firmware, answer, 0, chip.last_firmware), answer.get(common::query_fw.pages),
          common::registers_at(firmware, 0, layout::query_fw.eq_arm, answer, sizeof(u64)),
          common::registers_at(firmware, 0, layout::query_fw.eq_consumer, answer, most_eqs * sizeof(u64))};
}

CardLimits run_firmware(Firmware& firmware, const Chip& chip) {
  firmware.run({op::run_fw});
  return query_limits(firmware, chip);
}

TablePlan plan_icm(const Profile& profile, const CardLimits& limits) {
  const common::TableCounts counts = common::counts_for(profile, limits);
  return plan_tables(counts, limits, uarc_bytes_for(counts, limits), 0, limits.icm_bytes);
}

}  // namespace

AttachedMemory::AttachedMemory(Firmware& firmware) : firmware_{firmware} {
  const common::Command command{.opcode = op::enable_lam, .other_output = common::Output::discarded_mailbox};
  const common::FwStatus status = firmware.submit(command).status;
  enabled_ = status == common::FwStatus::ok;
  if (!enabled_ && status != common::FwStatus::no_attached_memory) firmware.refuse(command, status);
}

AttachedMemory::~AttachedMemory() {
  if (enabled_) firmware_.attempt({op::disable_lam});
}

Icm::Icm(Firmware& firmware, const TablePlan& plan, const CardLimits& limits)
    : auxiliary{firmware, common::set_icm_size(firmware, plan.bytes), op::map_icm_aux, op::unmap_icm_aux},
      eqc{firmware, plan.eqc, plan.eqc.entries},
      mtt{firmware, plan.mtt, limits.reserved_mtt_segments},
      mpt{firmware, plan.mpt, limits.mpts.reserved},
      qpc{firmware, plan.qpc, limits.qps.reserved},
      eqpc{firmware, plan.eqpc, limits.qps.reserved},
      rdb{firmware, plan.rdb, 0},
      cqc{firmware, plan.cqc, limits.cqs.reserved},
      srqc{firmware, plan.srqc, limits.srqs.reserved},
      multicast{firmware, plan.multicast, plan.multicast.entries},
      uarc{firmware, plan.uarc, 0} {}

BringUp::BringUp(pci::Function& function, memory::DmaSpace& dma, const Chip& chip,
                 const DeviceOptions& options)
    : firmware{common::checked(function), dma, options},
      started{firmware},
      firmware_info{query_firmware(firmware, chip)},
      attached_memory{firmware},
      firmware_area{firmware, firmware_info.pages, op::map_fa, op::unmap_fa},
      limits{run_firmware(firmware, chip)},
      plan{plan_icm(options.profile, limits)},
      icm{firmware, plan, limits},
      running{firmware,
              {.opcode = op::init_hca,
               .input = init_hca_for(plan).set(layout::init_hca.sinai_keys, chip.fast_keys)},
              {op::close_hca}} {}

}  // namespace barehca::mthca::memfree
