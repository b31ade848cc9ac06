#include "drivers/mthca/tavor/hca.hpp"

#include "drivers/mthca/layout/tavor.hpp"
#include "lib/base/fail.hpp"
#include "lib/pci/iova_allocator.hpp"

namespace barehca::mthca::tavor {
namespace {

using common::Rate;
using layout::tavor::command_for;
using layout::tavor::EqCommand;
namespace op = layout::op;

constexpr std::array rates{Rate{2, 10'000}, Rate{3, 5'000}, Rate{1, 2'500}};

// The default tables must fit a card with 128 MiB.
constexpr u64 default_translation_entries = 1 << 22;

constexpr u64 most_memory_bytes = u64{1} << 32;

// The card takes an address that lies in its own memory to mean that memory, so no IOVA may. The first
// mailbox is mapped before the firmware can be asked where that is.
pci::Function& clear_of_memory_bar(pci::Function& function) {
  if (const u64 bytes = function.bar_size(layout::tavor::ddr_bar); bytes > 0) {
    const pci::Iova start{common::bar_address(function, layout::tavor::ddr_bar)};
    function.iovas().exclude({start, start + (bytes - 1)});
  }
  return function;
}

CardMemory query_memory(common::Firmware& firmware, const Chip& chip) {
  using layout::tavor::query_ddr;
  const auto answer = common::query<common::QueryFw, layout::tavor::QueryFw>(firmware, op::query_fw);
  const common::FirmwareVersion version = common::note_firmware(firmware, answer, 0, chip.last_firmware);
  Image<layout::tavor::QueryDdr> ddr;
  firmware.run({.opcode = op::query_ddr, .output = ddr});
  const u64 start = ddr.get(query_ddr.start);
  const u64 last = ddr.get(query_ddr.last);
  const u64 firmware_start = layout::tavor::query_fw.start.read(answer.bytes.data());
  if (firmware_start <= start || firmware_start > last || last - start >= most_memory_bytes) {
    fail(std::errc::io_error,
         "{}: QUERY_DDR puts the card's memory at {:#x} to {:#x} and QUERY_FW the firmware at {:#x}, which "
         "cannot be right; power-cycle the machine",
         firmware.function().name(), start, last, firmware_start);
  }
  firmware.function().iovas().exclude({pci::Iova{start}, pci::Iova{last}});
  const u64 room = firmware_start - start;
  return {version, start, room,
          !ddr.get(query_ddr.hidden) && firmware.function().bar_size(layout::tavor::ddr_bar) >= room};
}

}  // namespace

// WRITE_MTT wants an even count. The padding lands in the region's own segment, which has eight entries.
void Translation::write_entries(u64 first_segment, ConstBytes entries) {
  using common::Mtt;
  using layout::tavor::WriteMtt;
  const u64 address = mtt_table_.address_of(first_segment);
  if (memory_.visible) {
    for (u64 at = 0; at < entries.size(); at += Mtt::size) {
      firmware().function().write64({layout::tavor::ddr_bar, address - memory_.start + at},
                                    load<u64>(&entries[at]));
    }
    return;
  }
  std::vector<u8> mailbox(WriteMtt::size);
  layout::tavor::write_mtt.address.write(mailbox.data(), address);
  mailbox.insert(mailbox.end(), entries.begin(), entries.end());
  const auto describe = [](ConstBytes bytes) { return describe_fields(fields_of<WriteMtt>(), bytes.data()); };
  firmware().run({.opcode = op::write_mtt,
                  .modifier = static_cast<u32>(round_up(entries.size() / Mtt::size, 2)),
                  .input = {mailbox, describe}});
}

EventQueue::EventQueue(common::Core& core, const Uar& uar)
    : common::EventQueue{core},
      doorbell_{uar.doorbell(layout::tavor::CommandDoorbell::eq_uar_offset)},
      ring_{make_entry_ring(core, entries_)},
      owned_by_card_{core.firmware,
                     {.opcode = op::sw2hw_eq, .modifier = number(), .input = context(uar.number())},
                     common::take_back(op::hw2sw_eq, number())},
      mapped_{map_events()} {}

Image<layout::EqContext> EventQueue::context(u32 uar) const {
  using layout::eq_context;
  using layout::EqContext;
  return eq_context_for(entries_, ring_->key(), interrupt().has_value())
      .set(eq_context.tavor_pd, core_.own_pd.number())
      .set(eq_context.tavor_uar, uar)
      .set(eq_context.state, interrupt() ? EqContext::tavor_armed : EqContext::tavor_fired);
}

void EventQueue::report(bool arm) noexcept {
  doorbell_.ring<u64>(command_for(EqCommand::set_consumed, number(), consumed_ % entries_));
  if (arm) doorbell_.ring<u64>(command_for(EqCommand::arm, number(), 0));
}

void EventQueue::acknowledge_completion(u32 cqn) noexcept {
  doorbell_.ring<u64>(command_for(EqCommand::disarm_cq, number(), cqn));
}

Hca::Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options)
    : firmware{clear_of_memory_bar(common::checked(function)), dma, options},
      started{firmware},
      enabled{firmware, {op::sys_en}, {op::sys_dis}},
      ddr{query_memory(firmware, chip)},
      limits{query_limits(firmware, chip)},
      plan{plan_tables(common::counts_for(options.profile, limits, default_translation_entries), limits, 0,
                       ddr.start, ddr.room)},
      running{firmware, {.opcode = op::init_hca, .input = init_hca_for(plan)}, {op::close_hca}},
      translation{firmware, limits, plan, ddr},
      core{translation, limits, plan.counts, traits_with(rates), options},
      uar{function, limits},
      events{core, uar},
      special_numbers{core} {}

}  // namespace barehca::mthca::tavor
