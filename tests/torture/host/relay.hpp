#pragma once

#include <barehca/device.hpp>

#include "lib/provider/catalog.hpp"
#include "lib/verbs/device_object.hpp"
#include "tests/torture/host/heap.hpp"

namespace barehca::torture {

/// Passes every call on to a model's function, whose own allocations are not the library's. A test
/// overrides those that it wants to see or spoil.
class Relay : public pci::Function {
 public:
  explicit Relay(std::unique_ptr<pci::Function> real) : real_{std::move(real)} {}

  ~Relay() override {
    const heap::Exempt exempt;
    real_.reset();
  }

  [[nodiscard]] const std::string& name() const noexcept override { return real_->name(); }
  [[nodiscard]] bool is_model() const noexcept override { return true; }
  [[nodiscard]] std::optional<int> numa_node() const noexcept override { return {}; }
  [[nodiscard]] u64 bar_size(u32 bar) const noexcept override { return real_->bar_size(bar); }
  Clock& clock() noexcept override { return real_->clock(); }
  pci::IovaAllocator& iovas() noexcept override { return real_->iovas(); }

  u32 read_config(u32 offset, u32 width) noexcept override { return real()->read_config(offset, width); }
  void write_config(u32 offset, u32 width, u32 value) noexcept override {
    real()->write_config(offset, width, value);
  }
  u32 read32(pci::Register at) noexcept override { return real()->read32(at); }
  void write32(pci::Register at, u32 value) noexcept override { real()->write32(at, value); }
  void write64(pci::Register at, u64 value) noexcept override { real()->write64(at, value); }
  volatile void* mapped(pci::Register at) noexcept override { return real()->mapped(at); }
  bool reset_from_bridge() override { return real()->reset_from_bridge(); }
  bool unmap_dma(pci::Iova at, u64 bytes) noexcept override { return real()->unmap_dma(at, bytes); }
  std::optional<int> enable_interrupt() override { return real()->enable_interrupt(); }
  void disable_interrupt() noexcept override { real()->disable_interrupt(); }

  void map_dma(const void* memory, u64 bytes, pci::Iova at, bool writable) override {
    real()->map_dma(memory, bytes, at, writable);
  }

 private:
  /// As a temporary, it lasts until the call through it has returned.
  struct Call {
    pci::Function* function;
    heap::Exempt exempt{};

    pci::Function* operator->() const { return function; }
  };

  Call real() { return Call{real_.get()}; }

  std::unique_ptr<pci::Function> real_;
};

/// Puts a Relay of that kind between the slot's card and whoever drives it.
template <class Kind, class... Args>
void insert_relay(provider::Slot& slot, Args&... arguments) {
  slot.dma.reset();
  slot.function = std::make_unique<Kind>(std::move(slot.function), arguments...);
  slot.dma = memory::make_dma_space(*slot.function, Pages::ordinary);
}

/// The rest of what Device::open() does once it has claimed a card.
inline Device bring_up(provider::Slot slot, const DeviceOptions& options) {
  return detail::Internals::handle(detail::make_object<detail::DeviceObject>(std::move(slot), options));
}

}  // namespace barehca::torture
