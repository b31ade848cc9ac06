#include "lib/pci/vfio/info.hpp"

#include <linux/vfio.h>
#include <sys/ioctl.h>

namespace barehca::pci::vfio {
namespace {

/// Kernels before 5.4 report no ranges. No x86 IOMMU is narrower than this.
constexpr u64 assumed_iova_limit = u64{1} << 39;

/// Asks twice: the first answer says how much room the capabilities need.
template <class Info>
std::vector<u8> ask(int descriptor, unsigned long request, Info question) {
  question.argsz = sizeof question;
  if (::ioctl(descriptor, request, &question) != 0) return {};
  std::vector<u8> answer(std::max<std::size_t>(question.argsz, sizeof question));
  store(answer.data(), question);
  if (::ioctl(descriptor, request, answer.data()) != 0) return {};
  return answer;
}

/// The answer from that capability's header on; empty if there is none.
ConstBytes find_capability(ConstBytes answer, u32 offset, u16 id) {
  while (offset != 0 && offset + sizeof(vfio_info_cap_header) <= answer.size()) {
    const auto header = load<vfio_info_cap_header>(&answer[offset]);
    if (header.id == id) return answer.subspan(offset);
    offset = header.next;
  }
  return {};
}

/// The array that ends a capability. Its length is the word after the header.
template <class Capability, class Entry>
std::vector<Entry> entries_of(ConstBytes capability) {
  std::vector<Entry> entries;
  if (capability.size() < sizeof(Capability)) return entries;
  const auto count = load<u32>(&capability[sizeof(vfio_info_cap_header)]);
  ConstBytes rest = capability.subspan(sizeof(Capability));
  for (; entries.size() < count && rest.size() >= sizeof(Entry); rest = rest.subspan(sizeof(Entry))) {
    entries.push_back(load<Entry>(rest.data()));
  }
  return entries;
}

}  // namespace

Region query_region(int device, u32 index) {
  const auto answer = ask(device, VFIO_DEVICE_GET_REGION_INFO, vfio_region_info{.index = index});
  return answer.empty() ? Region{} : parse_region(answer);
}

Region parse_region(ConstBytes answer) {
  const auto info = load<vfio_region_info>(answer.data());
  Region region{.file_offset = info.offset, .size = info.size};
  if ((info.flags & VFIO_REGION_INFO_FLAG_MMAP) == 0) return region;

  const u32 first = (info.flags & VFIO_REGION_INFO_FLAG_CAPS) != 0 ? info.cap_offset : 0;
  const ConstBytes sparse = find_capability(answer, first, VFIO_REGION_INFO_CAP_SPARSE_MMAP);
  if (sparse.empty()) region.mappable.push_back({0, info.size});
  for (const auto area : entries_of<vfio_region_info_cap_sparse_mmap, vfio_region_sparse_mmap_area>(sparse)) {
    region.mappable.push_back({area.offset, area.size});
  }
  return region;
}

std::vector<IovaRange> query_iova_ranges(int container) {
  const auto answer = ask(container, VFIO_IOMMU_GET_INFO, vfio_iommu_type1_info{});
  return answer.empty() ? std::vector<IovaRange>{} : parse_iova_ranges(answer);
}

std::vector<IovaRange> parse_iova_ranges(ConstBytes answer) {
  const auto info = load<vfio_iommu_type1_info>(answer.data());
  const u32 first = (info.flags & VFIO_IOMMU_INFO_CAPS) != 0 ? info.cap_offset : 0;
  const ConstBytes listed = find_capability(answer, first, VFIO_IOMMU_TYPE1_INFO_CAP_IOVA_RANGE);

  std::vector<IovaRange> ranges;
  for (const auto range : entries_of<vfio_iommu_type1_info_cap_iova_range, vfio_iova_range>(listed)) {
    ranges.push_back({Iova{range.start}, Iova{range.end}});
  }
  if (ranges.empty()) ranges.push_back({Iova{0}, Iova{assumed_iova_limit - 1}});
  return ranges;
}

}  // namespace barehca::pci::vfio
