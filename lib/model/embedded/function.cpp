#include "lib/model/embedded/function.hpp"

#include <sys/eventfd.h>

#include "lib/model/embedded/rules.hpp"
#include "lib/model/embedded/vfio_config.hpp"
#include "lib/pci/iova_allocator.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::model::embedded {
namespace {

using Turn = Runner::Turn;

class ModelFunction final : public pci::Function {
 public:
  ModelFunction(std::shared_ptr<Rig> rig, Rig::End end, std::string name, bool doorbell_in_memory,
                const Log::Sink& log)
      : rig_{std::move(rig)},
        socket_{rig_->socket(end)},
        card_{socket_.card()},
        name_{std::move(name)},
        doorbell_in_memory_{doorbell_in_memory},
        clock_{runner(), card_.firmware_clock()},
        config_{card_} {
    socket_.driver_log.emplace(name_, log);
  }

  ~ModelFunction() override {
    vacate();
    rig_->leave_switch();
  }

  [[nodiscard]] const std::string& name() const noexcept override { return name_; }
  [[nodiscard]] bool is_model() const noexcept override { return true; }
  [[nodiscard]] std::optional<int> numa_node() const noexcept override { return std::nullopt; }

  Clock& clock() noexcept override {
    if (runner().stepped()) return rig_->virtual_clock();
    return clock_;
  }

  u32 read_config(u32 offset, u32 width) noexcept override {
    const Turn turn{runner()};
    return config_.read(offset, width);
  }

  void write_config(u32 offset, u32 width, u32 value) noexcept override {
    const Turn turn{runner()};
    config_.write(offset, width, value);
  }

  [[nodiscard]] u64 bar_size(u32 bar) const noexcept override { return card_.config().bar_size(bar); }

  u32 read32(pci::Register at) noexcept override {
    const Turn turn{runner()};
    return static_cast<u32>(card_.read_bar(at.bar, at.offset, sizeof(u32)));
  }

  void write32(pci::Register at, u32 value) noexcept override { write(at, sizeof value, value); }
  void write64(pci::Register at, u64 value) noexcept override { write(at, sizeof value, value); }

  volatile void* mapped(pci::Register at) noexcept override {
    if (!doorbell_in_memory_ || at.bar != Socket::doorbell_bar || at.offset >= bar_size(at.bar))
      return nullptr;
    const Turn turn{runner()};
    return socket_.doorbell_memory(at.offset);
  }

  bool reset_from_bridge() override {
    const Turn turn{runner()};
    if (socket_.resets_from_bridge) config_.reset_bus();
    return socket_.resets_from_bridge;
  }

  pci::IovaAllocator& iovas() noexcept override { return iovas_; }

  void map_dma(const void* memory, u64 bytes, pci::Iova at, bool writable) override {
    const Turn turn{runner()};
    if (const int error = socket_.iommu.map(memory, bytes, value_of(at), writable); error != 0) {
      pci::vfio::fail_to_map(pci::Host{}, name_, bytes, error);
    }
  }

  bool unmap_dma(pci::Iova at, u64 bytes) noexcept override {
    const Turn turn{runner()};
    const bool done = socket_.iommu.unmap(value_of(at), bytes);
    if (!done) card_.report(host_rules.bad_unmap, "unmapped {} bytes at IOVA {:#x}", bytes, value_of(at));
    return done;
  }

  std::optional<int> enable_interrupt() override {
    const Turn turn{runner()};
    if (!socket_.interrupt && card_.config().find(Capability::msix)) {
      socket_.interrupt = Descriptor{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
      if (socket_.interrupt) config_.enable_msix(Socket::interrupt_address);
    }
    return socket_.interrupt ? std::optional{socket_.interrupt.get()} : std::nullopt;
  }

  void disable_interrupt() noexcept override {
    const Turn turn{runner()};
    if (socket_.interrupt) config_.disable_msix();
    socket_.interrupt = Descriptor{};
  }

 private:
  Runner& runner() noexcept { return rig_->runner(); }

  void vacate() noexcept {
    const Turn turn{runner()};
    if (const std::size_t left = socket_.iommu.mappings(); left != 0) {
      card_.report(host_rules.mapping_left, "closed the device with {} mappings in place", left);
    }
    socket_.vacate();
  }

  void write(pci::Register at, u32 width, u64 value) noexcept {
    const Turn turn{runner()};
    if (card_.config().is_msix_register(at.bar, at.offset)) {
      card_.report(host_rules.msix_table, "wrote offset {:#x} of BAR {}", at.offset, at.bar);
    } else {
      card_.write_bar(at.bar, at.offset, width, value);
    }
  }

  std::shared_ptr<Rig> rig_;
  Socket& socket_;
  Card& card_;
  std::string name_;
  bool doorbell_in_memory_;
  SkippingClock clock_;
  VfioConfig config_;
  pci::IovaAllocator iovas_;
};

}  // namespace

std::unique_ptr<pci::Function> make_function(std::shared_ptr<Rig> rig, Rig::End end, std::string name,
                                             bool doorbell_in_memory, const Log::Sink& log) {
  return std::make_unique<ModelFunction>(std::move(rig), end, std::move(name), doorbell_in_memory, log);
}

}  // namespace barehca::model::embedded
