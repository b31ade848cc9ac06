#include "drivers/common/doorbell.hpp"

namespace barehca::common {

Posted Doorbell::call(u32 swapped, Posted result) const noexcept {
  function_->write32(at_, swapped);
  return result;
}

Posted Doorbell::call(u64 swapped, Posted result) const noexcept {
  function_->write64(at_, swapped);
  return result;
}

}  // namespace barehca::common
