#include "drivers/mthca/memfree/hca.hpp"

namespace barehca::mthca::memfree {
namespace {

using common::Rate;
namespace op = layout::op;

constexpr std::array rates{Rate{.code = 3, .divisor = 2}, Rate{.code = 1, .divisor = 4},
                           Rate{.code = 2, .divisor = 8}};

// Old Arbel firmware has only one, and Linux takes it for a single lane's rate.
constexpr u32 only_one_rate = 0x3;
constexpr std::array old_rates{Rate{1, 2'500}};

std::span<const Rate> rates_of(const CardLimits& limits) {
  return limits.static_rates == only_one_rate ? std::span<const Rate>{old_rates} : rates;
}

// Sinai's promise: bit 23 of a key's table form repeats bit 3.
constexpr u32 promised_bit = 23;
constexpr u32 repeated_bit = 3;

constexpr u32 consumer_register_spacing = 8;
constexpr u32 arm_register_low_word = 4;

}  // namespace

Translation::Translation(BringUp& card, bool fast_keys)
    : mthca::Translation{card.firmware, card.limits,   card.plan,
                         &card.icm.mtt, &card.icm.mpt, fast_keys ? 31U : 32U},
      fast_keys_{fast_keys} {}

u32 Translation::table_key(u32 number) const noexcept {
  if (!fast_keys_) return number;
  const u32 below = number & ((1U << promised_bit) - 1);
  return (number - below) << 1 | (number >> repeated_bit & 1) << promised_bit | below;
}

EventQueue::EventQueue(common::Core& core, const FirmwareInfo& firmware_info)
    : common::EventQueue{core},
      firmware_info_{firmware_info},
      ring_{make_entry_ring(core, entries_)},
      owned_by_card_{core.firmware,
                     {.opcode = op::sw2hw_eq, .modifier = number(), .input = context()},
                     common::take_back(op::hw2sw_eq, number())},
      mapped_{map_events()} {}

// A queue that has fired and is never armed still gets its entries.
Image<layout::EqContext> EventQueue::context() const {
  using layout::EqContext;
  return eq_context_for(entries_, ring_->key(), interrupt().has_value())
      .set(layout::eq_context.pd, core_.own_pd.number())
      .set(layout::eq_context.state, interrupt() ? EqContext::armed : EqContext::fired);
}

void EventQueue::report(bool arm) noexcept {
  pci::Function& function = core_.firmware.function();
  barrier<Order::handback_before_counter>();
  function.write32(firmware_info_.eq_consumer + number() * consumer_register_spacing, big_endian(consumed_));
  if (arm) function.write32(firmware_info_.eq_arm + arm_register_low_word, big_endian(1U << number()));
}

Hca::Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options)
    : card{function, dma, chip, options},
      translation{card, chip.fast_keys},
      core{translation, card.limits, card.plan.counts, traits_with(rates_of(card.limits)), options},
      seats{card},
      events{core, card.firmware_info},
      special_numbers{core} {}

}  // namespace barehca::mthca::memfree
