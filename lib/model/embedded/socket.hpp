#pragma once

#include <memory>

#include "lib/base/descriptor.hpp"
#include "lib/base/log.hpp"
#include "lib/model/core/card.hpp"
#include "lib/model/embedded/doorbell_page.hpp"
#include "lib/model/embedded/iommu.hpp"
#include "lib/model/embedded/options.hpp"

namespace barehca::model::embedded {

/// A card and what it is plugged into. The card stays while drivers come and go. Needs a Runner::Turn.
class Socket final : public Host {
 public:
  static constexpr u64 interrupt_address = 0xfee00000;
  static constexpr u32 doorbell_bar = 2;

  /// Without `node_guid`, the card gets one that no other in this process has.
  Socket(World& world, const Options& options, std::string card_name, std::optional<u64> node_guid = {});

  /// Whether `options` ask for this very card.
  [[nodiscard]] bool holds(const Options& options) const;

  Card& card() { return *card_; }

  /// Does what the kernel does when a driver closes the card: stops it, and takes back all it was lent.
  void vacate() noexcept;

  /// Plain memory that stands in for the doorbell BAR at `offset`, up to the end of that page; or null.
  u8* doorbell_memory(u64 offset);

  /// Shows the card what has been stored in that memory.
  void collect_doorbells();

  Bytes translate(u64 iova, u64 length, Direction direction) override {
    return iommu.translate(iova, length, direction);
  }
  void send_message(u64 address, u32 data) override;
  void set_intx(bool /*asserted*/) override {}  // the PCI seam offers MSI-X only

  Iommu iommu;
  Descriptor interrupt;           ///< An eventfd while MSI-X is on.
  std::optional<Log> driver_log;  ///< Present while a driver has the card open.
  bool resets_from_bridge = false;

 private:
  Options options_;
  std::map<u64, DoorbellPage> doorbell_pages_;  // by offset in the BAR
  std::unique_ptr<Card> card_;
};

}  // namespace barehca::model::embedded
