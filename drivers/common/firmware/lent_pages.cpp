#include "drivers/common/firmware/lent_pages.hpp"

#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

// Real cards ask for a few thousand; anything near this is a broken answer.
constexpr u64 most_pages = u64{1} << 20;

std::string describe_list(ConstBytes list) {
  std::string text;
  for (u64 at = 0; at < list.size(); at += PageEntry::size) {
    text += (at == 0 ? "" : "; ") + Image<PageEntry>::from(&list[at]).describe();
  }
  return text;
}

}  // namespace

Image<PageEntry> entry_for(const memory::Buffer& block, u64 icm_address) {
  Image<PageEntry> entry;
  entry.set(page_entry.icm_page, icm_address / memory::page_size);
  entry.set(page_entry.bus_page, value_of(block.iova()) / memory::page_size);
  entry.set(page_entry.log_pages, log2_up(block.size() / memory::page_size));
  return entry;
}

LentPages::LentPages(Firmware& firmware, u64 pages, Opcode map, Opcode unmap) {
  if (pages == 0 || pages > most_pages) {
    fail(std::errc::io_error,
         "{}: the firmware asks for {} pages for {}, which cannot be right; power-cycle the machine",
         firmware.function().name(), pages, map.name);
  }
  std::vector<u8> list;
  for (u64 left = pages * memory::page_size; left > 0; left -= blocks_.back()->size()) {
    blocks_.push_back(firmware.dma().allocate(std::min(std::bit_floor(left), largest_block_bytes)));
    const Image<PageEntry> entry = entry_for(*blocks_.back());
    list.insert(list.end(), entry.bytes.begin(), entry.bytes.end());
  }
  for (ConstBytes rest = list; !rest.empty();) {
    const ConstBytes part = rest.first(std::min<u64>(rest.size(), mailbox_bytes));
    const Command command{.opcode = map,
                          .modifier = static_cast<u32>(part.size() / PageEntry::size),
                          .input = {part, describe_list}};
    if (mapped_) {
      firmware.run(command);
    } else {
      mapped_.emplace(firmware, command, Command{unmap});
    }
    rest = rest.subspan(part.size());
  }
}

u64 set_icm_size(Firmware& firmware, u64 bytes) {
  return firmware.run({.opcode = op::set_icm_size, .immediate = bytes, .other_output = Output::immediate});
}

}  // namespace barehca::common
