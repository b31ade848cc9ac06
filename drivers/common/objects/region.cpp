#include "drivers/common/objects/region.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

constexpr u32 largest_page_shift = 31;
constexpr u32 largest_buffer_alignment_shift = 21;
constexpr u64 entries_per_write = 256;

// The card finds a byte's place in its page from the region's address, so that must agree with the IOVA.
u32 page_shift_for(const provider::RegionSpec& spec) {
  const auto shared_bits = static_cast<u32>(std::countr_zero(spec.address ^ value_of(spec.iova)));
  return std::min({spec.page_shift, shared_bits, largest_page_shift});
}

u64 pages_spanned(const provider::RegionSpec& spec, u32 shift) {
  return ((value_of(spec.iova) + spec.bytes - 1) >> shift) - (value_of(spec.iova) >> shift) + 1;
}

}  // namespace

Translation::Translation(Firmware& firmware, const CardLimits& limits, const TableCounts& counts,
                         IcmTable* mtts, IcmTable* mpts, u32 key_bits)
    : firmware_{firmware},
      mtts_{mtts},
      mpts_{mpts},
      keys_{{.what = "memory keys",
             .remedy = "destroy a region, or raise Profile::regions",
             .reserved = limits.mpts.reserved,
             .entries = counts.mpts,
             .number_bits = key_bits,
             .unpredictable = true}},
      segments_{log2_up(counts.mtt_segments)} {
  segments_.take(log2_up(limits.reserved_mtt_segments));
}

void Translation::write_entries(u64 first_segment, ConstBytes entries) {
  std::ranges::copy(entries, mtts_->memory_at(first_segment).begin());
}

PageTable::Run::Run(Buddy& from, u64 pages)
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
      run_{translation.segments_, pages_} {
  if (translation.mtts_ != nullptr)
    backing_.emplace(*translation.mtts_, run_.first, divide_up(pages_, Mtt::per_segment));
  const u64 first_page = value_of(spec.iova) >> page_shift_;
  std::array<u8, entries_per_write * Mtt::size> entries{};
  for (u64 done = 0; done < pages_; done += entries_per_write) {
    const u64 count = std::min(pages_ - done, entries_per_write);
    for (u64 i = 0; i < count; ++i) {
      store_be<u64>(&entries[i * Mtt::size],
                    (first_page + done + i) << page_shift_ | mtt.present.place(true));
    }
    translation.write_entries(run_.first + done / Mtt::per_segment,
                              ConstBytes{entries}.first(count * Mtt::size));
  }
  translation.entries_written_ += pages_;
}

Region::Region(Translation& translation, u32 pd, const provider::RegionSpec& spec)
    : pages_{translation, spec}, lease_{translation.keys_} {
  if (translation.mpts_ != nullptr) backing_.emplace(*translation.mpts_, lease_.index());
  const u32 in_table = translation.table_key(lease_.number());
  key_ = translation.wire_key(in_table);
  translation.enable(lease_.index(), in_table, pd, spec, pages_);
  enabled_.emplace(
      translation.firmware_,
      Command{.opcode = op::hw2sw_mpt, .modifier = lease_.index(), .opcode_modifier = without_output});
}

provider::RegionSpec ring_spec(const memory::Buffer& buffer, Access access) {
  return {buffer.iova(), std::min(log2_up(buffer.size()), largest_buffer_alignment_shift), 0, buffer.size(),
          access};
}

}  // namespace barehca::common
