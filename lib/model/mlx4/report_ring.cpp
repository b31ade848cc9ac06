#include "lib/model/mlx4/report_ring.hpp"

#include "lib/model/mlx4/hca.hpp"
#include "lib/model/mlx4/layout/completions.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u32 owner_word = cqe.lap.offset;
static_assert(owner_word == eqe.lap.offset && cqe.lap.mask() == eqe.lap.mask());

constexpr u8 filler = 0xcc;  // as Linux writes when it clears a CQ in firmware's place

u32 slot_bytes_of(const ReportRing::Shape& shape) { return ReportRing::entry_bytes * (shape.wide ? 2 : 1); }

Buffer::Shape buffer_of(const Hca& hca, const ReportRing::Shape& shape) {
  const u64 first_byte = u64{shape.page_offset} * ReportRing::entry_bytes;
  if (shape.log_size > shape.log_max_size || first_byte % slot_bytes_of(shape) != 0) {
    refuse(hca.card, rules.ring_geometry, "put 2^{} slots at page offset {:#x}; the limit is 2^{}",
           shape.log_size, first_byte, shape.log_max_size);
  }
  return {shape.mtt_offset, page_shift + shape.log_page_size, first_byte,
          u64{slot_bytes_of(shape)} << shape.log_size};
}

}  // namespace

ReportRing::ReportRing(Hca& hca, const Shape& shape)
    : hca_{hca},
      size_{1U << shape.log_size},
      slot_bytes_{slot_bytes_of(shape)},
      buffer_{hca, buffer_of(hca, shape)} {}

u64 ReportRing::owner_word_of(u32 slot) const { return u64{slot + 1} * slot_bytes_ - sizeof(u32); }

void ReportRing::clear(u32 counter) const {
  const u32 slots_at_once = std::min<u32>(size_, page_bytes / slot_bytes_);
  std::vector<u8> slots(std::size_t{slots_at_once} * slot_bytes_, filler);
  for (u32 first = 0; first < size_; first += slots_at_once) {
    for (u32 index = 0; index < slots_at_once; ++index) {
      const u32 next_entry = counter + ((first + index - counter) & (size_ - 1));
      cqe.lap.write(&slots[owner_word_of(index) - owner_word], (next_entry & size_) == 0);
    }
    if (!buffer_.write(u64{first} * slot_bytes_, slots)) throw Refusal{Status::internal_error};
  }
}

void ReportRing::require_clear() const {
  const u32 slots_at_once = std::min<u32>(size_, page_bytes / slot_bytes_);
  std::vector<u8> slots(std::size_t{slots_at_once} * slot_bytes_);
  for (u32 first = 0; first < size_; first += slots_at_once) {
    if (!buffer_.read(u64{first} * slot_bytes_, slots)) throw Refusal{Status::internal_error};
    for (u32 index = 0; index < slots_at_once; ++index) {
      if (!cqe.lap.read(&slots[owner_word_of(index) - owner_word])) {
        refuse(hca_.card, rules.ring_owner, "left slot {} of {} looking like a completion", first + index,
               size_);
      }
    }
  }
}

bool ReportRing::write(u32 counter, Entry entry) const {
  cqe.lap.write(entry.data(), (counter & size_) != 0);
  const u32 slot = counter & (size_ - 1);
  std::array<u8, entry_bytes + owner_word> buffer;
  const Bytes before_owner{buffer.data(), slot_bytes_ - sizeof(u32)};
  hca_.random.fill(before_owner.first(slot_bytes_ - entry_bytes));
  std::memcpy(before_owner.last(owner_word).data(), entry.data(), owner_word);
  return buffer_.write(u64{slot} * slot_bytes_, before_owner) &&
         buffer_.write(owner_word_of(slot), ConstBytes{entry}.subspan(owner_word));
}

}  // namespace barehca::model::mlx4
