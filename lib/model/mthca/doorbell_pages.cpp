#include "lib/model/mthca/doorbell_pages.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u32 doorbell_bytes = 8;
constexpr u32 half_bytes = 4;

}  // namespace

u64 take_doorbell(Bytes page, u64 offset) {
  const u64 value = load<u64>(&page[offset]);
  if (value != 0) store<u64>(&page[offset], 0);
  return value;
}

void DoorbellPages::write(ModeRegisters& registers, u64 offset, u32 width, u64 value) {
  const u64 doorbell = round_down(offset, doorbell_bytes);
  if (!registers.check_doorbell(doorbell)) return;
  if (const auto whole = join_halves(offset, width, value)) {
    registers.ring(doorbell / page_bytes, doorbell % page_bytes, *whole);
  }
}

std::optional<u64> DoorbellPages::join_halves(u64 offset, u32 width, u64 value) {
  if (const auto waiting = first_halves_.extract(offset / page_bytes)) {
    const Half first = waiting.mapped();
    if (width == half_bytes && offset == first.offset + half_bytes) return value << 32 | first.value;
    card_.report(hca_rules.doorbell_halves, "wrote {:#x} after only half of the doorbell at {:#x}", offset,
                 first.offset);
  }
  if (width == doorbell_bytes) return value;
  if (width == half_bytes && offset % doorbell_bytes == 0) {
    first_halves_[offset / page_bytes] = {offset, static_cast<u32>(value)};
  } else {
    card_.report(hca_rules.doorbell_halves, "began a doorbell with {} bytes at {:#x}", width, offset);
  }
  return {};
}

void DoorbellPages::check_no_half_waits() {
  for (const auto& [page, half] : first_halves_) {
    card_.report(hca_rules.doorbell_halves, "wrote only half of the doorbell at {:#x}", half.offset);
  }
  reset();
}

}  // namespace barehca::model::mthca
