#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::common {

/// A set of small numbers that never allocates after it is made, so destructors can use it.
class Bitmap {
 public:
  explicit Bitmap(u64 size) : words_(divide_up(size, word_bits)), first_used_word_{words_.size()} {}

  [[nodiscard]] bool contains(u64 number) const noexcept {
    return (words_[number / word_bits] & bit(number)) != 0;
  }

  void insert(u64 number) noexcept {
    words_[number / word_bits] |= bit(number);
    first_used_word_ = std::min(first_used_word_, number / word_bits);
    ++size_;
  }

  void erase(u64 number) noexcept {
    words_[number / word_bits] &= ~bit(number);
    --size_;
  }

  std::optional<u64> take_lowest() noexcept {
    if (size_ == 0) return {};
    while (words_[first_used_word_] == 0) ++first_used_word_;
    const u64 number = first_used_word_ * word_bits + std::countr_zero(words_[first_used_word_]);
    erase(number);
    return number;
  }

 private:
  static constexpr u64 word_bits = 64;
  static constexpr u64 bit(u64 number) { return u64{1} << number % word_bits; }

  std::vector<u64> words_;
  u64 first_used_word_;  // no member lies in an earlier word
  u64 size_ = 0;
};

}  // namespace barehca::common
