#pragma once

#include <memory>

#include "apps/lab/meter.hpp"
#include "apps/lab/placement.hpp"
#include "apps/lab/proxy.hpp"
#include "lib/model/core/card.hpp"

namespace barehca::lab {

/// One model card in the guest: passes QEMU's accesses to the card, and the card's DMA and interrupts back.
class Slot final : public ProxyTarget, model::Host {
 public:
  Slot(std::string_view profile, Placement placement, model::World& world, Qtest& qtest);

  model::Card& card() { return *card_; }
  [[nodiscard]] Usage usage() const;

 private:
  struct Location {
    u32 bar;
    u64 offset;
  };

  void set_ram(const std::vector<RamRange>& ranges) override { ram_.replace(ranges); }
  u32 read_config(u32 offset, u32 width) override;
  void write_config(u32 offset, u32 width, u32 value) override;
  u64 read_memory(u64 address, u32 width) override;
  void write_memory(u64 address, u32 width, u64 value) override;
  void reset() override;

  Bytes translate(u64 iova, u64 length, model::Direction direction) override;
  void send_message(u64 address, u32 data) override;
  void set_intx(bool asserted) override;
  void bus_mastering_enabled() override;

  model::Card& card_at_present();
  std::optional<Location> decode(u64 address);

  Placement placement_;
  Qtest& qtest_;
  GuestRam ram_;
  Iommu iommu_{ram_};
  std::unique_ptr<model::Card> card_;
  u64 register_accesses_ = 0;
};

}  // namespace barehca::lab
