#include "lib/model/core/card.hpp"

#include <atomic>

namespace barehca::model {
namespace {

constexpr u64 all_ones(u32 width) { return width >= sizeof(u64) ? ~u64{0} : (u64{1} << 8 * width) - 1; }

template <class Word>
bool is_word(Bytes host) {
  return host.size() == sizeof(Word) && reinterpret_cast<std::uintptr_t>(host.data()) % sizeof(Word) == 0;
}

template <class Word>
std::atomic_ref<Word> shared(Bytes host) {
  return std::atomic_ref{*reinterpret_cast<Word*>(host.data())};
}

// The driver runs in another thread, and polls or publishes such words with no lock.
void copy_from_host(Bytes host, u8* into) {
  if (is_word<u64>(host)) return store(into, shared<u64>(host).load(std::memory_order_acquire));
  if (is_word<u32>(host)) return store(into, shared<u32>(host).load(std::memory_order_acquire));
  std::memcpy(into, host.data(), host.size());
}

void copy_to_host(Bytes host, const u8* from) {
  if (is_word<u64>(host)) return shared<u64>(host).store(load<u64>(from), std::memory_order_release);
  if (is_word<u32>(host)) return shared<u32>(host).store(load<u32>(from), std::memory_order_release);
  if (is_word<u8>(host)) return shared<u8>(host).store(*from, std::memory_order_release);
  std::memcpy(host.data(), from, host.size());
}

}  // namespace

Card::Card(World& world, Host& host, std::string name, PciProfile profile)
    : world_{world},
      host_{host},
      name_{std::move(name)},
      config_{std::move(profile), host},
      firmware_clock_{world} {}

u32 Card::read_config(u32 offset, u32 width) {
  const Cause cause{*this, "configuration read", offset};
  if (removed_ || !accept_config_access(offset, width, false)) return static_cast<u32>(all_ones(width));
  return config_.read(offset, width);
}

void Card::write_config(u32 offset, u32 width, u32 value) {
  const Cause cause{*this, "configuration write", offset};
  if (removed_ || !accept_config_access(offset, width, true)) return;
  const bool was_powered = config_.powered();
  config_.write(offset, width, value);
  if (!was_powered && config_.powered()) power_on_reset();
}

bool Card::decodes(u32 bar, u64 offset, u32 width) {
  if (removed_) return false;
  if (!std::has_single_bit(width) || width > sizeof(u64) || offset % width != 0 ||
      offset >= config_.bar_size(bar)) {
    report(pci_rules.bad_access, "accessed {} bytes at offset {:#x} of BAR {}", width, offset, bar);
    return false;
  }
  if (!config_.memory_enabled())
    report(pci_rules.memory_disabled, "accessed offset {:#x} of BAR {}", offset, bar);
  return config_.memory_enabled();
}

u64 Card::read_bar(u32 bar, u64 offset, u32 width) {
  const Cause cause{*this, "register read", offset};
  if (!decodes(bar, offset, width)) return all_ones(width);
  if (!config_.is_msix_register(bar, offset)) return read_register(bar, offset, width) & all_ones(width);
  const u64 pair = round_down(offset, sizeof(u64));
  const u64 words = u64{config_.read_msix(pair + sizeof(u32))} << 32 | config_.read_msix(pair);
  return words >> 8 * (offset - pair) & all_ones(width);
}

void Card::write_bar(u32 bar, u64 offset, u32 width, u64 value) {
  const Cause cause{*this, "register write", offset};
  if (!decodes(bar, offset, width)) return;
  if (!config_.is_msix_register(bar, offset))
    return write_register(bar, offset, width, value & all_ones(width));
  for (u32 done = 0; done + sizeof(u32) <= width; done += sizeof(u32)) {
    config_.write_msix(offset + done, static_cast<u32>(value >> 8 * done));
  }
}

void Card::power_on_reset() {
  removed_ = false;
  config_.reset();
  reset_function();
}

void Card::remove() {
  power_on_reset();
  removed_ = true;
}

void Card::report_formatted(const Rule& rule, fmt::string_view done, fmt::format_args arguments) {
  const std::string cause =
      cause_number_ ? fmt::format("{} {:#x}", cause_, *cause_number_) : std::string{cause_};
  world_.rules().add({rule, name_, cause, fmt::vformat(done, arguments)});
}

Bytes Card::dma_piece(u64 iova, u64 length, Direction direction) {
  if (removed_) return {};
  const Bytes piece = config_.bus_mastering() ? host_.translate(iova, length, direction) : Bytes{};
  if (piece.empty()) {
    report(config_.bus_mastering() ? pci_rules.dma_unmapped : pci_rules.dma_without_mastering,
           "had the card {} {} bytes at IOVA {:#x}", direction == Direction::read ? "read" : "write", length,
           iova);
  }
  return piece.first(std::min<u64>(piece.size(), length));
}

bool Card::dma_read(u64 iova, Bytes into) {
  for (std::size_t done = 0; done < into.size();) {
    const Bytes piece = dma_piece(iova + done, into.size() - done, Direction::read);
    if (piece.empty()) return false;
    copy_from_host(piece, &into[done]);
    done += piece.size();
  }
  return true;
}

bool Card::dma_write(u64 iova, ConstBytes from) {
  for (std::size_t done = 0; done < from.size();) {
    const Bytes piece = dma_piece(iova + done, from.size() - done, Direction::write);
    if (piece.empty()) return false;
    copy_to_host(piece, &from[done]);
    done += piece.size();
  }
  return true;
}

}  // namespace barehca::model
