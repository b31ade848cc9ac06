#include "lib/ethdev/address_book.hpp"

#include "lib/base/fail.hpp"

namespace barehca::ethdev {

const AddressHandle& AddressBook::handle_for(const Address& address) {
  constexpr std::size_t capacity = 16384;
  const std::scoped_lock lock{mutex_};
  for (auto [at, end] = by_lid_.equal_range(address.lid); at != end; ++at) {
    if (at->second.address == address) return at->second.handle;
  }
  if (by_lid_.size() == capacity) {
    fail(std::errc::not_enough_memory, "the port has used {} paths, which is the limit; stop and start it",
         capacity);
  }
  return by_lid_.emplace(address.lid, Entry{address, domain_.create_address(address, port_)})->second.handle;
}

}  // namespace barehca::ethdev
