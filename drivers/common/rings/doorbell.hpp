#pragma once

#include <barehca/detail/paths.hpp>

#include "lib/base/barrier.hpp"
#include "lib/pci/function.hpp"

namespace barehca::common {

/// A register on the data path: a plain store where it is mapped, else a call through the seam.
class Doorbell {
 public:
  Doorbell() = default;
  explicit Doorbell(volatile void* mapped) : mapped_{mapped} {}
  Doorbell(pci::Function& function, pci::Register at)
      : mapped_{function.mapped(at)}, function_{&function}, at_{at} {}

  /// One store, of 32 or 64 bits. `result` is passed through so that the rare call can be a jump,
  /// which spares the common case a stack frame.
  template <class Word>
  [[gnu::always_inline]] detail::Packed ring(std::type_identity_t<Word> value,
                                             detail::Packed result = {}) const noexcept {
    barrier<Order::memory_before_register>();
    if (mapped_ == nullptr) [[unlikely]]
      return call(big_endian(value), result);
    store_once<Word>(mapped_, big_endian(value));
    return result;
  }

 private:
  detail::Packed call(u32 swapped, detail::Packed result) const noexcept;
  detail::Packed call(u64 swapped, detail::Packed result) const noexcept;

  volatile void* mapped_ = nullptr;
  pci::Function* function_ = nullptr;
  pci::Register at_{};
};

}  // namespace barehca::common
