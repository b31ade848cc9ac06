// A running mem-free card, and what its objects draw on. Member order is start-up order.
#pragma once

#include "drivers/common/objects/event_queue.hpp"
#include "drivers/mthca/memfree/doorbell_seat.hpp"
#include "drivers/mthca/ring_memory.hpp"
#include "drivers/mthca/running.hpp"

namespace barehca::mthca::memfree {

class Translation final : public mthca::Translation {
 public:
  Translation(BringUp& card, bool fast_keys);

 private:
  [[nodiscard]] u32 table_key(u32 number) const noexcept override;

  bool fast_keys_;
};

class EventQueue final : public common::EventQueue {
 public:
  EventQueue(common::Core& core, const FirmwareInfo& firmware_info);

 private:
  [[nodiscard]] Image<layout::EqContext> context() const;
  std::optional<Image<common::Eqe>> take() noexcept override {
    return take_event(*ring_, consumed_ % entries_);
  }
  void report(bool arm) noexcept override;

  const FirmwareInfo& firmware_info_;
  std::unique_ptr<RingMemory> ring_;
  common::Entered owned_by_card_;
  common::Entered mapped_;
};

struct Hca : Immovable {
  Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options);

  [[nodiscard]] DeviceInfo describe() const {
    return mthca::describe(card.limits, card.firmware_info.version);
  }
  void open_port(u8 port) { mthca::open_port(card.firmware, card.limits, port); }

  [[nodiscard]] auto vector_for(u32 pd, u8 port, const Address& address) const {
    return mthca::vector_for(core, pd, port, address);
  }

  BringUp card;
  Translation translation;
  common::Core core;
  DoorbellSeats seats;
  EventQueue events;
  SpecialNumbers special_numbers;
};

}  // namespace barehca::mthca::memfree
