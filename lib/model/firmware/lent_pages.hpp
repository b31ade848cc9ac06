#pragma once

#include <unordered_set>

#include "lib/model/firmware/command.hpp"

namespace barehca::model {

/// One 4 KiB page of a page list.
struct ListedPage {
  u64 icm_address;  // for MAP_ICM only
  u64 bus_address;
  bool zeroed;
};

/// Every host page that the card holds, whether as firmware area, auxiliary area or ICM.
class LentPages : Immovable {
 public:
  explicit LentPages(Card& card) : card_{card} {}

  /// Decodes and checks a command's page list.
  [[nodiscard]] std::vector<ListedPage> read_list(const Command& command, bool has_icm_addresses) const;

  void require_free(u64 bus_address) const;
  void borrow(u64 bus_address) { pages_.insert(bus_address); }
  void give_back(u64 bus_address) { pages_.erase(bus_address); }

  /// Fills a page with a pattern that has no zero word.
  void scribble(u64 bus_address) const;

  /// False if the page was written since scribble().
  [[nodiscard]] bool still_scribbled(u64 bus_address) const;

 private:
  void check_block(const Image<PageListEntry>& block, bool has_icm_addresses) const;

  Card& card_;
  std::unordered_set<u64> pages_;
};

/// Memory that firmware keeps to itself: the firmware area, or the auxiliary area of ICM.
class PrivateArea : Immovable {
 public:
  PrivateArea(Card& card, LentPages& lent, std::string_view name) : card_{card}, lent_{lent}, name_{name} {}

  void map(const Command& command, u64 wanted_pages);
  void require_complete(u64 wanted_pages) const;

  /// Checks every page on the way out, and leaves the pattern in them.
  void unmap();

  /// Checks one page, a different one each time: firmware uses its memory for every command.
  void use();

  [[nodiscard]] bool empty() const { return pages_.empty(); }

 private:
  bool check(u64 bus_address);

  Card& card_;
  LentPages& lent_;
  std::string_view name_;
  std::vector<u64> pages_;
  std::size_t uses_ = 0;
};

}  // namespace barehca::model
