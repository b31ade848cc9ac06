#include "lib/ethdev/neighbours.hpp"

namespace barehca::ethdev {

Neighbours::Neighbours(const Port& port, AddressBook& addresses, Routes& routes)
    : port_{port}, addresses_{addresses}, routes_{routes} {}

Neighbours::~Neighbours() { forget_all(); }

void Neighbours::forget_all() noexcept {
  routes_.forget_neighbours();
  routes_.neighbour_count = 0;
  known_.clear();
  doubted_.clear();
}

void Neighbours::learn(const ipoib::LinkAddress& address, u32 qkey) {
  constexpr std::chrono::seconds patience{2};
  const Mac mac = mac_of(address.gid);
  if (mac == routes_.own_mac()) return;
  const PathRecord path = port_.find_path(address.gid, patience);
  const Destination to = addresses_.handle_for(path.address()).to(address.qpn, qkey);
  if (known_.size() == most_neighbours && !known_.contains(mac)) forget_all();
  known_.insert(mac);
  routes_.add_neighbour({to, address.gid, path.destination_lid});
  routes_.neighbour_count = static_cast<u32>(known_.size());
}

bool Neighbours::renew_one(u32 qkey) {
  if (doubted_.empty()) return false;
  const Mac mac = doubted_.extract(doubted_.begin()).value();
  if (const auto address = routes_.address_of(mac)) learn(*address, qkey);
  return true;
}

}  // namespace barehca::ethdev
