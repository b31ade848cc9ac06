#include "lib/pci/vfio/function.hpp"

#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <array>
#include <cstdlib>
#include <deque>

#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"
#include "lib/pci/system_clock.hpp"
#include "lib/pci/vfio/attachment.hpp"
#include "lib/pci/vfio/diagnosis.hpp"
#include "lib/pci/vfio/window.hpp"

namespace barehca::pci::vfio {
namespace {

/// Routes the first MSI-X vector to `eventfd`, or turns MSI-X off.
bool route_msix(int device, std::optional<int> eventfd) {
  const u32 data = eventfd ? VFIO_IRQ_SET_DATA_EVENTFD : VFIO_IRQ_SET_DATA_NONE;
  alignas(vfio_irq_set) std::array<u8, sizeof(vfio_irq_set) + sizeof(int)> request{};
  const vfio_irq_set header{
      .argsz = request.size(),
      .flags = VFIO_IRQ_SET_ACTION_TRIGGER | data,
      .index = VFIO_PCI_MSIX_IRQ_INDEX,
      .count = eventfd ? 1U : 0U,
  };
  std::memcpy(request.data(), &header, sizeof header);
  store(&request[sizeof header], eventfd.value_or(-1));
  return ::ioctl(device, VFIO_DEVICE_SET_IRQS, request.data()) == 0;
}

/// The lab's cards are models that look real from inside its guest, so it says so in the environment.
bool is_in_lab() {
  const char* value = std::getenv("BAREHCA_LAB");
  return value != nullptr && std::string_view{value} == "1";
}

class VfioFunction final : public Function {
 public:
  VfioFunction(const Host& host, const FunctionInfo& info)
      : host_{host},
        info_{info},
        name_{info.address.text()},
        attachment_{host, info},
        config_{device(), query_region(device(), VFIO_PCI_CONFIG_REGION_INDEX)} {
    for (u32 bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
      bars_.emplace_back(device(), query_region(device(), VFIO_PCI_BAR0_REGION_INDEX + bar));
    }
    require_addresses();
  }

  ~VfioFunction() override {
    // The kernel does this at the last close, but a forked child may still hold the descriptor.
    disable_interrupt();
    write_config(PCI_COMMAND, 2, read_config(PCI_COMMAND, 2) & ~u32{PCI_COMMAND_MASTER});
  }

  [[nodiscard]] const std::string& name() const noexcept override { return name_; }
  [[nodiscard]] bool is_model() const noexcept override { return is_model_; }
  [[nodiscard]] std::optional<int> numa_node() const noexcept override { return info_.numa_node; }
  Clock& clock() noexcept override { return clock_; }

  u32 read_config(u32 offset, u32 width) noexcept override {
    return static_cast<u32>(config_.read_through_kernel(offset, width));
  }

  void write_config(u32 offset, u32 width, u32 value) noexcept override {
    config_.write_through_kernel(offset, width, value);
  }

  [[nodiscard]] u64 bar_size(u32 bar) const noexcept override {
    return bar < bars_.size() ? bars_[bar].size() : 0;
  }

  u32 read32(Register at) noexcept override {
    return at.bar < bars_.size() ? bars_[at.bar].read<u32>(at.offset) : ~u32{0};
  }

  void write32(Register at, u32 value) noexcept override {
    if (at.bar < bars_.size()) bars_[at.bar].write(at.offset, value);
  }

  void write64(Register at, u64 value) noexcept override {
    if (at.bar < bars_.size()) bars_[at.bar].write(at.offset, value);
  }

  volatile void* mapped(Register at) noexcept override {
    return at.bar < bars_.size() ? bars_[at.bar].mapped(at.offset, sizeof(u32)) : nullptr;
  }

  /// With any other method the kernel may only cycle the power state, which need not restart firmware.
  bool reset_from_bridge() override {
    return host_.resets_by_bus(info_.address) && ::ioctl(device(), VFIO_DEVICE_RESET) == 0;
  }

  IovaAllocator& iovas() noexcept override { return attachment_.container().iovas(); }

  void map_dma(const void* memory, u64 bytes, Iova at, bool writable) override {
    vfio_iommu_type1_dma_map request{
        .argsz = sizeof request,
        .flags = VFIO_DMA_MAP_FLAG_READ | (writable ? VFIO_DMA_MAP_FLAG_WRITE : 0U),
        .vaddr = reinterpret_cast<std::uintptr_t>(memory),
        .iova = value_of(at),
        .size = bytes,
    };
    if (::ioctl(container(), VFIO_IOMMU_MAP_DMA, &request) != 0) fail_to_map(host_, name_, bytes, errno);
  }

  bool unmap_dma(Iova at, u64 bytes) noexcept override {
    vfio_iommu_type1_dma_unmap request{.argsz = sizeof request, .iova = value_of(at), .size = bytes};
    return ::ioctl(container(), VFIO_IOMMU_UNMAP_DMA, &request) == 0 && request.size == bytes;
  }

  std::optional<int> enable_interrupt() override {
    const std::scoped_lock lock{interrupt_mutex_};
    if (!interrupt_) {
      Descriptor event{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
      if (!event || !route_msix(device(), event.get())) return std::nullopt;
      interrupt_ = std::move(event);
    }
    return interrupt_.get();
  }

  void disable_interrupt() noexcept override {
    const std::scoped_lock lock{interrupt_mutex_};
    if (interrupt_) route_msix(device(), std::nullopt);
    interrupt_ = Descriptor{};
  }

 private:
  /// If a process dies while its card is silent after a reset, and the kernel has no bus reset to fall back
  /// on, it keeps the zeros or ones that it then reads as the BARs. No call of VFIO puts them right.
  void require_addresses() {
    const u64 address = (u64{read_config(PCI_BASE_ADDRESS_1, 4)} << 32 | read_config(PCI_BASE_ADDRESS_0, 4)) &
                        PCI_BASE_ADDRESS_MEM_MASK;
    if (bar_size(0) == 0 || (address != 0 && address != -bar_size(0))) return;
    fail(std::errc::no_such_device,
         "{0}: the card has lost its PCI addresses, as when a process is killed during its reset; run: echo "
         "1 | "
         "sudo tee /sys/bus/pci/devices/{0}/remove /sys/bus/pci/rescan && sudo barehca bind {0}",
         name_);
  }

  [[nodiscard]] int device() const noexcept { return attachment_.device(); }
  [[nodiscard]] int container() const noexcept { return attachment_.container().descriptor(); }

  Host host_;
  FunctionInfo info_;
  std::string name_;
  bool is_model_ = is_in_lab();
  SystemClock clock_;
  Attachment attachment_;
  Window config_;
  std::deque<Window> bars_;
  std::mutex interrupt_mutex_;
  Descriptor interrupt_;
};

}  // namespace

std::unique_ptr<Function> open_function(const Host& host, const FunctionInfo& function) {
  require_ready(host, function);
  return std::make_unique<VfioFunction>(host, function);
}

}  // namespace barehca::pci::vfio
