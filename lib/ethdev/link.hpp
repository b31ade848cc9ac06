#pragma once

#include "lib/ethdev/control_thread.hpp"
#include "lib/ethdev/groups.hpp"
#include "lib/ethdev/neighbours.hpp"
#include "lib/ethdev/receive_queue.hpp"

namespace barehca::ethdev {

/// A started port's place on the IPoIB link, and the thread that does all that the burst functions may not.
/// The link is up while the port is in the broadcast group.
class Link : Immovable {
 public:
  struct Parts {
    std::string name;
    Port& port;
    AddressBook& addresses;
    Routes& routes;
    ReceiveQueue* receiver;                        ///< Null if there is none.
    std::function<void(u32 rate_mbps)> on_change;  ///< With 0 when the link goes down.
  };

  /// Waits a few seconds for the link to come up.
  explicit Link(Parts parts);
  ~Link();

  void listen_to(const std::set<IpGroup>& groups) { groups_.listen_to(groups); }

 private:
  using Clock = std::chrono::steady_clock;

  void wait_for_join();
  void attempt(const std::function<void()>& work) noexcept;
  void step();
  void follow_link();
  void come_up(const Group& broadcast);
  void go_down() noexcept;
  bool meet_neighbour();

  Parts parts_;
  const Gid broadcast_gid_;
  Membership membership_;
  std::optional<Group> broadcast_;
  PortInfo seen_;
  Clock::time_point next_check_;
  std::size_t last_complaint_ = 0;  // its hash
  Neighbours neighbours_;
  Groups groups_;
  std::optional<ControlThread> thread_;
};

}  // namespace barehca::ethdev
