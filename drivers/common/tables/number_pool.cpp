#include "drivers/common/tables/number_pool.hpp"

#include <sys/random.h>

#include "lib/base/fail.hpp"

namespace barehca::common {

NumberPool::NumberPool(const Shape& shape)
    : shape_{shape}, returned_{shape.entries}, secret_{draw<Secret>()} {}

template <class Bits>
Bits NumberPool::draw() const {
  Bits bits{};
  if (shape_.unpredictable && getentropy(&bits, sizeof bits) != 0) {
    fail(std::errc{errno}, "the kernel gave no random bytes for {}; allow the getrandom system call",
         shape_.what);
  }
  return bits;
}

// Each step can be undone, so a number comes back only after all the others. Yet it does not tell the next.
u64 NumberPool::spare_bits(u32 generation, u64 choices) const noexcept {
  u64 bits = generation % choices;
  if (!shape_.unpredictable) return bits;
  for (const auto [addend, factor] : secret_) {
    bits = (bits + addend) * (factor | 1) % choices;
    bits ^= bits >> divide_up(log2_up(choices), 2);
  }
  return bits;
}

u32 NumberPool::take() {
  const std::scoped_lock lock{mutex_};
  std::optional<u64> index = returned_.take_lowest();
  if (!index) {
    index = shape_.reserved + generations_.size();
    if (*index >= shape_.entries) {
      fail(std::errc::not_enough_memory, "all {} {} are in use; {}", generations_.size(), shape_.what,
           shape_.remedy);
    }
    generations_.push_back(draw<u32>());
  }
  const u64 numbers = std::max(u64{1} << shape_.number_bits, shape_.entries);
  u32& generation = generations_[*index - shape_.reserved];
  const auto next = [&] {
    return static_cast<u32>(spare_bits(generation++, numbers / shape_.entries) * shape_.entries + *index);
  };
  const u32 number = next();
  return number == numbers - 1 ? next() : number;  // as a QP number, all ones means multicast
}

void NumberPool::give_back(u32 index) noexcept {
  const std::scoped_lock lock{mutex_};
  returned_.insert(index);
}

}  // namespace barehca::common
