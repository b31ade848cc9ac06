// What lies behind an rdma_cm_id.
#pragma once

#include <barehca/connection.hpp>
#include <set>

#include "lib/compat/rdmacm/channel.hpp"
#include "lib/compat/rdmacm/directory.hpp"
#include "lib/compat/rdmacm/place.hpp"

namespace barehca::rdmacm {

enum class Stage : std::uint8_t {
  idle,
  bound,
  listening,
  resolving_address,
  address_resolved,
  resolving_route,
  route_resolved,
  connecting,
  replied,    ///< The peer has accepted, and waits for our word.
  requested,  ///< The peer waits for the program to accept.
  accepted,
  connected,
  ended,   ///< Rejected, unreachable or disconnected.
  closed,  ///< Destroyed, or its channel is, or the program is exiting.
};

/// A port that is listened on. Ids that are bound to its different addresses share it.
struct Service {
  Listener listener;
  std::optional<Directory::Entry> entry;
};

/// Under the host's lock, apart from the fields that the program sees.
struct Id : rdma_cm_id, std::enable_shared_from_this<Id>, Immovable {
  /// With no channel it is synchronous, and has one of its own.
  Id(Host& on, std::shared_ptr<Channel> events, rdma_port_space space, ibv_qp_type type, void* user);

  [[nodiscard]] bool is_datagram() const noexcept { return qp_type == IBV_QPT_UD; }
  [[nodiscard]] Transport transport() const noexcept;

  /// Gives it the card, and the port that the host uses.
  void attach();

  // These keep `route` up to date.
  void set_source(const Place& place);
  void set_destination(const Place& place);
  void set_peer(const Gid& gid);
  void set_path(const PathRecord& found);

  /// The event may be completed until the lock is released.
  Event& post(rdma_cm_event_type type, int status = 0);

  /// Its waiting events go along, and so do the requests that it has not given out.
  void move_to(std::shared_ptr<Channel> events);

  /// Gives up all but its memory: its port, connection, groups, waiting events and requests.
  void close();

  Host& host;
  std::shared_ptr<Channel> queue;
  bool synchronous = false;
  Stage stage = Stage::idle;
  std::size_t unacknowledged = 0;

  Place source, destination;
  Gid peer{};
  bool peer_is_a_guess = false;  ///< It is on this host, but no process was found to listen there.
  PathRecord path;
  ibv_sa_path_rec shown_path{};

  bool reuses_address = false;
  bool own_family_only = false;
  std::optional<std::uint8_t> ack_timeout;

  std::shared_ptr<Service> service;
  std::set<Id*> requests;                       ///< Those that the program has not taken yet.
  Id* listener = nullptr;                       ///< While this is one of those.
  std::optional<ibv_qp_init_attr> qp_template;  ///< For rdma_get_request().

  Connection connection;
  bool end_is_waiting = false;  ///< The program has yet to take the event that says it is disconnected.
  std::list<std::shared_ptr<Join>> joins;
};

inline Id& ours(rdma_cm_id* id) { return static_cast<Id&>(*id); }

/// Runs `action` under the host's lock. 0, or -1 with errno set.
int control(rdma_cm_id* id, const std::function<void(Id&)>& action) noexcept;

/// The same, for a call that ends with an event. A synchronous id waits for that, and keeps it in `event`.
int control_and_complete(rdma_cm_id* id, const std::function<void(Id&)>& action);

/// Only the waiting.
int complete(rdma_cm_id* id);

int create_id(rdma_event_channel* channel, rdma_cm_id** id, void* context, rdma_port_space space,
              ibv_qp_type type) noexcept;

}  // namespace barehca::rdmacm
