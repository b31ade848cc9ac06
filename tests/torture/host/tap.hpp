// Stands between a driver and a stepped model, to watch what passes and to spoil it. One thread only.
#pragma once

#include <functional>
#include <map>

#include "drivers/common/firmware/command_register.hpp"
#include "tests/torture/host/relay.hpp"

namespace barehca::torture {

/// A command's result, before the driver reads it.
struct Answer {
  u16 opcode;
  Bytes mailbox;                 ///< Empty if the command has none for output.
  std::optional<u64> immediate;  ///< If set, the driver reads this instead.
};

/// What a test shares with the Tap of each device that it opens. Any of the functions may be empty.
struct Hooks {
  std::function<int()> mapping_error;  ///< The errno with which the IOMMU refuses the next mapping, or 0.
  std::function<void()> after_unmapping;
  std::function<void(u16 opcode)> on_command;
  std::function<void(Answer&)> on_answer;
  std::function<void()> on_idle;

  std::map<pci::Iova, Bytes> mappings;
  bool bus_mastering = false;
};

class Tap final : public Relay, Clock {
 public:
  Tap(std::unique_ptr<pci::Function> real, Hooks& hooks) : Relay{std::move(real)}, hooks_{hooks} {}

  Clock& clock() noexcept override { return *this; }
  void write_config(u32 offset, u32 width, u32 value) noexcept override;
  u32 read32(pci::Register at) noexcept override;
  void write32(pci::Register at, u32 value) noexcept override;
  void map_dma(const void* memory, u64 bytes, pci::Iova at, bool writable) override;
  bool unmap_dma(pci::Iova at, u64 bytes) noexcept override;

 private:
  [[nodiscard]] Instant now() const noexcept override { return clock_.now(); }
  [[nodiscard]] bool is_virtual() const noexcept override { return true; }
  void wait_for_card(Duration duration) noexcept override;
  void idle(Duration duration) noexcept override;

  void pass_answer();

  Hooks& hooks_;
  Clock& clock_ = Relay::clock();
  Image<common::Hcr> posted_;
  bool running_ = false;
  std::optional<u64> false_immediate_;
};

/// Gives each of `real`'s buffers a second mapping, at an address that is never used again, and shows the
/// driver only that one. So the card faults if it touches a freed buffer, even one whose chunk lives on.
std::unique_ptr<memory::DmaSpace> fenced(std::unique_ptr<memory::DmaSpace> real, pci::Function& function);

}  // namespace barehca::torture
