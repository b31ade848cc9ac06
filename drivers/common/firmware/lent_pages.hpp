// Host memory that the firmware is given for its own use.
#pragma once

#include <vector>

#include "drivers/common/firmware/firmware.hpp"

namespace barehca::common {

/// No real card is known to have been given a larger block.
inline constexpr u64 largest_block_bytes = 256 * 1024;

/// One block of MAP_FA, MAP_ICM_AUX or MAP_ICM, aligned to its size on both sides.
struct PageEntry {
  static constexpr u32 size = 16;
  Field<PageEntry, u64> icm_page{"icm_page", 0x00, 63, 12};
  Field<PageEntry, u64> bus_page{"bus_page", 0x08, 63, 12};
  Field<PageEntry> log_pages{"log_pages", 0x0c, 5, 0};
};
inline constexpr PageEntry page_entry;

Image<PageEntry> entry_for(const memory::Buffer& block, u64 icm_address = 0);

/// The firmware area, or the ICM's auxiliary area. It is taken back before it is freed.
class LentPages : Immovable {
 public:
  LentPages(Firmware& firmware, u64 pages, Opcode map, Opcode unmap);

 private:
  std::vector<std::unique_ptr<memory::Buffer>> blocks_;
  std::optional<Entered> mapped_;
};

/// Tells the firmware the size of ICM, and returns the pages that it then wants for its own books.
u64 set_icm_size(Firmware& firmware, u64 bytes);

}  // namespace barehca::common
