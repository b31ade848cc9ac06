#include "lib/wire/crc.hpp"

#include <isa-l/crc.h>

#include <algorithm>

#include "lib/wire/packet.hpp"

namespace barehca::wire {
namespace {

// x^16 + x^12 + x^3 + x + 1, with its bits reversed. No library offers this polynomial.
constexpr u16 vcrc_polynomial = 0xd008;

constexpr auto vcrc_table = [] {
  std::array<u16, 256> table{};
  for (u32 byte = 0; byte < table.size(); ++byte) {
    u32 crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? vcrc_polynomial : 0);
    table[byte] = static_cast<u16>(crc);
  }
  return table;
}();

}  // namespace

u32 icrc_of(ConstBytes packet) {
  // The fields that may change on the way count as all ones, so the headers are summed from a copy.
  // The copy is long enough that a small packet needs only one pass.
  std::array<u8, 128> start;
  const std::size_t covered = packet.size() - icrc_size;
  const std::size_t copied = std::min(covered, start.size());
  std::memcpy(start.data(), packet.data(), copied);

  u8* bth = &start[lrh_size];
  if (const bool has_grh = (packet[1] & 1) != 0; has_grh) {
    u8* const grh = bth;
    std::fill_n(start.data(), lrh_size, 0xff);
    store_be<u32>(grh, load_be<u32>(grh) | 0x0fffffff);  // traffic class and flow label
    grh[7] = 0xff;                                       // hop limit
    bth += grh_size;
  } else {
    start[0] |= 0xf0;  // virtual lane
  }
  bth[4] = 0xff;  // reserved, and since used for congestion marks

  const u32 crc = crc32_gzip_refl(0, start.data(), copied);
  return copied == covered ? crc : crc32_gzip_refl(crc, &packet[copied], covered - copied);
}

bool icrc_matches(ConstBytes packet) {
  return load<u32>(&packet[packet.size() - icrc_size]) == icrc_of(packet);
}

u16 vcrc_of(ConstBytes packet) {
  u16 crc = 0xffff;
  for (const u8 byte : packet) crc = crc >> 8 ^ vcrc_table[(crc ^ byte) & 0xff];
  return static_cast<u16>(~crc);
}

}  // namespace barehca::wire
