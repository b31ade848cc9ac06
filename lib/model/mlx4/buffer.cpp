#include "lib/model/mlx4/buffer.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u64 present_bit = 1;
constexpr u32 max_page_shift = 31;
constexpr u32 log_offsets_per_page = 6;

IcmRange mtts_of(const Hca& hca, const Buffer::Shape& shape) {
  if (shape.page_shift < page_shift || shape.page_shift > max_page_shift) {
    refuse(hca.card, hca_rules.context_field, "asked for pages of 2^{} bytes", shape.page_shift);
  }
  const u64 last_page = (shape.first_byte + (shape.bytes - 1)) >> shape.page_shift;
  return locate_mtts(hca, shape.mtt_offset, last_page + 1);
}

}  // namespace

IcmRange locate_mtts(const Hca& hca, u64 mtt_offset, u64 entries) {
  const Table& table = hca.tables.mtts;
  const IcmRange usable{table.reserved_range().bytes, table.usable_range().bytes};
  if (mtt_offset % MttEntry::size != 0 || !usable.contains(mtt_offset, entries * MttEntry::size)) {
    refuse(hca.card, rules.mtt_range, "named {} MTT entries at {:#x}; usable offsets lie from {:#x} to {:#x}",
           entries, mtt_offset, usable.start, usable.end());
  }
  return {table.base + mtt_offset, entries * MttEntry::size};
}

Buffer::Shape work_buffer(u64 mtt_offset, u32 log_page_size, u32 page_offset, u64 bytes) {
  const u32 shift = page_shift + log_page_size;
  const u32 log_offset_unit = std::min(shift, max_page_shift) - log_offsets_per_page;
  return {mtt_offset, shift, u64{page_offset} << log_offset_unit, bytes};
}

Buffer::Buffer(Hca& hca, const Shape& shape)
    : hca_{hca}, shape_{shape}, mtts_{mtts_of(hca, shape)}, hold_{hca.icm, mtts_, "MTT entries"} {
  reload();
}

std::vector<u64> Buffer::read_mtts() const {
  std::vector<u64> entries(mtts_.bytes / MttEntry::size);
  hca_.icm.read(mtts_.start, {reinterpret_cast<u8*>(entries.data()), mtts_.bytes});
  for (u64& entry : entries) entry = big_endian(entry);
  return entries;
}

void Buffer::reload() {
  auto entries = read_mtts();
  for (std::size_t page = 0; page < entries.size(); ++page) {
    if (entries[page] % (u64{1} << shape_.page_shift) != present_bit) {
      refuse(hca_.card, hca_rules.mtt_entry, "gave page {} of 2^{} bytes the entry {:#x}", page,
             shape_.page_shift, entries[page]);
    }
  }
  pages_ = std::move(entries);
}

void Buffer::check_unchanged() const {
  if (read_mtts() != pages_) {
    hca_.card.report(hca_rules.mtt_changed, "changed the entries at offset {:#x} while they were in use",
                     shape_.mtt_offset);
  }
}

BusRange Buffer::translate(u64 offset, u64 length) const {
  const u64 page_size = u64{1} << shape_.page_shift;
  const u64 position = shape_.first_byte + offset;
  const u64 within_page = position & (page_size - 1);
  return {pages_[position >> shape_.page_shift] - present_bit + within_page,
          std::min(length, page_size - within_page)};
}

bool Buffer::read(u64 offset, Bytes into) const {
  for (u64 done = 0; done < into.size();) {
    const BusRange piece = translate(offset + done, into.size() - done);
    if (!hca_.card.dma_read(piece.address, into.subspan(done, piece.length))) return false;
    done += piece.length;
  }
  return true;
}

bool Buffer::write(u64 offset, ConstBytes from) const {
  for (u64 done = 0; done < from.size();) {
    const BusRange piece = translate(offset + done, from.size() - done);
    if (!hca_.card.dma_write(piece.address, from.subspan(done, piece.length))) return false;
    done += piece.length;
  }
  return true;
}

}  // namespace barehca::model::mlx4
