#include "lib/model/mlx4/regions.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::MemoryAccess;
using transport::Right;

constexpr int key_rotation = 8;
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

Image<Mpt> read_entry(const Hca& hca, u32 index) {
  Image<Mpt> entry;
  hca.icm.read(hca.tables.mpts.entry(index).start, entry.bytes);
  return entry;
}

}  // namespace

Region::Region(Hca& hca, u32 index, const Image<Mpt>& entry)
    : hca_{hca},
      index_{index},
      entry_{entry},
      place_{hca.tables.mpts.entry(index)},
      hold_{hca.icm, place_, "an MPT entry"} {
  const u64 start = entry.get(mpt.start);
  const u64 length = entry.get(mpt.length);
  const u32 status = entry.get(mpt.status);
  hca.check_pd(entry.get(mpt.pd));
  hca.check_field(status == Mpt::card_owns || status == Mpt::software_owns, mpt.status, status);
  hca.check_field(entry.get(mpt.region), mpt.region, 0);
  hca.check_field(length == 0 || start + (length - 1) >= start, mpt.length, length);
  if (entry.get(mpt.physical)) {
    if (entry.get(mpt.remote_read) || entry.get(mpt.remote_write) || entry.get(mpt.atomic)) {
      hca.card.report(hca_rules.mpt_physical, "registered {}", entry.describe());
    }
  } else if (length != 0) {
    const u32 shift = entry.get(mpt.page_shift);
    hca.check_field(shift < 64, mpt.page_shift, shift);
    buffer_.emplace(hca, Buffer::Shape{entry.get(mpt.mtt_offset), shift, start % (u64{1} << shift), length});
  }
  hca.icm.write(place_.start, entry_.set(mpt.status, Mpt::card_owns).bytes);
}

void Region::reload_pages() {
  if (buffer_) buffer_->reload();
}

void Region::close() {
  if (buffer_) buffer_->check_unchanged();
  if (read_entry(hca_, index_).bytes != entry_.bytes) {
    hca_.card.report(firmware_rules.pages_touched, "overwrote a live MPT entry at ICM address {:#x}",
                     place_.start);
  }
  hca_.icm.write(place_.start, entry_.set(mpt.status, Mpt::software_owns).bytes);
}

bool Region::allows(const MemoryAccess& access) const {
  const IcmRange bounds{entry_.get(mpt.start), entry_.get(mpt.length)};
  return std::rotr(access.key, key_rotation) == entry_.get(mpt.key) && access.pd == entry_.get(mpt.pd) &&
         grants(entry_, access.right) && bounds.contains(access.address, access.length);
}

BusRange Region::translate(u64 address, u64 length) const {
  return buffer_ ? buffer_->translate(address - entry_.get(mpt.start), length) : BusRange{address, length};
}

Regions::Regions(Hca& hca) : hca_{hca}, table_{hca.card, hca.tables.mpts} {}

u32 Regions::index_in(const Command& command) const {
  if (command.modifier >= hca_.tables.mpts.entries) {
    refuse(hca_.card, hca_rules.mpt_key, "named entry {:#x} of {:#x}", command.modifier,
           hca_.tables.mpts.entries);
  }
  return command.modifier;
}

void Regions::add(u32 index, const Image<Mpt>& entry) {
  if (hca_.tables.mpts.index_of(entry.get(mpt.key)) != index) {
    refuse(hca_.card, hca_rules.mpt_key, "put key {:#010x} in entry {:#x}", entry.get(mpt.key), index);
  }
  table_.create(index, hca_, index, entry);
  returned_.erase(index);
}

void Regions::create(const Command& command) { add(index_in(command), command.input_block<Mpt>()); }

void Regions::destroy(const Command& command) {
  const auto region = table_.take(index_in(command));
  region->close();
  returned_.insert(region->number());
  if (command.opcode_modifier == return_context) command.reply(region->entry().bytes);
}

void Regions::write_mtts(const Command& command) {
  if (command.modifier == 0 || command.modifier > most_mtts_per_command) {
    refuse(hca_.card, firmware_rules.command_parameter, "wrote {} entries, not 1 to {}", command.modifier,
           most_mtts_per_command);
  }
  const u64 offset = command.input_block<WriteMttHeader>().get(write_mtt_header.first_entry_offset);
  const IcmRange range = locate_mtts(hca_, offset, command.modifier);
  const IcmHold hold{hca_.icm, range, "MTT entries"};
  hca_.icm.write(range.start, command.mailbox().subspan(WriteMttHeader::size, range.bytes));
}

void Regions::synchronise(const Command& /*command*/) {
  table_.for_each([](Region& region) { region.reload_pages(); });
  for (const u32 index : std::set{returned_}) {
    const Image<Mpt> entry = read_entry(hca_, index);
    if (entry.get(mpt.status) != Mpt::card_owns) continue;
    check_reserved_bits(hca_.card, entry);
    add(index, entry);
  }
}

void Regions::forget(IcmRange unmapped) {
  std::erase_if(returned_, [&](u32 index) { return unmapped.contains(hca_.tables.mpts.entry(index).start); });
}

std::vector<Probe::Region> Regions::list() const {
  std::vector<Probe::Region> all;
  table_.for_each([&](const Region& region) {
    const Image<Mpt>& entry = region.entry();
    all.push_back({std::rotl(entry.get(mpt.key), key_rotation), entry.get(mpt.pd), entry.get(mpt.start),
                   entry.get(mpt.length)});
  });
  return all;
}

const Region* Regions::find(const MemoryAccess& access) const {
  const Region* region = table_.find(hca_.tables.mpts.index_of(std::rotr(access.key, key_rotation)));
  return region != nullptr && region->allows(access) ? region : nullptr;
}

Bytes Regions::reach(const MemoryAccess& access) {
  const Region* region = find(access);
  if (region == nullptr) return {};
  const BusRange piece = region->translate(access.address, access.length);
  const bool reads = access.right == Right::local_read || access.right == Right::remote_read;
  return hca_.card.dma_piece(piece.address, piece.length, reads ? Direction::read : Direction::write);
}

}  // namespace barehca::model::mlx4
