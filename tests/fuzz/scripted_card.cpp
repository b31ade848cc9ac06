#include "tests/fuzz/scripted_card.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>

#include "drivers/common/firmware/command_register.hpp"
#include "lib/base/fail.hpp"
#include "lib/pci/iova_allocator.hpp"
#include "lib/wire/mad.hpp"

namespace barehca::fuzz {
namespace {

using common::Hcr;
using common::hcr;

/// Memory runs out early, since an answer may ask for gibibytes.
class Heap final : public memory::DmaSpace {
 public:
  std::unique_ptr<memory::Buffer> allocate(u64 bytes) override {
    constexpr u64 capacity = 32 << 20;
    if (bytes > capacity - used_) fail(std::errc::not_enough_memory, "no memory is left");
    return std::make_unique<Block>(*this, round_up(bytes, memory::page_size));
  }

  std::unique_ptr<memory::Pin> pin(const void* memory, u64 /*bytes*/, bool /*writable*/) override {
    return std::make_unique<InPlace>(memory);
  }

  [[nodiscard]] u64 pinned_bytes() const noexcept override { return used_; }
  [[nodiscard]] std::string source() const override { return "ordinary pages"; }

  /// Null unless a buffer is there.
  [[nodiscard]] u8* at(u64 iova) const {
    const auto found = blocks_.find(round_down(iova, spacing));
    return found != blocks_.end() ? found->second + iova % spacing : nullptr;
  }

 private:
  static constexpr u64 spacing = u64{1} << 32;

  static constexpr u64 guard_bytes = 1 << 20;

  /// Zeros, between pages that fault.
  static Bytes map_guarded(u64 bytes) {
    void* const whole = mmap(nullptr, bytes + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole == MAP_FAILED) throw std::bad_alloc{};
    u8* const start = static_cast<u8*>(whole) + guard_bytes;
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc{};
    return {start, bytes};
  }

  class Block final : public memory::Buffer {
   public:
    Block(Heap& heap, u64 bytes)
        : Buffer{map_guarded(bytes), pci::Iova{heap.last_iova_ += spacing}}, heap_{heap} {
      heap.used_ += bytes;
      heap.blocks_[value_of(iova())] = data();
    }

    ~Block() override {
      heap_.used_ -= size();
      heap_.blocks_.erase(value_of(iova()));
      munmap(data() - guard_bytes, size() + 2 * guard_bytes);
    }

   private:
    Heap& heap_;
  };

  struct InPlace final : memory::Pin {
    explicit InPlace(const void* memory)
        : Pin{pci::Iova{reinterpret_cast<std::uintptr_t>(memory)}, log2_up(memory::page_size)} {}
  };

  std::map<u64, u8*> blocks_;
  u64 last_iova_ = 0;
  u64 used_ = 0;
};

class SkippingClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const noexcept override { return now_; }
  void wait_for_card(Duration duration) noexcept override { now_ += duration; }
  void idle(Duration duration) noexcept override { now_ += duration; }
  [[nodiscard]] bool is_virtual() const noexcept override { return true; }

 private:
  Instant now_;
};

/// Every register but the HCR reads as zero, and so does configuration space.
class ScriptedCard final : public pci::Function {
 public:
  ScriptedCard(const pci::Function& like, const Heap& heap, std::vector<Answer> script)
      : like_{like}, heap_{heap}, script_{std::move(script)} {}

  [[nodiscard]] const std::string& name() const noexcept override { return like_.name(); }
  [[nodiscard]] bool is_model() const noexcept override { return true; }
  [[nodiscard]] std::optional<int> numa_node() const noexcept override { return {}; }
  [[nodiscard]] u64 bar_size(u32 bar) const noexcept override { return like_.bar_size(bar); }
  Clock& clock() noexcept override { return clock_; }
  u32 read_config(u32 /*offset*/, u32 /*width*/) noexcept override { return 0; }
  void write_config(u32 /*offset*/, u32 /*width*/, u32 /*value*/) noexcept override {}
  void write64(pci::Register /*at*/, u64 /*value*/) noexcept override {}
  volatile void* mapped(pci::Register /*at*/) noexcept override { return nullptr; }
  bool reset_from_bridge() override { return true; }
  pci::IovaAllocator& iovas() noexcept override { return iovas_; }
  void map_dma(const void* /*memory*/, u64 /*bytes*/, pci::Iova /*at*/, bool /*writable*/) override {}
  bool unmap_dma(pci::Iova /*at*/, u64 /*bytes*/) noexcept override { return true; }
  std::optional<int> enable_interrupt() override { return {}; }
  void disable_interrupt() noexcept override {}

  u32 read32(pci::Register at) noexcept override {
    const u8* const word = hcr_word(at);
    return word != nullptr ? load<u32>(word) : 0;
  }

  void write32(pci::Register at, u32 value) noexcept override {
    if (u8* const word = hcr_word(at)) store(word, value);
    if (words_.get(hcr.go)) run_command();
  }

 private:
  u8* hcr_word(pci::Register at) {
    const u64 offset = at.offset - Hcr::place.offset;
    return at.bar == Hcr::place.bar && offset <= Hcr::size - sizeof(u32) ? &words_.bytes[offset] : nullptr;
  }

  void run_command() {
    const auto opcode = static_cast<u16>(words_.get(hcr.opcode));
    Answer answer{opcode, attribute_in(opcode, heap_.at(words_.get(hcr.input)))};
    const auto found = std::ranges::find_if(script_, [&](const Answer& one) { return one.is_for(answer); });
    if (found != script_.end()) answer = *found;
    if (u8* const mailbox = heap_.at(words_.get(hcr.output))) std::ranges::copy(answer.mailbox, mailbox);
    words_.set(hcr.output, answer.immediate).set(hcr.go, false);
    words_.set(hcr.status, common::FwStatus{static_cast<u8>(answer.status)});
  }

  const pci::Function& like_;
  const Heap& heap_;
  std::vector<Answer> script_;
  Image<Hcr> words_;
  SkippingClock clock_;
  pci::IovaAllocator iovas_;
};

}  // namespace

u16 attribute_in(u16 opcode, const u8* mailbox) {
  return opcode == common::op::mad_ifc.code ? value_of(wire::mad::header.attribute.read(mailbox)) : 0;
}

provider::Slot make_scripted_card(const provider::Slot& like, std::vector<Answer> script) {
  auto heap = std::make_unique<Heap>();
  return {.function = std::make_unique<ScriptedCard>(*like.function, *heap, std::move(script)),
          .dma = std::move(heap),
          .family = like.family,
          .type = like.type};
}

}  // namespace barehca::fuzz
