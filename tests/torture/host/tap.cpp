#include "tests/torture/host/tap.hpp"

#include <gtest/gtest.h>
#include <linux/pci_regs.h>

#include "lib/memory/page_source.hpp"
#include "lib/pci/iova_allocator.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::torture {
namespace {

using common::hcr;
using common::Hcr;

std::optional<u64> offset_in_hcr(pci::Register at) {
  const u64 offset = at.offset - Hcr::place.offset;
  return at.bar == Hcr::place.bar && offset < Hcr::size ? std::optional{offset} : std::nullopt;
}

class FencedBuffer final : public memory::Buffer {
 public:
  FencedBuffer(std::unique_ptr<Buffer> real, pci::Function& function)
      : Buffer{{real->data(), real->size()},
               function.iovas()
                   .allocate(real->size(), std::min(std::bit_ceil(real->size()), memory::huge_page_size))
                   .value()},
        real_{std::move(real)},
        function_{function} {
    function.map_dma(data(), size(), iova(), true);
  }

  ~FencedBuffer() override { function_.unmap_dma(iova(), size()); }

 private:
  std::unique_ptr<Buffer> real_;
  pci::Function& function_;
};

class FencedSpace final : public memory::DmaSpace {
 public:
  FencedSpace(std::unique_ptr<DmaSpace> real, pci::Function& function)
      : real_{std::move(real)}, function_{function} {}

  ~FencedSpace() override {
    const heap::Exempt exempt;
    EXPECT_EQ(real_->pinned_bytes(), 0U) << "pages outlived their last buffer";
  }

  std::unique_ptr<memory::Buffer> allocate(u64 bytes) override {
    auto buffer = real_->allocate(bytes);
    const heap::Exempt exempt;
    return std::make_unique<FencedBuffer>(std::move(buffer), function_);
  }

  std::unique_ptr<memory::Pin> pin(const void* memory, u64 bytes, bool writable) override {
    return real_->pin(memory, bytes, writable);
  }

  [[nodiscard]] u64 pinned_bytes() const noexcept override { return real_->pinned_bytes(); }
  [[nodiscard]] std::string source() const override { return real_->source(); }

 private:
  std::unique_ptr<DmaSpace> real_;
  pci::Function& function_;
};

}  // namespace

void Tap::write_config(u32 offset, u32 width, u32 value) noexcept {
  if (offset == PCI_COMMAND) hooks_.bus_mastering = (value & PCI_COMMAND_MASTER) != 0;
  Relay::write_config(offset, width, value);
}

void Tap::write32(pci::Register at, u32 value) noexcept {
  const heap::Exempt exempt;
  if (const auto offset = offset_in_hcr(at)) {
    store(&posted_.bytes[*offset], value);
    running_ = *offset == hcr.go.offset;
    if (running_ && hooks_.on_command) hooks_.on_command(static_cast<u16>(posted_.get(hcr.opcode)));
  }
  Relay::write32(at, value);
}

u32 Tap::read32(pci::Register at) noexcept {
  const heap::Exempt exempt;
  const u32 value = Relay::read32(at);
  const auto offset = offset_in_hcr(at);
  if (!offset) return value;
  Image<Hcr> seen;
  store(&seen.bytes[*offset], value);
  if (*offset != hcr.go.offset) {
    if (false_immediate_) seen.set(hcr.output, *false_immediate_);
  } else if (running_ && !seen.get(hcr.go) && seen.get(hcr.toggle) == posted_.get(hcr.toggle)) {
    pass_answer();
  }
  return load<u32>(&seen.bytes[*offset]);
}

void Tap::pass_answer() {
  running_ = false;
  Answer answer{.opcode = static_cast<u16>(posted_.get(hcr.opcode))};
  const pci::Iova mailbox{posted_.get(hcr.output)};
  if (const auto after = hooks_.mappings.upper_bound(mailbox); after != hooks_.mappings.begin()) {
    const auto& [start, bytes] = *std::prev(after);
    answer.mailbox = bytes.subspan(value_of(mailbox) - value_of(start));
  }
  if (hooks_.on_answer) hooks_.on_answer(answer);
  false_immediate_ = answer.immediate;
}

void Tap::map_dma(const void* memory, u64 bytes, pci::Iova at, bool writable) {
  const heap::Exempt exempt;
  if (const int error = hooks_.mapping_error ? hooks_.mapping_error() : 0; error != 0) {
    pci::vfio::fail_to_map(pci::Host{}, name(), bytes, error);
  }
  Relay::map_dma(memory, bytes, at, writable);
  hooks_.mappings.emplace(at, Bytes{static_cast<u8*>(const_cast<void*>(memory)), bytes});
}

bool Tap::unmap_dma(pci::Iova at, u64 bytes) noexcept {
  const heap::Exempt exempt;
  hooks_.mappings.erase(at);
  const bool done = Relay::unmap_dma(at, bytes);
  if (hooks_.after_unmapping) hooks_.after_unmapping();
  return done;
}

void Tap::wait_for_card(Duration duration) noexcept {
  const heap::Exempt exempt;
  clock_.wait_for_card(duration);
}

void Tap::idle(Duration duration) noexcept {
  const heap::Exempt exempt;
  clock_.idle(duration);
  if (hooks_.on_idle) hooks_.on_idle();
}

std::unique_ptr<memory::DmaSpace> fenced(std::unique_ptr<memory::DmaSpace> real, pci::Function& function) {
  return std::make_unique<FencedSpace>(std::move(real), function);
}

}  // namespace barehca::torture
