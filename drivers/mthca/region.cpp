#include "drivers/mthca/region.hpp"

#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

using layout::Mtt;

constexpr u32 smallest_page_shift = 12;
constexpr u32 largest_page_shift = 31;
constexpr u32 largest_buffer_alignment_shift = 21;

// Sinai's promise: bit 23 of a key's table form repeats bit 3.
constexpr u32 promised_bit = 23;
constexpr u32 repeated_bit = 3;

u32 key_index_for(u32 number, const Chip& chip) {
  if (!chip.fast_keys) return number;
  const u32 below = number & ((1U << promised_bit) - 1);
  return (number - below) << 1 | (number >> repeated_bit & 1) << promised_bit | below;
}

// The card finds a byte's place in its page from the region's address, so that must agree with the IOVA.
u32 page_shift_for(const provider::RegionSpec& spec) {
  const auto shared_bits = static_cast<u32>(std::countr_zero(spec.address ^ value_of(spec.iova)));
  return std::min({spec.page_shift, shared_bits, largest_page_shift});
}

u64 pages_spanned(const provider::RegionSpec& spec, u32 shift) {
  return ((value_of(spec.iova) + spec.bytes - 1) >> shift) - (value_of(spec.iova) >> shift) + 1;
}

Image<layout::Mpt> mpt_for(u32 key_index, u32 pd, const provider::RegionSpec& spec, const PageTable& pages) {
  using layout::mpt;
  Image<layout::Mpt> image;
  image.set(mpt.ownership, layout::Mpt::software_owns).set(mpt.memory_io, true).set(mpt.is_region, true);
  image.set(mpt.local_read, true).set(mpt.local_write, has(spec.access, Access::local_write));
  image.set(mpt.remote_read, has(spec.access, Access::remote_read));
  image.set(mpt.remote_write, has(spec.access, Access::remote_write));
  image.set(mpt.atomic, has(spec.access, Access::remote_atomic));
  image.set(mpt.key_index, key_index)
      .set(mpt.pd, pd)
      .set(mpt.start, spec.address)
      .set(mpt.length, spec.bytes);
  image.set(mpt.log_page_4k, pages.page_shift() - smallest_page_shift).set(mpt.mtt_address, pages.address());
  return image;
}

provider::RegionSpec ring_spec(const memory::Buffer& buffer, Access access) {
  return {buffer.iova(), std::min(log2_up(buffer.size()), largest_buffer_alignment_shift), 0, buffer.size(),
          access};
}

}  // namespace

Translation::Translation(BringUp& started)
    : card{started},
      keys{{.what = "memory keys",
            .remedy = "destroy a region, or raise Profile::regions",
            .reserved = card.limits.mpts.reserved,
            .entries = card.plan.mpt.entries,
            .number_bits = card.chip.fast_keys ? 31U : 32U,
            .unpredictable = true}},
      segments{card.plan.mtt.log_entries()} {
  segments.take(log2_up(card.limits.reserved_mtt_segments));
}

PageTable::Run::Run(common::Buddy& from, u64 pages)
    : buddy{from}, order{log2_up(divide_up(pages, Mtt::per_segment))} {
  const std::optional<u64> taken = buddy.take(order);
  if (!taken) {
    fail(std::errc::not_enough_memory,
         "there is no room for {} more translation entries; destroy a region, use hugepages, or raise "
         "Profile::translation_entries",
         pages);
  }
  first = *taken;
}

PageTable::PageTable(Translation& translation, const provider::RegionSpec& spec)
    : translation_{translation},
      page_shift_{page_shift_for(spec)},
      pages_{pages_spanned(spec, page_shift_)},
      run_{translation.segments, pages_},
      backing_{translation.card.icm.mtt, run_.first, divide_up(pages_, Mtt::per_segment)} {
  const u64 first_page = value_of(spec.iova) >> page_shift_;
  Bytes room;
  for (u64 page = 0; page < pages_; ++page, room = room.subspan(Mtt::size)) {
    if (room.empty()) room = translation.card.icm.mtt.memory_at(run_.first + page / Mtt::per_segment);
    store_be<u64>(room.data(), (first_page + page) << page_shift_ | layout::mtt.present.place(true));
  }
  translation.entries_written += pages_;
}

Region::Region(Translation& translation, u32 pd, const provider::RegionSpec& spec)
    : pages_{translation, spec},
      lease_{translation.keys},
      key_index_{key_index_for(lease_.number(), translation.card.chip)},
      backing_{translation.card.icm.mpt, lease_.index()},
      valid_{translation.card.firmware,
             {.opcode = layout::op::sw2hw_mpt,
              .modifier = lease_.index(),
              .input = mpt_for(key_index_, pd, spec, pages_)},
             {.opcode = layout::op::hw2sw_mpt,
              .modifier = lease_.index(),
              .opcode_modifier = common::without_output}} {}

RingMemory::RingMemory(Translation& translation, u32 pd, u64 bytes, Access access)
    : buffer_{translation.card.firmware.dma().allocate(bytes)},
      region_{translation, pd, ring_spec(*buffer_, access)} {}

std::unique_ptr<RingMemory> make_entry_ring(Translation& translation, u32 pd, u32 entries) {
  static_assert(layout::Cqe::size == layout::Eqe::size);
  auto ring =
      std::make_unique<RingMemory>(translation, pd, u64{entries} * layout::Cqe::size, Access::local_write);
  for (u64 entry = 0; entry < entries; ++entry) {
    ring->data()[entry * layout::Cqe::size + layout::owner_byte] = layout::owned_by_card;
  }
  return ring;
}

}  // namespace barehca::mthca
