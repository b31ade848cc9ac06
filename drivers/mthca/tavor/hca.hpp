// A card in Tavor mode. Member order is start-up order; shut-down, and the unwinding after a failure at
// any step, is the reverse.
#pragma once

#include "drivers/common/objects/event_queue.hpp"
#include "drivers/mthca/ring_memory.hpp"
#include "drivers/mthca/running.hpp"

namespace barehca::mthca::tavor {

/// The card's own memory, by its address on the card's side of the bus. The firmware has the top of it.
struct CardMemory {
  common::FirmwareVersion firmware_version;
  u64 start;
  u64 room;
  bool visible;  ///< Through BAR 4.
};

class Translation final : public mthca::Translation {
 public:
  Translation(common::Firmware& firmware, const CardLimits& limits, const TablePlan& plan,
              const CardMemory& memory)
      : mthca::Translation{firmware, limits, plan, nullptr, nullptr}, memory_{memory} {}

 private:
  [[nodiscard]] Key wire_key(u32 in_table) const noexcept override { return Key{in_table}; }
  void write_entries(u64 first_segment, ConstBytes entries) override;

  const CardMemory& memory_;
};

/// The one doorbell page that every queue rings.
class Uar {
 public:
  Uar(pci::Function& function, const CardLimits& limits)
      : function_{function}, number_{static_cast<u32>(limits.first_uar())} {}

  [[nodiscard]] u32 number() const noexcept { return number_; }
  [[nodiscard]] common::Doorbell doorbell(u32 offset) const {
    return {function_, {common::uar_bar, number_ * common::uar_bytes + offset}};
  }

 private:
  pci::Function& function_;
  u32 number_;
};

class EventQueue final : public common::EventQueue {
 public:
  EventQueue(common::Core& core, const Uar& uar);

 private:
  [[nodiscard]] Image<layout::EqContext> context(u32 uar) const;
  std::optional<Image<common::Eqe>> take() noexcept override {
    return take_event(*ring_, consumed_ % entries_);
  }
  void report(bool arm) noexcept override;
  void acknowledge_completion(u32 cqn) noexcept override;

  common::Doorbell doorbell_;
  std::unique_ptr<RingMemory> ring_;
  common::Entered owned_by_card_;
  common::Entered mapped_;
};

struct Hca : Immovable {
  Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options);

  [[nodiscard]] DeviceInfo describe() const { return mthca::describe(limits, ddr.firmware_version); }
  void open_port(u8 port) { mthca::open_port(firmware, limits, port); }

  common::Firmware firmware;
  common::Started started;
  common::Entered enabled;
  CardMemory ddr;
  CardLimits limits;
  TablePlan plan;
  common::Entered running;
  Translation translation;
  common::Core core;
  Uar uar;
  EventQueue events;
  SpecialNumbers special_numbers;
};

}  // namespace barehca::mthca::tavor
