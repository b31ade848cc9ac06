#include "drivers/common/rings/doorbell.hpp"

namespace barehca::common {

detail::Packed Doorbell::call(u32 swapped, detail::Packed result) const noexcept {
  function_->write32(at_, swapped);
  return result;
}

detail::Packed Doorbell::call(u64 swapped, detail::Packed result) const noexcept {
  function_->write64(at_, swapped);
  return result;
}

}  // namespace barehca::common
