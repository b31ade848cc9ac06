#pragma once

#include <barehca/port.hpp>
#include <mutex>
#include <set>

#include "lib/ethdev/address_book.hpp"
#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

/// The IP multicast groups that the port listens or sends to, and the routes to them. For any thread.
class Groups : Immovable {
 public:
  /// `receiver` is null if the port has no receive queue.
  Groups(Port& port, QueuePair* receiver, AddressBook& addresses, Routes& routes);
  ~Groups();

  /// Those and no others. Joining ends in the background.
  void listen_to(const std::set<IpGroup>& wanted);

  /// Does nothing past most_send_only_groups.
  void send_to(IpGroup group);

  /// Makes routes to the groups that were joined since the last call.
  void follow_joins();

  /// Makes all routes anew, if a group's address has changed.
  void follow_changes();

 private:
  struct Entry {
    Membership membership;
    std::optional<Group> routed;
  };
  using Entries = std::map<IpGroup, Entry>;

  void start_listening(IpGroup group);
  void stop_listening(IpGroup group);
  void add_routes();
  void forget_routes() noexcept;

  Port& port_;
  const u16 pkey_;
  QueuePair* const receiver_;
  AddressBook& addresses_;
  Routes& routes_;
  std::mutex mutex_;
  Entries listened_;
  Entries send_only_;
};

}  // namespace barehca::ethdev
