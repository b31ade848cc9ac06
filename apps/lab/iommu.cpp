// Layouts are those of Intel's "Virtualization Technology for Directed I/O", chapters 5, 9 and 11.
#include "apps/lab/iommu.hpp"

#include <algorithm>

namespace barehca::lab {
namespace {

using model::Direction;

constexpr u64 bits(u64 word, u32 high, u32 low) { return word >> low & ~u64{0} >> (63 - high + low); }
constexpr bool bit(u64 word, u32 index) { return bits(word, index, index) != 0; }
constexpr u64 frame_of(u64 entry) { return bits(entry, 51, 12) << 12; }

namespace registers {
constexpr u64 base = 0xfed90000;  // where QEMU's q35 machine has them
constexpr u64 version = base + 0x00;
constexpr u64 command_and_status = base + 0x18;
constexpr u64 root_table = base + 0x20;
constexpr u64 interrupt_table = base + 0xb8;

constexpr u32 translating_bit = 32 + 31;
constexpr u32 remapping_bit = 32 + 25;
}  // namespace registers

// Root, context and interrupt entries.
constexpr u64 wide_entry_size = 16;
constexpr u32 present_bit = 0;
constexpr u64 pass_through = 2;

// Page table entries.
constexpr u32 readable_bit = 0;
constexpr u32 writable_bit = 1;
constexpr u32 large_page_bit = 7;
constexpr u32 page_bits = 12;
constexpr u32 bits_per_level = 9;

constexpr u64 interrupt_window = 0xfee00000;
constexpr u32 remappable_bit = 4;
constexpr u32 subhandle_bit = 3;
constexpr u32 wide_destinations_bit = 11;  // of the interrupt table's register

u64 interrupt_index(Message message) {
  const u64 handle = bits(message.address, 19, 5) | bits(message.address, 2, 2) << 15;
  return handle + (bit(message.address, subhandle_bit) ? bits(message.data, 15, 0) : 0);
}

Message message_of(u64 entry, bool wide_destinations) {
  const u64 destination = wide_destinations ? bits(entry, 39, 32) : bits(entry, 47, 40);
  const u64 hint_and_mode = bits(entry, 3, 2);
  const u64 vector = bits(entry, 23, 16);
  const u64 delivery = bits(entry, 7, 5);
  const u64 trigger = bits(entry, 4, 4);
  return {interrupt_window | destination << 12 | hint_and_mode << 2,
          static_cast<u32>(trigger << 15 | delivery << 8 | vector)};
}

using Extent = std::pair<u64, u64>;  // start and end

std::vector<Extent> pages_below(const GuestRam& ram, u64 top_table, u32 levels) {
  std::vector<Extent> pages;
  std::vector<std::pair<u64, u32>> tables{{top_table, levels}};
  while (!tables.empty()) {
    const auto [table, level] = tables.back();
    tables.pop_back();
    const u64 bytes = u64{1} << (page_bits + bits_per_level * (level - 1));
    for (u64 index = 0; index < 1U << bits_per_level; ++index) {
      const u64 entry = ram.read_word(table + sizeof(u64) * index);
      if (!bit(entry, readable_bit) && !bit(entry, writable_bit)) continue;
      if (level == 1 || bit(entry, large_page_bit)) {
        pages.emplace_back(frame_of(entry), frame_of(entry) + bytes);
      } else {
        tables.emplace_back(frame_of(entry), level - 1);
      }
    }
  }
  return pages;
}

}  // namespace

Iommu::Tables Iommu::read_tables(Qtest& qtest) {
  Tables tables;
  const u64 version = qtest.read64(registers::version);
  if (version == 0 || version == ~u64{0}) return tables;

  const u64 status = qtest.read64(registers::command_and_status);
  if (bit(status, registers::translating_bit)) tables.root = qtest.read64(registers::root_table);
  if (bit(status, registers::remapping_bit)) tables.interrupts = qtest.read64(registers::interrupt_table);
  return tables;
}

std::optional<u64> Iommu::translate(RequesterId requester, u64 iova, Direction direction) const {
  if (!tables_.root) return iova;
  const auto context = context_of(requester);
  if (!context) return std::nullopt;
  return context->passes_through ? iova : walk(context->table, context->levels, iova, direction);
}

u64 Iommu::mapped_bytes(RequesterId requester) const {
  const auto context = context_of(requester);
  if (!context || context->passes_through) return 0;
  std::vector<Extent> pages = pages_below(ram_, context->table, context->levels);
  std::ranges::sort(pages);
  u64 total = 0;
  u64 counted_to = 0;
  for (const auto& [start, end] : pages) {
    if (end <= counted_to) continue;
    total += end - std::max(start, counted_to);
    counted_to = end;
  }
  return total;
}

std::optional<Iommu::Context> Iommu::context_of(RequesterId requester) const {
  if (!tables_.root) return std::nullopt;
  const auto id = static_cast<u64>(requester);
  const u64 bus = ram_.read_word(frame_of(*tables_.root) + wide_entry_size * bits(id, 15, 8));
  if (!bit(bus, present_bit)) return std::nullopt;

  const u64 context_at = frame_of(bus) + wide_entry_size * bits(id, 7, 0);
  const u64 context = ram_.read_word(context_at);
  if (!bit(context, present_bit)) return std::nullopt;
  const auto levels = static_cast<u32>(2 + bits(ram_.read_word(context_at + sizeof(u64)), 2, 0));
  return Context{bits(context, 3, 2) == pass_through, frame_of(context), levels};
}

std::optional<u64> Iommu::walk(u64 table, u32 levels, u64 iova, Direction direction) const {
  const u32 width = page_bits + bits_per_level * levels;
  if (width >= 64 || iova >> width != 0) return std::nullopt;

  for (u32 shift = width - bits_per_level;; shift -= bits_per_level) {
    const u64 entry = ram_.read_word(table + sizeof(u64) * bits(iova, shift + bits_per_level - 1, shift));
    if (!bit(entry, direction == Direction::write ? writable_bit : readable_bit)) return std::nullopt;
    table = frame_of(entry);
    if (shift == page_bits || bit(entry, large_page_bit)) {
      return round_down(table, u64{1} << shift) | bits(iova, shift - 1, 0);
    }
  }
}

std::optional<Message> Iommu::remap(Message message) const {
  if (message.address >> 20 != interrupt_window >> 20) return std::nullopt;
  if (!tables_.interrupts || !bit(message.address, remappable_bit)) return message;

  const u64 entry =
      ram_.read_word(frame_of(*tables_.interrupts) + wide_entry_size * interrupt_index(message));
  if (!bit(entry, present_bit)) return std::nullopt;
  return message_of(entry, bit(*tables_.interrupts, wide_destinations_bit));
}

}  // namespace barehca::lab
