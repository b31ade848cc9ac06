// A running card, and what its objects draw on. Member order is start-up order.
#pragma once

#include "drivers/common/objects/event_queue.hpp"
#include "drivers/mlx4/bring_up.hpp"
#include "drivers/mlx4/layout/contexts.hpp"
#include "drivers/mlx4/layout/rings.hpp"
#include "drivers/mlx4/ring_memory.hpp"

namespace barehca::mlx4 {

class Translation final : public common::Translation {
 public:
  explicit Translation(BringUp& card)
      : common::Translation{card.firmware, card.limits, card.plan.counts, &card.icm.mtt, &card.icm.mpt} {}

 private:
  void enable(u32 index, u32 in_table, u32 pd, const provider::RegionSpec& spec,
              const common::PageTable& pages) override;
};

class EventQueue final : public common::EventQueue {
 public:
  explicit EventQueue(common::Core& core);

 private:
  Image<layout::EqContext> prepare();
  std::optional<Image<common::Eqe>> take() noexcept override;
  void report(bool arm) noexcept override;

  RingMemory ring_;
  common::Entered owned_by_card_;
  common::Entered mapped_;
};

struct Hca : Immovable {
  Hca(pci::Function& function, memory::DmaSpace& dma, const common::FirmwareVersion& last_firmware,
      const DeviceOptions& options);

  [[nodiscard]] DeviceInfo describe() const;
  void open_port(u8 port);
  [[nodiscard]] Image<layout::AddressVector> vector_for(u32 pd, u8 port, const Address& address) const;

  /// A doorbell holds no state, so every queue rings the same page.
  [[nodiscard]] u32 uar() const noexcept { return static_cast<u32>(card.limits.uars.reserved); }
  [[nodiscard]] common::Doorbell doorbell(u32 uar_offset) const;

  BringUp card;
  Translation translation;
  common::Core core;
  RecordPool records;
  EventQueue events;
  common::Entered special_numbers;
};

}  // namespace barehca::mlx4
