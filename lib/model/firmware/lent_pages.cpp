#include "lib/model/firmware/lent_pages.hpp"

namespace barehca::model {
namespace {

using Page = std::array<u8, page_bytes>;

constexpr u64 largest_usual_block = 256 * 1024;
constexpr u32 most_blocks = mailbox_bytes / PageListEntry::size;
constexpr Page zero_page{};

constexpr Page scribbled_page = [] {
  Page page{};
  for (std::size_t at = 0; at < page.size(); ++at) page[at] = static_cast<u8>(at * 0x9d + at / 0x100) | 0x11;
  return page;
}();

}  // namespace

void LentPages::check_block(const Image<PageListEntry>& block, bool has_icm_addresses) const {
  check_reserved_bits(card_, block);
  const u32 log_bytes = block.get(page_list_entry.log_pages) + page_shift;
  const u64 bus_address = block.get(page_list_entry.bus_page) << page_shift;
  const u64 icm_address = has_icm_addresses ? block.get(page_list_entry.icm_address) : 0;
  if (log_bytes >= 64 || (bus_address | icm_address) % (u64{1} << log_bytes) != 0) {
    refuse(card_, firmware_rules.pages_alignment, "listed 2^{} bytes at bus address {:#x}, ICM address {:#x}",
           log_bytes, bus_address, icm_address);
  }
  if (u64{1} << log_bytes > largest_usual_block) {
    card_.report(firmware_rules.pages_large, "listed a block of 2^{} bytes", log_bytes);
  }
}

std::vector<ListedPage> LentPages::read_list(const Command& command, bool has_icm_addresses) const {
  if (command.modifier == 0 || command.modifier > most_blocks) {
    refuse(card_, firmware_rules.command_parameter, "listed {} blocks, not 1 to {}", command.modifier,
           most_blocks);
  }
  std::vector<ListedPage> pages;
  std::unordered_set<u64> listed;
  Page content;
  for (u32 index = 0; index < command.modifier; ++index) {
    const auto block = Image<PageListEntry>::from(&command.mailbox()[index * PageListEntry::size]);
    check_block(block, has_icm_addresses);
    const u64 bytes = page_bytes << block.get(page_list_entry.log_pages);
    for (u64 offset = 0; offset < bytes; offset += page_bytes) {
      const u64 bus_address = (block.get(page_list_entry.bus_page) << page_shift) + offset;
      if (!listed.insert(bus_address).second) {
        refuse(card_, firmware_rules.pages_overlap, "listed the page at {:#x} twice", bus_address);
      }
      if (!card_.dma_read(bus_address, content)) throw Refusal{Status::internal_error};
      pages.push_back({block.get(page_list_entry.icm_address) + offset, bus_address, content == zero_page});
    }
  }
  return pages;
}

void LentPages::require_free(u64 bus_address) const {
  if (pages_.contains(bus_address)) {
    refuse(card_, firmware_rules.pages_overlap, "lent the page at {:#x} a second time", bus_address);
  }
}

void LentPages::scribble(u64 bus_address) const { card_.dma_write(bus_address, scribbled_page); }

bool LentPages::still_scribbled(u64 bus_address) const {
  Page content;
  return !card_.dma_read(bus_address, content) || content == scribbled_page;  // a fault has its own report
}

void PrivateArea::map(const Command& command, u64 wanted_pages) {
  const auto listed = lent_.read_list(command, false);
  if (pages_.size() + listed.size() > wanted_pages) {
    refuse(card_, firmware_rules.pages_total, "gave the {} {} pages of {}", name_,
           pages_.size() + listed.size(), wanted_pages);
  }
  for (const ListedPage& page : listed) {
    lent_.require_free(page.bus_address);
    if (!page.zeroed) {
      refuse(card_, firmware_rules.pages_zeroed, "gave the {} a used page at {:#x}", name_, page.bus_address);
    }
  }
  for (const ListedPage& page : listed) {
    lent_.borrow(page.bus_address);
    lent_.scribble(page.bus_address);
    pages_.push_back(page.bus_address);
  }
}

void PrivateArea::require_complete(u64 wanted_pages) const {
  if (pages_.size() != wanted_pages) {
    refuse(card_, firmware_rules.pages_total, "gave the {} {} pages of {}", name_, pages_.size(),
           wanted_pages);
  }
}

bool PrivateArea::check(u64 bus_address) {
  if (lent_.still_scribbled(bus_address)) return true;
  card_.report(firmware_rules.pages_touched, "wrote to the {}, in the page at {:#x}", name_, bus_address);
  lent_.scribble(bus_address);
  return false;
}

void PrivateArea::use() {
  if (!pages_.empty()) check(pages_[uses_++ % pages_.size()]);
}

void PrivateArea::unmap() {
  bool intact = true;
  for (const u64 bus_address : pages_) {
    intact = intact && check(bus_address);
    lent_.give_back(bus_address);
  }
  pages_.clear();
}

}  // namespace barehca::model
