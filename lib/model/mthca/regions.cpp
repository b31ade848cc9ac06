#include "lib/model/mthca/regions.hpp"

#include <algorithm>

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

using transport::MemoryAccess;
using transport::Right;

constexpr u32 log_max_region_page = 19;
constexpr u64 present_bit = 1;
constexpr u32 most_mtts_per_command = (mailbox_bytes - WriteMttHeader::size) / MttEntry::size;

bool grants(const Image<Mpt>& entry, Right right) {
  switch (right) {
    case Right::local_read:
      return entry.get(mpt.local_read);
    case Right::local_write:
      return entry.get(mpt.local_write);
    case Right::remote_read:
      return entry.get(mpt.remote_read);
    case Right::remote_write:
      return entry.get(mpt.remote_write);
    case Right::remote_atomic:
      return entry.get(mpt.atomic);
  }
  return false;
}

void check_mtt_range(const Hca& hca, IcmRange range, u64 alignment) {
  const IcmRange usable = hca.tables.mtts.usable_range();
  if (range.start % alignment != 0 || !usable.contains(range.start, range.bytes)) {
    refuse(hca.card, rules.mtt_range, "named {} MTT entries at {:#x}; usable ones lie from {:#x} to {:#x}",
           range.bytes / MttEntry::size, range.start, usable.start, usable.end());
  }
}

}  // namespace

Region::Region(Hca& hca, u32 index, const Image<Mpt>& entry)
    : hca_{hca},
      index_{index},
      entry_{entry},
      key_{std::rotl(entry.get(mpt.key), hca.mode.conventions().key_rotation)},
      page_shift_{page_shift + entry.get(mpt.log_page_size)},
      place_{hca.memory, hca.tables.mpts.entry(index), "an MPT entry"} {
  const u64 start = entry.get(mpt.start);
  const u64 length = entry.get(mpt.length);
  hca.check_pd(entry.get(mpt.pd));
  hca.check_field(entry.get(mpt.region), mpt.region, 0);
  hca.check_field(page_shift_ <= page_shift + log_max_region_page, mpt.log_page_size,
                  page_shift_ - page_shift);
  hca.check_field(length == 0 || start + (length - 1) >= start, mpt.length, length);
  if (entry.get(mpt.physical)) {
    if (entry.get(mpt.remote_read) || entry.get(mpt.remote_write) || entry.get(mpt.atomic)) {
      hca.card.report(hca_rules.mpt_physical, "registered {}", entry.describe());
    }
  } else if (length != 0) {
    const u64 pages = ((start + (length - 1)) >> page_shift_) - (start >> page_shift_) + 1;
    mtts_ = {entry.get(hca.mode.conventions().mtt_address), pages * MttEntry::size};
    check_mtt_range(hca, mtts_, hca.tables.mtt_alignment);
    mtt_hold_.emplace(hca.memory, mtts_, "a region's MTT entries");
    load_pages();
  }
  place_.store(entry.bytes);
}

std::vector<u64> Region::read_mtts() const {
  std::vector<u64> entries(mtts_.bytes / MttEntry::size);
  hca_.memory.read(mtts_.start, {reinterpret_cast<u8*>(entries.data()), mtts_.bytes});
  for (u64& entry : entries) entry = big_endian(entry);
  return entries;
}

void Region::load_pages() {
  auto entries = read_mtts();
  for (std::size_t page = 0; page < entries.size(); ++page) {
    if (entries[page] % (u64{1} << page_shift_) != present_bit) {
      refuse(hca_.card, hca_rules.mtt_entry, "gave page {} of 2^{} bytes the entry {:#x}", page, page_shift_,
             entries[page]);
    }
  }
  pages_ = std::move(entries);
}

void Region::close() {
  if (read_mtts() != pages_) {
    hca_.card.report(hca_rules.mtt_changed, "changed the entries at {:#x} while the region lived",
                     mtts_.start);
  }
  place_.erase();
}

const char* Region::objection(const MemoryAccess& access) const {
  if (access.key != key_) return "its entry holds another key";
  if (access.pd != entry_.get(mpt.pd)) return "its region belongs to another PD";
  if (!grants(entry_, access.right)) return "its region lacks the right";
  const IcmRange bounds{entry_.get(mpt.start), entry_.get(mpt.length)};
  return bounds.contains(access.address, access.length) ? nullptr : "its region does not cover that";
}

BusRange Region::translate(u64 address, u64 length) const {
  if (entry_.get(mpt.physical)) return {address, length};
  const u64 page_size = u64{1} << page_shift_;
  const u64 offset = address & (page_size - 1);
  const u64 page = (address >> page_shift_) - (entry_.get(mpt.start) >> page_shift_);
  return {pages_[page] - present_bit + offset, std::min(length, page_size - offset)};
}

Regions::Regions(Hca& hca) : hca_{hca}, table_{hca.card, hca.tables.mpts} {}

u32 Regions::index_in(const Command& command) const {
  if (command.modifier >= hca_.tables.mpts.entries) {
    refuse(hca_.card, hca_rules.mpt_key, "named entry {:#x} of {:#x}", command.modifier,
           hca_.tables.mpts.entries);
  }
  return command.modifier;
}

void Regions::check_key(u32 index, u32 key) const {
  if (hca_.tables.mpts.index_of(key) != index) {
    refuse(hca_.card, hca_rules.mpt_key, "put key {:#010x} in entry {:#x}", key, index);
  }
  if (hca_.options.get(init_hca.key_optimisation) && (key >> 23 & 1) != (key >> 3 & 1)) {
    refuse(hca_.card, rules.mpt_key_optimisation, "registered index form {:#010x}", key);
  }
}

void Regions::create(const Command& command) {
  const u32 index = index_in(command);
  const auto entry = hca_.mode.conventions().mpt.input_block<Mpt>(hca_.card, command);
  check_key(index, entry.get(mpt.key));
  table_.create(index, hca_, index, entry);
}

void Regions::destroy(const Command& command) {
  last_found_ = nullptr;
  const auto region = table_.take(index_in(command));
  region->close();
  if (command.opcode_modifier == 0) command.reply(region->entry().bytes);
}

void Regions::write_mtts(const Command& command) {
  if (command.modifier == 0 || command.modifier % 2 != 0 || command.modifier > most_mtts_per_command) {
    refuse(hca_.card, firmware_rules.command_parameter, "wrote {} entries, not an even number from 2 to {}",
           command.modifier, most_mtts_per_command);
  }
  const IcmRange range{command.input_block<WriteMttHeader>().get(write_mtt_header.first_entry_address),
                       command.modifier * MttEntry::size};
  check_mtt_range(hca_, range, MttEntry::size);
  const IcmHold hold{hca_.memory, range, "MTT entries"};
  hca_.memory.write(range.start, command.mailbox().subspan(WriteMttHeader::size, range.bytes));
}

void Regions::reload_pages() {
  table_.for_each([](Region& region) { region.load_pages(); });
}

std::vector<Probe::Region> Regions::list() const {
  std::vector<Probe::Region> all;
  table_.for_each([&](const Region& region) {
    const Image<Mpt>& entry = region.entry();
    all.push_back({region.key(), entry.get(mpt.pd), entry.get(mpt.start), entry.get(mpt.length)});
  });
  return all;
}

const Region* Regions::find(u32 key) const {
  if (last_found_ == nullptr || last_found_->key() != key) {
    last_found_ =
        table_.find(hca_.tables.mpts.index_of(std::rotr(key, hca_.mode.conventions().key_rotation)));
  }
  return last_found_;
}

bool Regions::allows(const MemoryAccess& access) const {
  const Region* region = find(access.key);
  return region != nullptr && region->objection(access) == nullptr;
}

Bytes Regions::reach(const MemoryAccess& access) {
  const Region* region = find(access.key);
  if (region == nullptr || region->objection(access) != nullptr) return {};
  const BusRange piece = region->translate(access.address, access.length);
  if (const Bytes own = hca_.mode.own_memory(piece.address, piece.length); !own.empty()) return own;
  const bool reads = access.right == Right::local_read || access.right == Right::remote_read;
  return hca_.card.dma_piece(piece.address, piece.length, reads ? Direction::read : Direction::write);
}

const Region* Ring::region(u64 offset, u64 length, Direction direction) const {
  const bool reads = direction == Direction::read;
  const MemoryAccess access{key_, pd_, start_ + offset, length,
                            reads ? Right::local_read : Right::local_write};
  const Region* found = hca_->regions.find(key_);
  const char* objection = found != nullptr ? found->objection(access) : "it has no region";
  if (objection == nullptr) return found;
  hca_->card.report(rules.ring_access,
                    "had the card {} {:#x} bytes at {:#x} in PD {:#x} by key {:#010x}, but {}",
                    reads ? "read" : "write", length, access.address, pd_, key_, objection);
  return nullptr;
}

void Ring::require(u64 bytes, Direction direction) const {
  if (region(0, bytes, direction) == nullptr) throw Refusal{Status::bad_parameter};
}

bool Ring::read(u64 offset, Bytes into) const {
  const Region* found = region(offset, into.size(), Direction::read);
  if (found == nullptr) return false;
  for (u64 done = 0; done < into.size();) {
    const BusRange piece = found->translate(start_ + offset + done, into.size() - done);
    const Bytes own = hca_->mode.own_memory(piece.address, piece.length);
    if (!own.empty()) {
      std::ranges::copy(own, &into[done]);
    } else if (!hca_->card.dma_read(piece.address, into.subspan(done, piece.length))) {
      return false;
    }
    done += own.empty() ? piece.length : own.size();
  }
  return true;
}

std::optional<u64> Ring::locate(u64 offset, u64 length) const {
  const Region* found = region(offset, length, Direction::write);
  if (found == nullptr) return std::nullopt;
  return found->translate(start_ + offset, length).address;
}

}  // namespace barehca::model::mthca
