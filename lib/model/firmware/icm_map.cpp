#include "lib/model/firmware/icm_map.hpp"

#include <algorithm>
#include <unordered_set>

namespace barehca::model {

void IcmMap::set_roles(const Roles& roles) {
  roles_ = roles;
  for (const u64 address : std::exchange(unjudged_, {})) judge_used_page(address);
}

void IcmMap::judge_used_page(u64 address) {
  if (!roles_) return unjudged_.push_back(address);
  if (holds_doorbell_records(address) || roles_->eq_contexts.contains(address)) return;
  card_.report(firmware_rules.pages_zeroed, "mapped a used page at ICM address {:#x}", address);
}

bool IcmMap::holds_doorbell_records(u64 address) const {
  return roles_ && roles_->doorbell_records.contains(address);
}

void IcmMap::check_mappable(const ListedPage& page) const {
  if (page.icm_address >= size_) {
    refuse(card_, firmware_rules.icm_range, "mapped {:#x}, but ICM ends at {:#x}", page.icm_address, size_);
  }
  // Linux maps a process's doorbell page anew whenever it comes back into use, and never unmaps the old one.
  if (const auto old = pages_.find(page.icm_address); old != pages_.end()) {
    if (!holds_doorbell_records(page.icm_address) || old->second.holds > 0) {
      refuse(card_, firmware_rules.icm_range, "mapped {:#x} a second time", page.icm_address);
    }
    if (old->second.bus_address == page.bus_address) return;
  }
  lent_.require_free(page.bus_address);
}

void IcmMap::map(const Command& command) {
  const auto listed = lent_.read_list(command, true);
  std::unordered_set<u64> addresses;
  for (const ListedPage& page : listed) {
    check_mappable(page);
    if (!addresses.insert(page.icm_address).second) {
      refuse(card_, firmware_rules.icm_range, "listed {:#x} twice", page.icm_address);
    }
  }
  for (const ListedPage& page : listed) {
    if (const auto old = pages_.extract(page.icm_address)) lent_.give_back(old.mapped().bus_address);
    lent_.borrow(page.bus_address);
    pages_.emplace(page.icm_address, Page{page.bus_address});
    if (!page.zeroed) judge_used_page(page.icm_address);
  }
}

void IcmMap::unmap(u64 address, u32 pages, bool allow_holes) {
  if (address % page_bytes != 0 || address >= size_ || pages == 0) {
    refuse(card_, firmware_rules.command_parameter, "unmapped {} pages at {:#x}", pages, address);
  }
  const auto first = pages_.lower_bound(address);
  const auto last = pages_.lower_bound(address + pages * page_bytes);
  if (const u64 mapped = std::distance(first, last); mapped != pages && !allow_holes) {
    refuse(card_, firmware_rules.icm_unmapped, "unmapped {} pages at {:#x}, of which {} were mapped", pages,
           address, mapped);
  }
  for (auto page = first; page != last; ++page) {
    if (page->second.holds > 0) refuse(card_, firmware_rules.icm_in_use, "unmapped {:#x}", page->first);
  }
  for (auto page = first; page != last; ++page) {
    if (!holds_doorbell_records(page->first)) lent_.scribble(page->second.bus_address);
    lent_.give_back(page->second.bus_address);
    std::erase(unjudged_, page->first);
  }
  pages_.erase(first, last);
  if (pages_.empty() && allow_holes) roles_.reset();
}

u64 IcmMap::bus_address(u64 address) const {
  return pages_.at(round_down(address, page_bytes)).bus_address + address % page_bytes;
}

void IcmMap::read(u64 address, Bytes into) {
  while (!into.empty()) {
    const u64 piece = std::min(into.size(), page_bytes - address % page_bytes);
    if (!card_.dma_read(bus_address(address), into.first(piece))) throw Refusal{Status::internal_error};
    address += piece;
    into = into.subspan(piece);
  }
}

void IcmMap::write(u64 address, ConstBytes from) {
  while (!from.empty()) {
    const u64 piece = std::min(from.size(), page_bytes - address % page_bytes);
    if (!card_.dma_write(bus_address(address), from.first(piece))) throw Refusal{Status::internal_error};
    address += piece;
    from = from.subspan(piece);
  }
}

void IcmMap::hold(IcmRange range, std::string_view what) {
  const u64 first = round_down(range.start, page_bytes);
  for (u64 page = first; page < range.end(); page += page_bytes) {
    if (!pages_.contains(page)) {
      refuse(card_, firmware_rules.icm_unmapped, "left {:#x} unmapped, where the card keeps {}", page, what);
    }
  }
  for (u64 page = first; page < range.end(); page += page_bytes) ++pages_[page].holds;
}

void IcmMap::release(IcmRange range) {
  for (u64 page = round_down(range.start, page_bytes); page < range.end(); page += page_bytes) {
    --pages_[page].holds;
  }
}

}  // namespace barehca::model
