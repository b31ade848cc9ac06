#include "lib/model/embedded/vfio_config.hpp"

#include <linux/pci_regs.h>

namespace barehca::model::embedded {
namespace {

constexpr u32 every_bit = ~u32{0};
constexpr u64 bar_window = 0xc0000000;

constexpr u32 width_mask(u32 width) { return every_bit >> (32 - 8 * width); }
constexpr u32 bar_register(u32 bar) { return PCI_BASE_ADDRESS_0 + 4 * bar; }

bool is_inside(u32 offset, u32 width) {
  return std::has_single_bit(width) && width <= sizeof(u32) && offset <= ConfigSpace::size - width;
}

u32 get(ConstBytes bits, u32 offset, u32 width) {
  u32 value = 0;
  std::memcpy(&value, &bits[offset], width);
  return value;
}

void put(Bytes bits, u32 offset, u32 width, u32 value) { std::memcpy(&bits[offset], &value, width); }

constexpr u32 merge(u32 old, u32 value, u32 mask) { return (old & ~mask) | (value & mask); }

}  // namespace

VfioConfig::VfioConfig(Card& card) : card_{card} {
  card.power_on_reset();
  place_bars();
  card.write_config(PCI_COMMAND, 2, PCI_COMMAND_MEMORY);
  for (u32 offset = 0; offset < ConfigSpace::size; offset += 4) {
    put(shadow_, offset, 4, card.config().read(offset, 4));
  }
  writable_.fill(0xff);  // what belongs to no capability is passed straight through
  define_header();
  define_capabilities();
}

u32 VfioConfig::read(u32 offset, u32 width) {
  if (!is_inside(offset, width)) return width < sizeof(u32) ? (1U << 8 * width) - 1 : every_bit;
  const u32 shadowed = get(shadowed_, offset, width);
  const u32 real = shadowed == width_mask(width) ? 0 : card_.read_config(offset, width);
  return merge(real, get(shadow_, offset, width), shadowed);
}

void VfioConfig::write(u32 offset, u32 width, u32 value) {
  if (!is_inside(offset, width)) return;
  // This is the only way in which BARs come back after a reset that the kernel did not see.
  if (offset == PCI_COMMAND) restore_bars();

  const auto read_request = [&] {
    return device_control_ ? get(shadow_, *device_control_, 2) & PCI_EXP_DEVCTL_READRQ : 0;
  };
  const u32 before = read_request();
  write_bits(offset, width, value);
  if (read_request() != before) forward_read_request(read_request());
}

void VfioConfig::reset_bus() {
  const u32 command = card_.config().read(PCI_COMMAND, 2);
  const u32 control = device_control_ ? card_.config().read(*device_control_, 2) : 0;
  card_.power_on_reset();
  if (device_control_) card_.write_config(*device_control_, 2, control);
  restore_bars();
  card_.write_config(PCI_COMMAND, 2, command);
}

void VfioConfig::enable_msix(u64 address) {
  ConfigSpace& config = card_.config();
  const u64 entry = config.profile().msix.table_offset;
  config.write_msix(entry + PCI_MSIX_ENTRY_LOWER_ADDR, static_cast<u32>(address));
  config.write_msix(entry + PCI_MSIX_ENTRY_UPPER_ADDR, static_cast<u32>(address >> 32));
  config.write_msix(entry + PCI_MSIX_ENTRY_VECTOR_CTRL, 0);
  card_.write_config(*config.find(Capability::msix) + PCI_MSIX_FLAGS, 2, PCI_MSIX_FLAGS_ENABLE);
}

void VfioConfig::disable_msix() {
  card_.write_config(*card_.config().find(Capability::msix) + PCI_MSIX_FLAGS, 2, 0);
}

void VfioConfig::place_bars() {
  u64 next = bar_window;
  for (const auto& bar : card_.config().profile().bars) {
    const u64 address = round_up(next, bar.size);
    bars_.at(bar.index) = static_cast<u32>(address);
    bars_.at(bar.index + 1) = static_cast<u32>(address >> 32);
    next = address + bar.size;
  }
  restore_bars();
}

void VfioConfig::restore_bars() {
  for (u32 bar = 0; bar < bars_.size(); ++bar) card_.write_config(bar_register(bar), 4, bars_[bar]);
}

void VfioConfig::define_header() {
  std::fill_n(writable_.begin(), PCI_STD_HEADER_SIZEOF, 0);
  define(PCI_VENDOR_ID, 4, every_bit, 0);
  define(PCI_COMMAND, 2, PCI_COMMAND_INTX_DISABLE, every_bit);
  define(PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0);
  define(PCI_CACHE_LINE_SIZE, 2, 0, every_bit);
  define(PCI_CAPABILITY_LIST, 1, every_bit, 0);
  define(PCI_INTERRUPT_LINE, 1, every_bit, every_bit);
  define(PCI_INTERRUPT_PIN, 1, every_bit, 0);
  for (u32 bar = 0; bar < bars_.size(); ++bar) define(bar_register(bar), 4, every_bit, 0);
  for (const auto& bar : card_.config().profile().bars) {
    define(bar_register(bar.index), 4, every_bit, static_cast<u32>(~(bar.size - 1)));
    define(bar_register(bar.index + 1), 4, every_bit, every_bit);
  }
}

void VfioConfig::define_capabilities() {
  for (const auto& [id, at] : card_.config().profile().capabilities) {
    define(at + PCI_CAP_LIST_NEXT, 1, every_bit, 0);
    if (id == Capability::msi || id == Capability::msix) define(at + PCI_MSIX_FLAGS, 2, 0, 0);
    if (id != Capability::express) continue;
    device_control_ = at + PCI_EXP_DEVCTL;
    define(*device_control_, 2, PCI_EXP_DEVCTL_PAYLOAD | PCI_EXP_DEVCTL_READRQ,
           ~u32{PCI_EXP_DEVCTL_PHANTOM | PCI_EXP_DEVCTL_BCR_FLR});
    define(at + PCI_EXP_LNKCTL, 2, 0, 0);
  }
}

void VfioConfig::define(u32 offset, u32 width, u32 shadowed, u32 writable) {
  put(shadowed_, offset, width, shadowed);
  put(writable_, offset, width, writable);
}

void VfioConfig::write_bits(u32 offset, u32 width, u32 value) {
  const u32 writable = get(writable_, offset, width);
  const u32 shadowed = get(shadowed_, offset, width);
  put(shadow_, offset, width, merge(get(shadow_, offset, width), value, writable & shadowed));
  if (const u32 real = writable & ~shadowed; real != 0) {
    card_.write_config(offset, width, merge(card_.config().read(offset, width), value, real));
  }
}

void VfioConfig::forward_read_request(u32 device_control) {
  const u32 real = card_.config().read(*device_control_, 2);
  card_.write_config(*device_control_, 2, merge(real, device_control, PCI_EXP_DEVCTL_READRQ));
}

}  // namespace barehca::model::embedded
