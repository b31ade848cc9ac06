#include "lib/model/core/config_space.hpp"

#include <algorithm>

namespace barehca::model {
namespace {

namespace header {
constexpr u32 vendor_id = 0x00, device_id = 0x02, command = 0x04, status = 0x06, class_revision = 0x08;
constexpr u32 cache_line_size = 0x0c, first_bar = 0x10, subsystem = 0x2c, capabilities = 0x34;
constexpr u32 interrupt_line = 0x3c, interrupt_pin = 0x3d;
}  // namespace header

constexpr u32 command_memory = 0x0002, command_master = 0x0004, command_intx_disable = 0x0400;
constexpr u32 command_error_reporting = 0x0140;
constexpr u8 status_intx = 0x08, status_capabilities = 0x10;
constexpr u32 bar_64_bit = 0x4, bar_prefetchable = 0x8, bar_flags = 0xf;

constexpr u32 power_control = 4, power_state = 0x3;
constexpr u32 vpd_address = 2, vpd_data = 4, vpd_done = 0x8000, vpd_end_tag = 0x78;
constexpr u32 msix_control = 2, msix_enable = 0x8000, msix_mask_all = 0x4000;
constexpr u32 vector_size = 16, vector_masked = 1;
enum VectorWord : u8 { address_low, address_high, data, control };

u64 pending_size(u32 vectors) { return round_up(vectors, 64) / 8; }

}  // namespace

ConfigSpace::ConfigSpace(PciProfile profile, Host& host) : profile_{std::move(profile)}, host_{host} {
  reset();
}

void ConfigSpace::reset() {
  bytes_ = writable_ = {};
  define(header::vendor_id, 2, profile_.vendor_id);
  define(header::device_id, 2, profile_.device_id);
  define(header::command, 2, 0,
         command_memory | command_master | command_error_reporting | command_intx_disable);
  define(header::status, 2, status_capabilities);
  define(header::class_revision, 4, profile_.class_code << 8 | profile_.revision);
  define(header::cache_line_size, 1, 0, 0xff);
  define(header::subsystem, 4, u32{profile_.device_id} << 16 | profile_.vendor_id);
  define(header::interrupt_line, 1, 0, 0xff);
  define(header::interrupt_pin, 1, 1);
  for (const auto& bar : profile_.bars) define_bar(bar);

  u32 next_pointer = header::capabilities;
  for (const auto& [id, offset] : profile_.capabilities) {
    define(next_pointer, 1, offset);
    define_capability(id, offset);
    next_pointer = offset + 1U;
  }
  vectors_.assign(profile_.msix.vectors, Vector{.words = {0, 0, 0, vector_masked}});
  intx_wanted_ = false;
  apply_changes();
}

void ConfigSpace::define(u32 offset, u32 width, u32 value, u32 writable) {
  std::memcpy(&bytes_.at(offset), &value, width);
  std::memcpy(&writable_.at(offset), &writable, width);
}

void ConfigSpace::define_bar(const PciProfile::Bar& bar) {
  const u64 address_bits = ~(bar.size - 1);
  const u32 at = header::first_bar + 4 * bar.index;
  define(at, 4, bar_64_bit | (bar.prefetchable ? bar_prefetchable : 0), static_cast<u32>(address_bits));
  define(at + 4, 4, 0, static_cast<u32>(address_bits >> 32));
}

void ConfigSpace::define_capability(Capability id, u32 at) {
  const u32 link = u32{profile_.link_width} << 4 | profile_.link_speed;
  define(at, 1, static_cast<u8>(id));
  switch (id) {
    case Capability::power:
      define(at + 2, 2, 2);  // version 2, D0 and D3 only
      define(at + power_control, 2, 0, power_state);
      break;
    case Capability::vpd:
      define(at + vpd_address, 2, 0, 0xffff);
      define(at + vpd_data, 4, vpd_end_tag);
      break;
    case Capability::msi:
      define(at + 2, 2, 0x008a, 0x0071);  // 64-bit addresses, 32 vectors
      define(at + 4, 4, 0, 0xfffffffc);
      define(at + 8, 4, 0, 0xffffffff);
      define(at + 12, 2, 0, 0xffff);
      break;
    case Capability::express:
      define(at + 2, 2, 1);               // a version 1 endpoint
      define(at + 8, 2, 0x2000, 0x7fff);  // device control: payload 128, read request 512
      define(at + 12, 4, link);
      define(at + 16, 2, 0, 0x00cb);  // link control
      define(at + 18, 2, link);
      break;
    case Capability::msix:
      define(at + msix_control, 2, profile_.msix.vectors - 1, msix_enable | msix_mask_all);
      define(at + 4, 4, profile_.msix.table_offset | profile_.msix.bar);
      define(at + 8, 4, profile_.msix.pending_offset | profile_.msix.bar);
      break;
  }
}

u32 ConfigSpace::read(u32 offset, u32 width) const {
  if (width > sizeof(u32) || offset > size - width) return 0;
  u32 value = 0;
  std::memcpy(&value, bytes_.data() + offset, width);
  return value;
}

void ConfigSpace::write(u32 offset, u32 width, u32 value) {
  if (width > sizeof(u32) || offset > size - width) return;
  const auto vpd = find(Capability::vpd);
  for (u32 at = offset; at < offset + width; ++at, value >>= 8) {
    bytes_[at] = static_cast<u8>((bytes_[at] & ~writable_[at]) | (value & writable_[at]));
    if (vpd && at == *vpd + vpd_address + 1) bytes_[at] ^= vpd_done >> 8;  // the flag flips when it is done
  }
  apply_changes();
}

std::optional<u32> ConfigSpace::find(Capability id) const {
  for (const auto& placement : profile_.capabilities) {
    if (placement.id == id) return placement.offset;
  }
  return std::nullopt;
}

bool ConfigSpace::powered() const {
  const auto at = find(Capability::power);
  return !at || (read(*at + power_control, 2) & power_state) == 0;
}

bool ConfigSpace::msix_enabled() const {
  const auto at = find(Capability::msix);
  return at && (read(*at + msix_control, 2) & msix_enable) != 0;
}

u64 ConfigSpace::bar_size(u32 bar) const {
  for (const auto& candidate : profile_.bars) {
    if (candidate.index == bar) return candidate.size;
  }
  return 0;
}

u64 ConfigSpace::bar_address(u32 bar) const {
  const u32 at = header::first_bar + 4 * bar;
  return u64{read(at + 4, 4)} << 32 | (read(at, 4) & ~bar_flags);
}

bool ConfigSpace::is_msix_register(u32 bar, u64 offset) const {
  const auto& msix = profile_.msix;
  return bar == msix.bar && (offset - msix.table_offset < u64{msix.vectors} * vector_size ||
                             offset - msix.pending_offset < pending_size(msix.vectors));
}

u32 ConfigSpace::read_msix(u64 offset) const {
  const u64 in_table = offset - profile_.msix.table_offset;
  if (in_table / vector_size < vectors_.size()) {
    return vectors_[in_table / vector_size].words[in_table % vector_size / 4];
  }
  const u64 first = (offset - profile_.msix.pending_offset) * 8;
  u32 bits = 0;
  for (u32 bit = 0; bit < 32 && first + bit < vectors_.size(); ++bit) {
    bits |= u32{vectors_[first + bit].pending} << bit;
  }
  return bits;
}

void ConfigSpace::write_msix(u64 offset, u32 value) {
  const u64 in_table = offset - profile_.msix.table_offset;
  if (in_table / vector_size >= vectors_.size()) return;
  const u64 word = in_table % vector_size / 4;
  vectors_[in_table / vector_size].words[word] = word == control ? value & vector_masked : value;
  apply_changes();
}

void ConfigSpace::raise_msix(u32 vector) {
  if (vector >= vectors_.size() || !msix_enabled()) return;
  vectors_[vector].pending = true;
  send_pending_messages();
}

void ConfigSpace::set_intx(bool wanted) {
  intx_wanted_ = wanted;
  drive_intx();
}

void ConfigSpace::apply_changes() {
  const u32 command = powered() ? read(header::command, 2) : 0;
  const bool was_mastering = bus_mastering_;
  memory_enabled_ = (command & command_memory) != 0;
  bus_mastering_ = (command & command_master) != 0;
  if (bus_mastering_ && !was_mastering) host_.bus_mastering_enabled();
  drive_intx();
  send_pending_messages();
}

void ConfigSpace::drive_intx() {
  const bool requested = intx_wanted_ && !msix_enabled();
  bytes_[header::status] = status_capabilities | (requested ? status_intx : 0);
  const bool asserted = requested && (read(header::command, 2) & command_intx_disable) == 0;
  if (asserted == intx_asserted_) return;
  intx_asserted_ = asserted;
  host_.set_intx(asserted);
}

void ConfigSpace::send_pending_messages() {
  if (!bus_mastering_ || !msix_enabled()) return;
  if ((read(*find(Capability::msix) + msix_control, 2) & msix_mask_all) != 0) return;
  for (auto& [words, pending] : vectors_) {
    if (!pending || words[control] == vector_masked) continue;
    pending = false;
    host_.send_message(u64{words[address_high]} << 32 | words[address_low], words[data]);
  }
}

}  // namespace barehca::model
