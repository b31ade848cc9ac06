// Numbers for queues, keys and domains.
#pragma once

#include <array>
#include <mutex>

#include "drivers/common/tables/bitmap.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::common {

/// Hands out the lowest free table index, which keeps the backed part of ICM small. The bits above the
/// index change on each reuse, so that a stale key or packet does not match. Safe from any thread.
class NumberPool : Immovable {
 public:
  struct Shape {
    const char* what;            ///< "queue pairs"
    const char* remedy;          ///< For when they run out.
    u64 reserved;                ///< The first index that is handed out.
    u64 entries;                 ///< A power of two.
    u32 number_bits = 0;         ///< 0: a number is just its index.
    bool unpredictable = false;  ///< Each index's spare bits come in a secret order.
  };

  explicit NumberPool(const Shape& shape);

  class Lease : Immovable {
   public:
    explicit Lease(NumberPool& pool) : pool_{pool}, number_{pool.take()} {}
    ~Lease() { pool_.give_back(index()); }

    [[nodiscard]] u32 number() const noexcept { return number_; }
    [[nodiscard]] u32 index() const noexcept {
      return static_cast<u32>(number_ & (pool_.shape_.entries - 1));
    }

   private:
    NumberPool& pool_;
    u32 number_;
  };

 private:
  using Secret = std::array<std::array<u32, 2>, 6>;

  u32 take();
  void give_back(u32 index) noexcept;
  [[nodiscard]] u64 spare_bits(u32 generation, u64 choices) const noexcept;

  /// Zeros, unless the numbers are to be unpredictable.
  template <class Bits>
  Bits draw() const;

  Shape shape_;
  std::mutex mutex_;
  Bitmap returned_;
  Secret secret_;
  std::vector<u32> generations_;  // of each index that was ever handed out, from `reserved` up
};

}  // namespace barehca::common
