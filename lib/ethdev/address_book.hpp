#pragma once

#include <barehca/protection_domain.hpp>
#include <map>
#include <mutex>

#include "lib/base/bytes.hpp"

namespace barehca::ethdev {

/// One address handle for each way through the fabric. No one can tell when the last request that names one
/// has finished, so they all live until the queues have stopped.
class AddressBook {
 public:
  AddressBook(ProtectionDomain& domain, u8 port) : domain_{domain}, port_{port} {}

  /// For any thread. Throws if the book is full.
  const AddressHandle& handle_for(const Address& address);

  void clear() noexcept { by_lid_.clear(); }

 private:
  struct Entry {
    Address address;
    AddressHandle handle;
  };

  ProtectionDomain& domain_;
  const u8 port_;
  std::mutex mutex_;
  std::multimap<Lid, Entry> by_lid_;
};

}  // namespace barehca::ethdev
