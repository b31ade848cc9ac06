#include "lib/fabric/sa_format.hpp"

namespace barehca::fabric::sa {
namespace {

constexpr u8 slowest_rate = 2;

/// By code, which is not their order.
constexpr std::array<u32, 19> rates{0,       0,      2'500,   10'000,  30'000, 5'000,  20'000,
                                    40'000,  60'000, 80'000,  120'000, 14'000, 56'000, 112'000,
                                    168'000, 25'000, 100'000, 200'000, 300'000};

}  // namespace

const char* describe_status(u16 status) {
  constexpr u16 class_bits = 0xff00;
  switch (Refusal{static_cast<u16>(status & class_bits)}) {
    case Refusal::none:
      return "it does not support the request";
    case Refusal::no_resources:
      return "it has no room";
    case Refusal::invalid_request:
      return "the request does not fit the subnet or the group";
    case Refusal::no_records:
      return "it has no such record";
    case Refusal::invalid_gid:
      return "it does not know the GID";
    case Refusal::insufficient_components:
      return "there is no such group";
    case Refusal::denied:
      return "its policy forbids it";
  }
  return "it gives no known reason";
}

u32 rate_mbps(u8 code) { return code < rates.size() ? rates[code] : 0; }

u8 rate_code(u32 mbps) {
  u8 best = slowest_rate;
  for (std::size_t code = slowest_rate; code < rates.size(); ++code) {
    if (rates[code] <= mbps && rates[code] > rates[best]) best = static_cast<u8>(code);
  }
  return best;
}

}  // namespace barehca::fabric::sa
