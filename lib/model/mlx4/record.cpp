#include "lib/model/mlx4/record.hpp"

#include "lib/model/mlx4/rules.hpp"

namespace barehca::model::mlx4 {

RecordPlace::RecordPlace(Card& card, RecordWords& taken, u64 address, u32 bytes)
    : card_{card}, taken_{taken}, address_{address}, bytes_{bytes} {
  const auto neighbour = taken.lower_bound(address);
  if (address % bytes != 0 || (neighbour != taken.end() && *neighbour - address < bytes)) {
    refuse(card, rules.record_address, "put a record of {} bytes at {:#x}", bytes, address);
  }
  std::array<u8, sizeof(u64)> content{};
  if (!read(Bytes{content}.first(bytes))) throw Refusal{Status::internal_error};
  if (const u64 found = load_be<u64>(content.data()); found != 0) {
    refuse(card, rules.record_counter, "left {:#x} in the record at {:#x}",
           found >> 8 * (sizeof(u64) - bytes), address);
  }
  for (u32 at = 0; at < bytes; at += sizeof(u32)) taken.insert(address + at);
}

RecordPlace::~RecordPlace() {
  for (u32 at = 0; at < bytes_; at += sizeof(u32)) taken_.erase(address_ + at);
}

bool RecordPlace::read(Bytes into) const {
  for (u32 at = 0; at < into.size(); at += sizeof(u32)) {
    if (!card_.dma_read(address_ + at, into.subspan(at, sizeof(u32)))) return false;
  }
  return true;
}

}  // namespace barehca::model::mlx4
