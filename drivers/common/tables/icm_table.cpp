#include "drivers/common/tables/icm_table.hpp"

namespace barehca::common {

IcmTable::IcmTable(Firmware& firmware, const Table& table, u64 reserved, u64 chunk_bytes)
    : firmware_{firmware},
      table_{table},
      chunk_bytes_{
          std::min(chunk_bytes, table.bytes())},  // or a small table's chunk would cover its neighbour
      reserved_{*this, 0, reserved} {}

IcmTable::Chunk::Chunk(Firmware& firmware, u64 address, u64 bytes)
    : pages{firmware.dma().allocate(bytes)},
      mapped{firmware,
             {.opcode = op::map_icm, .modifier = 1, .input = entry_for(*pages, address)},
             {.opcode = op::unmap_icm,
              .modifier = static_cast<u32>(bytes / memory::page_size),
              .immediate = address}} {}

void IcmTable::acquire(u64 chunk) {
  const auto [place, added] =
      chunks_.try_emplace(chunk, firmware_, table_.base + chunk * chunk_bytes_, chunk_bytes_);
  if (added) firmware_.context_bytes() += chunk_bytes_;
  ++place->second.holds;
}

void IcmTable::release(u64 first_chunk, u64 end_chunk) noexcept {
  for (u64 chunk = first_chunk; chunk < end_chunk; ++chunk) {
    const auto place = chunks_.find(chunk);
    if (--place->second.holds > 0) continue;
    chunks_.erase(place);
    firmware_.context_bytes() -= chunk_bytes_;
  }
}

Bytes IcmTable::memory_at(u64 index) {
  const u64 offset = index * table_.entry_bytes;
  const std::scoped_lock lock{mutex_};
  return Bytes{chunks_.at(offset / chunk_bytes_).pages->data(), chunk_bytes_}.subspan(offset % chunk_bytes_);
}

IcmTable::Hold::Hold(IcmTable& table, u64 first, u64 count)
    : table_{table},
      first_chunk_{first * table.table_.entry_bytes / table.chunk_bytes_},
      end_chunk_{first_chunk_} {
  const u64 end = divide_up((first + count) * table.table_.entry_bytes, table.chunk_bytes_);
  const std::scoped_lock lock{table.mutex_};
  try {
    for (; end_chunk_ < end; ++end_chunk_) table.acquire(end_chunk_);
  } catch (...) {
    table.release(first_chunk_, end_chunk_);
    throw;
  }
}

IcmTable::Hold::~Hold() {
  const std::scoped_lock lock{table_.mutex_};
  table_.release(first_chunk_, end_chunk_);
}

}  // namespace barehca::common
