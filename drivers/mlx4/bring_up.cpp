#include "drivers/mlx4/bring_up.hpp"

#include "lib/base/fail.hpp"

namespace barehca::mlx4 {
namespace {

using namespace std::chrono_literals;
using common::Firmware;
namespace op = layout::op;

constexpr Duration silence_after_release = 1s;
constexpr Duration longest_flash_update = 10s;
constexpr Duration flash_poll_interval = 1ms;

// Revision 2 has other port commands.
constexpr u32 interface_revision = 3;

// A reset in the middle of a firmware update would ruin the flash. The reset frees the semaphore again.
void lock_out_flash_updates(pci::Function& function) {
  for (Duration waited{}; function.read32(layout::flash_semaphore) != 0; waited += flash_poll_interval) {
    if (waited >= longest_flash_update) {
      fail(std::errc::device_or_resource_busy,
           "{}: the card's flash stayed locked for {} s; let mstflint finish, or power-cycle the machine",
           function.name(), longest_flash_update / 1s);
    }
    function.clock().wait_for_card(flash_poll_interval);
  }
}

// A reset of the bus frees the ownership semaphore. After any other, it is still ours and this does nothing.
Firmware& owned_again(Firmware& firmware) {
  firmware.function().read32(layout::ownership_semaphore);
  return firmware;
}

FirmwareInfo query_firmware(Firmware& firmware, const common::FirmwareVersion& last) {
  const auto answer = common::query<common::QueryFw, layout::QueryFw>(firmware, op::query_fw);
  const u32 error_bar = 2 * layout::query_fw.error_buffer_bar_pair.read(answer.bytes.data());
  const common::FirmwareVersion version = common::note_firmware(firmware, answer, error_bar, last);
  if (const u32 revision = layout::query_fw.interface_revision.read(answer.bytes.data());
      revision != interface_revision) {
    fail(std::errc::not_supported,
         "{}: firmware {} has revision {} of the command interface, and barehca speaks only {}; update it "
         "with mstflint",
         firmware.function().name(), common::to_string(version), revision, interface_revision);
  }
  return {version, answer.get(common::query_fw.pages)};
}

// Some boards are burnt for larger pages. If the firmware will not change that, its limits will show it.
CardLimits run_firmware(Firmware& firmware) {
  firmware.run({op::run_fw});
  firmware.attempt({.opcode = op::mod_stat_cfg,
                    .input = Image<layout::ModStatCfg>{}.set(layout::mod_stat_cfg.set_page_size, true)});
  return query_limits(firmware);
}

}  // namespace

// The semaphore outlives a process that was killed, and a reset too. VFIO gives a function to one process
// at a time, so if it is taken, its owner is gone.
Ownership::Ownership(Firmware& firmware) : function_{firmware.function()} {
  common::set_bus_mastering(function_, false);
  if (function_.read32(layout::ownership_semaphore) == 0) return;
  firmware.log()(LogLevel::warning, "the card's last driver did not shut it down; taking it over");
  release();
  if (function_.read32(layout::ownership_semaphore) != 0) {
    fail(std::errc::device_or_resource_busy,
         "{}: another driver owns the card; unbind the card's other PCI functions", function_.name());
  }
}

void Ownership::release() noexcept {
  function_.write32(layout::ownership_semaphore, 0);
  function_.clock().wait_for_card(silence_after_release);
}

Icm::Icm(Firmware& firmware, const TablePlan& plan, const CardLimits& limits)
    : auxiliary{firmware, common::set_icm_size(firmware, plan.bytes), op::map_icm_aux, op::unmap_icm_aux},
      qp_cmpt{firmware, plan.qp_cmpt, limits.qps.reserved},
      srq_cmpt{firmware, plan.srq_cmpt, limits.srqs.reserved},
      cq_cmpt{firmware, plan.cq_cmpt, limits.cqs.reserved},
      eq_cmpt{firmware, plan.eq_cmpt, plan.eq_cmpt.entries},
      eqc{firmware, plan.eqc, plan.eqc.entries},
      mtt{firmware, plan.mtt, limits.reserved_mtt_segments},
      mpt{firmware, plan.mpt, limits.mpts.reserved},
      qpc{firmware, plan.qpc, limits.qps.reserved},
      auxc{firmware, plan.auxc, limits.qps.reserved},
      altc{firmware, plan.altc, limits.qps.reserved},
      rdmarc{firmware, plan.rdmarc, limits.qps.reserved},
      cqc{firmware, plan.cqc, limits.cqs.reserved},
      srqc{firmware, plan.srqc, limits.srqs.reserved},
      multicast{firmware, plan.multicast, plan.multicast.entries} {}

BringUp::BringUp(pci::Function& function, memory::DmaSpace& dma, const common::FirmwareVersion& last_firmware,
                 const DeviceOptions& options)
    : firmware{common::checked(function), dma, options, common::Toggle::used},
      ownership{firmware},
      started{firmware, lock_out_flash_updates},
      firmware_info{query_firmware(owned_again(firmware), last_firmware)},
      firmware_area{firmware, firmware_info.pages, op::map_fa, op::unmap_fa},
      limits{run_firmware(firmware)},
      plan{plan_tables(options.profile, limits)},
      icm{firmware, plan, limits},
      running{firmware, {.opcode = op::init_hca, .input = init_hca_for(plan, limits)}, {op::close_hca}} {
  update_eq_limits(firmware, limits);
}

}  // namespace barehca::mlx4
