// Tavor fetches a datagram's address vector from memory, which must be registered in the QP's domain.
#pragma once

#include <map>

#include "drivers/mthca/tavor/hca.hpp"

namespace barehca::mthca::tavor {

/// Safe from any thread.
class Pd final : public common::Pd {
 public:
  explicit Pd(Hca& hca);

 private:
  friend class Ah;

  /// The page that holds that vector. It lives as long as someone holds it.
  std::shared_ptr<RingMemory> page_of(u32 vector);

  common::Core& core_;
  common::NumberPool vectors_;
  std::mutex mutex_;
  std::map<u32, std::weak_ptr<RingMemory>> pages_;
};

class Ah final : public provider::Ah {
 public:
  Ah(Hca& hca, provider::Pd& pd, u8 port, const Address& address);

  [[nodiscard]] const detail::AddressVector* vector() const noexcept override { return &pointer_; }

 private:
  common::NumberPool::Lease lease_;
  std::shared_ptr<RingMemory> page_;
  detail::AddressVector pointer_{};
};

}  // namespace barehca::mthca::tavor
