#include "drivers/mthca/tavor/address_pool.hpp"

#include "drivers/mthca/layout/tavor.hpp"

namespace barehca::mthca::tavor {
namespace {

constexpr u64 vectors_per_domain = 1 << 16;
constexpr u32 vectors_per_page = memory::page_size / layout::AddressVector::size;

}  // namespace

Pd::Pd(Hca& hca)
    : common::Pd{hca},
      core_{hca.core},
      vectors_{{"address handles of the protection domain", "destroy one", 0, vectors_per_domain}} {}

std::shared_ptr<RingMemory> Pd::page_of(u32 vector) {
  const std::scoped_lock lock{mutex_};
  std::weak_ptr<RingMemory>& known = pages_[vector / vectors_per_page];
  std::shared_ptr<RingMemory> page = known.lock();
  if (!page) known = page = std::make_shared<RingMemory>(core_, number_of(*this), memory::page_size);
  return page;
}

Ah::Ah(Hca& hca, provider::Pd& pd, u8 port, const Address& address)
    : lease_{static_cast<Pd&>(pd).vectors_}, page_{static_cast<Pd&>(pd).page_of(lease_.index())} {
  using layout::tavor::vector_pointer;
  const u32 offset = lease_.index() % vectors_per_page * layout::AddressVector::size;
  vector_for(hca.core, Pd::number_of(pd), port, address).copy_to(page_->data() + offset);
  vector_pointer.key.write(pointer_.bytes.data(), page_->key());
  vector_pointer.address.write(pointer_.bytes.data(), offset);
}

}  // namespace barehca::mthca::tavor
