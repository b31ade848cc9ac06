// ICM: the card's own address space, backed page by page with host memory.
#pragma once

#include <map>

#include "lib/model/firmware/context_memory.hpp"
#include "lib/model/firmware/lent_pages.hpp"

namespace barehca::model {

class IcmMap final : public ContextMemory {
 public:
  /// What only INIT_HCA tells about the pages.
  struct Roles {
    IcmRange doorbell_records;  // the host's to write, and possibly read-only to the card
    IcmRange eq_contexts;       // Linux does not clear this page
  };

  IcmMap(Card& card, LentPages& lent) : card_{card}, lent_{lent} {}

  void set_size(u64 bytes) { size_ = bytes; }
  [[nodiscard]] u64 size() const { return size_; }
  [[nodiscard]] bool empty() const { return pages_.empty(); }

  /// Also judges the pages that were not zero when they were mapped before this.
  void set_roles(const Roles& roles);

  void map(const Command& command);

  /// Once the HCA is closed Linux unmaps whole chunks, also past the end of a small table: `allow_holes`.
  void unmap(u64 address, u32 pages, bool allow_holes);

  /// The rest need addresses that an IcmHold covers.
  [[nodiscard]] u64 bus_address(u64 address) const;
  void read(u64 address, Bytes into) override;
  void write(u64 address, ConstBytes from) override;

  [[nodiscard]] Card& card() const override { return card_; }

 private:
  struct Page {
    u64 bus_address;
    u32 holds = 0;
  };

  void hold(IcmRange range, std::string_view what) override;
  void release(IcmRange range) override;
  [[nodiscard]] bool holds_doorbell_records(u64 address) const;
  void check_mappable(const ListedPage& page) const;
  void judge_used_page(u64 address);

  Card& card_;
  LentPages& lent_;
  u64 size_ = 0;
  std::map<u64, Page> pages_;
  std::optional<Roles> roles_;
  std::vector<u64> unjudged_;
};

}  // namespace barehca::model
