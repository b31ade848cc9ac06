#pragma once

#include <barehca/port.hpp>
#include <set>

#include "lib/ethdev/address_book.hpp"
#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

/// Makes routes to the ports that ARP and discovery name. Each takes a path from the subnet manager, so a
/// peer cannot fill the table with ports that do not exist.
class Neighbours : Immovable {
 public:
  Neighbours(const Port& port, AddressBook& addresses, Routes& routes);
  ~Neighbours();

  /// Waits for the path, and throws if there is none. A full table is emptied first.
  void learn(const ipoib::LinkAddress& address, u32 qkey);

  /// The fabric has changed. The routes stay in use until renew_one() has replaced them.
  void doubt_all() { doubted_ = known_; }

  /// False if none was in doubt.
  bool renew_one(u32 qkey);

 private:
  void forget_all() noexcept;

  const Port& port_;
  AddressBook& addresses_;
  Routes& routes_;
  std::set<Mac> known_;
  std::set<Mac> doubted_;
};

}  // namespace barehca::ethdev
