#include "lib/model/embedded/socket.hpp"

#include <sys/eventfd.h>

#include <atomic>

#include "lib/model/catalog.hpp"

namespace barehca::model::embedded {
namespace {

u64 next_node_guid() {
  constexpr u64 guids_per_card = 4;
  static std::atomic<u64> next = CardOptions{}.node_guid;
  return next.fetch_add(guids_per_card);
}

CardOptions card_options(const Options& options, std::string name, u64 node_guid) {
  CardOptions card{.name = std::move(name), .node_guid = node_guid, .seed = options.seed};
  card.quirks.assign(options.quirks.begin(), options.quirks.end());
  return card;
}

}  // namespace

Socket::Socket(World& world, const Options& options, std::string card_name, std::optional<u64> node_guid)
    : options_{options},
      card_{make_card(
          options.profile, world, *this,
          card_options(options, std::move(card_name), node_guid ? *node_guid : next_node_guid()))} {}

bool Socket::holds(const Options& options) const {
  return options.profile == options_.profile && options.quirks == options_.quirks &&
         options.seed == options_.seed;
}

void Socket::vacate() noexcept {
  card_->power_on_reset();
  iommu.clear();
  interrupt = Descriptor{};
  doorbell_pages_.clear();
  driver_log.reset();
}

u8* Socket::doorbell_memory(u64 offset) {
  const auto page = doorbell_pages_.try_emplace(round_down(offset, DoorbellPage::size)).first;
  if (const Bytes bytes = page->second.bytes(); !bytes.empty()) return &bytes[offset % DoorbellPage::size];
  doorbell_pages_.erase(page);
  return nullptr;
}

void Socket::collect_doorbells() {
  for (const auto& [offset, page] : doorbell_pages_) card_->collect_doorbells(offset, page.bytes());
}

void Socket::send_message(u64 address, u32 /*data*/) {
  if (interrupt && address == interrupt_address) ::eventfd_write(interrupt.get(), 1);
}

}  // namespace barehca::model::embedded
