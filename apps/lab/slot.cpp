#include "apps/lab/slot.hpp"

#include <algorithm>

#include "lib/model/catalog.hpp"

namespace barehca::lab {
namespace {

model::CardOptions options_for(Placement placement) {
  constexpr u64 guids_per_card = 0x10;
  model::CardOptions options{.name = placement.address()};
  options.node_guid += guids_per_card * placement.index;
  options.seed += placement.index;
  return options;
}

}  // namespace

Slot::Slot(std::string_view profile, Placement placement, model::World& world, Qtest& qtest)
    : placement_{placement},
      qtest_{qtest},
      card_{model::make_card(profile, world, *this, options_for(placement))} {}

Usage Slot::usage() const {
  return {card_->command_faults().commands(), register_accesses_,
          iommu_.mapped_bytes(placement_.requester())};
}

u32 Slot::read_config(u32 offset, u32 width) { return card_at_present().read_config(offset, width); }

void Slot::write_config(u32 offset, u32 width, u32 value) {
  card_at_present().write_config(offset, width, value);
}

u64 Slot::read_memory(u64 address, u32 width) {
  ++register_accesses_;
  const auto at = decode(address);
  return at ? card_at_present().read_bar(at->bar, at->offset, width) : ~u64{0};
}

void Slot::write_memory(u64 address, u32 width, u64 value) {
  ++register_accesses_;
  if (const auto at = decode(address)) card_at_present().write_bar(at->bar, at->offset, width, value);
}

void Slot::reset() { card_at_present().power_on_reset(); }

Bytes Slot::translate(u64 iova, u64 length, model::Direction direction) {
  const auto address = iommu_.translate(placement_.requester(), iova, direction);
  const u64 piece = std::min(length, Iommu::page_size - iova % Iommu::page_size);
  u8* memory = address ? ram_.find(*address, piece) : nullptr;
  return memory != nullptr ? Bytes{memory, piece} : Bytes{};
}

void Slot::send_message(u64 address, u32 data) {
  // A store through qtest goes round the IOMMU, so the remapping is ours to do. Like the IOMMU, we drop a
  // message that has no entry: the kernel frees entries while the card may still be sending.
  if (const auto message = iommu_.remap({address, data})) qtest_.write32(message->address, message->data);
}

void Slot::set_intx(bool asserted) { qtest_.set_interrupt_line(placement_.intx_line(), asserted); }

// The guest has set its IOMMU up by now, and a virtual CPU is waiting for us, so QEMU is free to answer.
void Slot::bus_mastering_enabled() { iommu_.use(Iommu::read_tables(qtest_)); }

model::Card& Slot::card_at_present() {
  card_->world().advance_to(std::chrono::steady_clock::now());
  return *card_;
}

// QEMU keeps its own copy of the BARs, so it still sends accesses that a card would miss after a reset.
std::optional<Slot::Location> Slot::decode(u64 address) {
  const model::ConfigSpace& config = card_->config();
  for (const auto& bar : config.profile().bars) {
    const u64 offset = address - config.bar_address(bar.index);
    if (offset < bar.size) return Location{bar.index, offset};
  }
  card_->report(model::pci_rules.bad_access, "accessed {:#x}, which none of the card's BARs holds", address);
  return std::nullopt;
}

}  // namespace barehca::lab
