#pragma once

#include "apps/barehca/bench/workload.hpp"

namespace barehca::cli::bench {

/// The contents of one message. They depend on its number, its size and the place in it.
class Pattern {
 public:
  Pattern(u64 message, u32 size);

  void fill(u8* bytes) const { write(bytes, 0); }

  /// Makes every byte wrong, so that one which never arrives cannot pass.
  void spoil(u8* bytes) const { write(bytes, ~u64{0}); }

  [[nodiscard]] Verdict check(const u8* bytes) const;

  /// What an atomic adds to a target that starts as the pattern.
  [[nodiscard]] u64 addend() const { return word(1) | 1; }

 private:
  [[nodiscard]] u64 word(u64 index) const;
  void write(u8* bytes, u64 flipped_bits) const;

  u64 message_;
  u32 size_;
  u64 seed_;
};

}  // namespace barehca::cli::bench
