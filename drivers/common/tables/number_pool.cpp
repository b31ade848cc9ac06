#include "drivers/common/tables/number_pool.hpp"

#include <sys/random.h>

#include "lib/base/fail.hpp"

namespace barehca::common {

NumberPool::NumberPool(const Shape& shape) : shape_{shape}, returned_{shape.entries} {}

u32 NumberPool::first_generation() const {
  u32 generation = 0;
  if (shape_.unpredictable && getentropy(&generation, sizeof generation) != 0) {
    fail(std::errc{errno}, "the kernel gave no random bytes for {}; allow the getrandom system call",
         shape_.what);
  }
  return generation;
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
    generations_.push_back(first_generation());
  }
  const u64 numbers = std::max(u64{1} << shape_.number_bits, shape_.entries);
  u32& generation = generations_[*index - shape_.reserved];
  const auto next = [&] { return static_cast<u32>((generation++ * shape_.entries + *index) % numbers); };
  const u32 number = next();
  return number == numbers - 1 ? next() : number;  // as a QP number, all ones means multicast
}

void NumberPool::give_back(u32 index) noexcept {
  const std::scoped_lock lock{mutex_};
  returned_.insert(index);
}

}  // namespace barehca::common
