#include "lib/memory/user_memory.hpp"

#include <sys/mman.h>

#include <fstream>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/memory/page_source.hpp"

namespace barehca::memory {
namespace {

constexpr u64 giant_page_size = u64{1} << 30;

/// One line of /proc/self/maps, which begins "7f00-7f80 rw-p".
struct Area {
  u64 start;
  u64 end;
  bool readable;
  bool writable;

  static Area parse(std::string_view line) {
    const auto words = split(line, ' ');
    const auto bounds = split(words.at(0), '-');
    return {parse_number<u64>(bounds.at(0), 16).value_or(0), parse_number<u64>(bounds.at(1), 16).value_or(0),
            words.at(1).at(0) == 'r', words.at(1).at(1) == 'w'};
  }
};

void check_against_maps(u64 start, u64 end, bool writable) {
  std::ifstream maps{"/proc/self/maps"};
  if (!maps) return;                  // without /proc, VFIO's own check is the only one
  maps.exceptions(std::ios::badbit);  // or a lack of memory would pass for the end of the list
  for (std::string line; start < end && std::getline(maps, line);) {
    const Area area = Area::parse(line);
    if (area.end <= start) continue;
    if (area.start > start || !area.readable) break;
    if (writable && !area.writable) {
      fail(std::errc::bad_address, "the memory at {:#x} is read-only; register it without write access",
           start);
    }
    start = area.end;
  }
  if (start < end) {
    fail(std::errc::bad_address,
         "the memory at {:#x} is not mapped or not readable; check the address and length", start);
  }
}

/// Remapping a page onto itself does nothing, but since Linux 5.16 it is refused inside a hugetlb page.
/// That answers in constant time, where /proc/self/smaps walks the page tables of the whole process.
bool is_inside_huge_page(u64 address) {
  void* const page = reinterpret_cast<void*>(address);
  if (::msync(page, page_size, MS_ASYNC) != 0) return false;  // unmapped, where mremap crashes valgrind 3.19
  return ::mremap(page, page_size, page_size, 0) == MAP_FAILED && errno == EINVAL;
}

}  // namespace

void require_accessible(u64 start, u64 bytes, bool writable) {
  // For a few pages, faulting them in is a quicker proof than reading the list of all mappings.
  const int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  if (bytes <= huge_page_size && ::madvise(reinterpret_cast<void*>(start), bytes, advice) == 0) return;
  check_against_maps(start, start + std::min(bytes, ~start), writable);
}

u64 page_size_at(u64 address) {
  // Each probe is at an address that begins no page of the next size up, yet lies in the same one.
  const u64 page = round_down(address, page_size);
  if (!is_inside_huge_page(page | page_size)) return page_size;
  const u64 huge_page = round_down(address, huge_page_size);
  return is_inside_huge_page(huge_page | huge_page_size) ? giant_page_size : huge_page_size;
}

}  // namespace barehca::memory
