// ICM: the card's own address space, backed page by page with host memory.
#pragma once

#include <map>

#include "lib/model/firmware/lent_pages.hpp"

namespace barehca::model {

struct IcmRange {
  u64 start = 0;
  u64 bytes = 0;

  [[nodiscard]] u64 end() const { return start + bytes; }
  [[nodiscard]] bool contains(u64 address, u64 length = 1) const {
    return address >= start && length <= bytes && address - start <= bytes - length;
  }
};

class IcmMap : Immovable {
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
  void read(u64 address, Bytes into) const;
  void write(u64 address, ConstBytes from) const;

  [[nodiscard]] Card& card() const { return card_; }

 private:
  friend class IcmHold;
  struct Page {
    u64 bus_address;
    u32 holds = 0;
  };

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

/// Keeps a range from being unmapped. Refuses the command if it is not mapped now.
class IcmHold : Immovable {
 public:
  IcmHold(IcmMap& icm, IcmRange range, std::string_view what);
  ~IcmHold();

 private:
  IcmMap& icm_;
  IcmRange range_;
};

/// An object's place in a table. Its content is stored scrambled, so a driver can make no use of it.
class IcmEntry : Immovable {
 public:
  /// `what` must outlive the entry.
  IcmEntry(IcmMap& icm, IcmRange range, std::string_view what);

  /// Replaces the content, padded with zeros, after checking that nobody else has written it.
  void store(ConstBytes content);
  void verify() const;

  /// Leaves the entry as a fresh page has it. The destructor does not: a reset touches no memory.
  void erase();

 private:
  IcmMap& icm_;
  IcmRange range_;
  std::string_view what_;
  IcmHold hold_;
  std::vector<u8> stored_;
};

}  // namespace barehca::model
