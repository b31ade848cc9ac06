#include "apps/barehca/bench/pattern.hpp"

#include <fmt/core.h>

namespace barehca::cli::bench {
namespace {

constexpr u64 word_bytes = sizeof(u64);

/// One to one, and every bit of the result depends on the low bits of the argument.
constexpr u64 scramble(u64 value) {
  constexpr u64 golden_ratio = 0x9e3779b97f4a7c15;
  value *= golden_ratio;
  return value ^ (value >> 32);
}

}  // namespace

Pattern::Pattern(u64 message, u32 size)
    : message_{message}, size_{size}, seed_{scramble(scramble(size) + message)} {}

u64 Pattern::word(u64 index) const { return scramble(seed_ + index); }

void Pattern::write(u8* bytes, u64 flipped_bits) const {
  const u64 words = size_ / word_bytes;
  for (u64 index = 0; index < words; ++index) store(bytes + index * word_bytes, word(index) ^ flipped_bits);
  const u64 last = word(words) ^ flipped_bits;
  std::memcpy(bytes + words * word_bytes, &last, size_ % word_bytes);
}

Verdict Pattern::check(const u8* bytes) const {
  u64 at = 0;
  while (at + word_bytes <= size_ && load<u64>(bytes + at) == word(at / word_bytes)) at += word_bytes;
  for (; at < size_; ++at) {
    const auto expected = static_cast<u8>(word(at / word_bytes) >> (at % word_bytes * 8));
    if (bytes[at] != expected) {
      return {.errors = 1,
              .first_error = fmt::format("byte {} of {} in message {} is {:#04x}, not {:#04x}", at, size_,
                                         message_, bytes[at], expected)};
    }
  }
  return {.verified_bytes = size_};
}

}  // namespace barehca::cli::bench
