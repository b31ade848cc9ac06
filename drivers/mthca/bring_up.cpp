#include "drivers/mthca/bring_up.hpp"

#include <algorithm>

#include "drivers/mthca/layout/rings.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

using common::Firmware;
namespace op = layout::op;

constexpr u64 register_bar_bytes = 1 << 20;
constexpr u64 least_uar_bar_bytes = 1 << 20;
constexpr u32 most_error_words = 64;

pci::Function& checked(pci::Function& function) {
  if (function.bar_size(0) != register_bar_bytes ||
      function.bar_size(layout::uar_bar) < least_uar_bar_bytes) {
    fail(std::errc::no_such_device,
         "{}: BARs 0 and 2 have {} and {} bytes, which is not an InfiniHost's layout; look in dmesg for BARs "
         "that "
         "could not be assigned",
         function.name(), function.bar_size(0), function.bar_size(layout::uar_bar));
  }
  return function;
}

FirmwareInfo query_firmware(Firmware& firmware, const Chip& chip) {
  using layout::query_fw;
  Image<layout::QueryFw> answer;
  firmware.run({.opcode = op::query_fw, .output = answer});
  const auto in_bar = [&](const auto& field) {
    return pci::Register{0, answer.get(field) % register_bar_bytes};
  };
  firmware.watch_error_buffer(in_bar(query_fw.error_buffer),
                              std::min(answer.get(query_fw.error_words), most_error_words));

  const FirmwareVersion version{answer.get(query_fw.major), answer.get(query_fw.minor),
                                answer.get(query_fw.subminor)};
  if (version < chip.last_firmware) {
    firmware.log()(LogLevel::warning,
                   "firmware {} is older than {}; if the card misbehaves, update it with mstflint",
                   to_string(version), to_string(chip.last_firmware));
  }
  return {version, answer.get(query_fw.pages), in_bar(query_fw.eq_arm), in_bar(query_fw.eq_consumer)};
}

CardLimits run_firmware(Firmware& firmware, const Chip& chip) {
  firmware.run({op::run_fw});
  Image<layout::DevLim> answer;
  firmware.run({.opcode = op::query_dev_lim, .output = answer});
  CardLimits limits = decode_limits(answer, firmware.function().bar_size(layout::uar_bar));
  if (limits.static_rates == 0) limits.static_rates = chip.static_rates;
  return limits;
}

u64 auxiliary_pages(Firmware& firmware, const IcmPlan& plan) {
  return firmware.run(
      {.opcode = op::set_icm_size, .immediate = plan.bytes, .other_output = common::Output::immediate});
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

Icm::Icm(Firmware& firmware, const IcmPlan& plan, const CardLimits& limits)
    : auxiliary{firmware, auxiliary_pages(firmware, plan), op::map_icm_aux, op::unmap_icm_aux},
      eqc{firmware, plan.eqc, mapped_bytes},
      mtt{firmware, plan.mtt, mapped_bytes},
      mpt{firmware, plan.mpt, mapped_bytes},
      qpc{firmware, plan.qpc, mapped_bytes},
      eqpc{firmware, plan.eqpc, mapped_bytes},
      rdb{firmware, plan.rdb, mapped_bytes},
      cqc{firmware, plan.cqc, mapped_bytes},
      srqc{firmware, plan.srqc, mapped_bytes},
      multicast{firmware, plan.multicast, mapped_bytes},
      uarc{firmware, plan.uarc, mapped_bytes, plan.uarc.entry_bytes},
      all_eqs_{eqc, 0, plan.eqc.entries},
      reserved_mtts_{mtt, 0, limits.reserved_mtt_segments},
      reserved_mpts_{mpt, 0, limits.mpts.reserved},
      reserved_qpcs_{qpc, 0, limits.qps.reserved},
      reserved_eqpcs_{eqpc, 0, limits.qps.reserved},
      reserved_cqs_{cqc, 0, limits.cqs.reserved},
      reserved_srqs_{srqc, 0, limits.srqs.reserved},
      all_multicast_{multicast, 0, plan.multicast.entries} {}

BringUp::BringUp(pci::Function& function, memory::DmaSpace& dma, const Chip& which,
                 const DeviceOptions& options)
    : chip{which},
      firmware{checked(function), dma, options},
      started{firmware},
      firmware_info{query_firmware(firmware, chip)},
      attached_memory{firmware},
      firmware_area{firmware, firmware_info.pages, op::map_fa, op::unmap_fa},
      limits{run_firmware(firmware, chip)},
      plan{plan_icm(counts_for(options.profile, limits), limits)},
      icm{firmware, plan, limits},
      running{firmware,
              {.opcode = op::init_hca,
               .input = init_hca_for(plan).set(layout::init_hca.sinai_keys, chip.fast_keys)},
              {op::close_hca}} {}

std::string query_board_id(Firmware& firmware) {
  using layout::QueryAdapter;
  Image<QueryAdapter> answer;
  firmware.run({.opcode = op::query_adapter, .output = answer});
  const bool topspin = answer.get(layout::query_adapter.first_signature) == QueryAdapter::topspin &&
                       answer.get(layout::query_adapter.last_signature) == QueryAdapter::topspin;
  const Bytes text =
      topspin ? Bytes{answer.bytes}.subspan(QueryAdapter::topspin_board_id_offset,
                                            QueryAdapter::topspin_board_id_bytes)
              : Bytes{answer.bytes}.subspan(QueryAdapter::board_id_offset, QueryAdapter::board_id_bytes);
  if (!topspin) {
    for (u32 at = 0; at < text.size(); at += sizeof(u32)) store(&text[at], load_be<u32>(&text[at]));
  }
  return printable(std::string{text.begin(), std::ranges::find(text, 0)});
}

}  // namespace barehca::mthca
