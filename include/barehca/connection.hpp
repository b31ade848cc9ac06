// The connection manager: it finds a peer's queue pair, and agrees with the peer on how to set both up.
// docs/connections.md is the manual.
#pragma once

#include <barehca/connection_options.hpp>
#include <barehca/device.hpp>

namespace barehca {

namespace detail {
struct ManagerObject;
struct ListenerObject;
struct ConnectionObject;
}  // namespace detail

/// Names a connection or a listener in events. It is never 0, and a device never uses one twice.
enum class ConnectionId : std::uint64_t {};

/// Why a connection ended, or never began.
enum class Cause : std::uint8_t {
  none,
  local,        ///< This program disconnected or rejected.
  peer,         ///< The peer disconnected, rejected or gave up.
  no_listener,  ///< The peer has no such service.
  no_address,   ///< Nobody answers for the IP address.
  no_path,      ///< The subnet administrator gave no path.
  timed_out,    ///< The peer did not answer, or this program did not.
  stale,        ///< One side has forgotten a connection of the same queue pair that the other remembers.
  port_down,    ///< The port lost its link or its LID.
  failed,       ///< The card has stopped, or the queue pair could not be moved. The log says which.
};

BHCA_API const char* describe(Cause cause) noexcept;

/// What is known so far. The peer's part comes with its request or its reply.
struct ConnectionInfo {
  Transport transport = Transport::rc;
  std::uint64_t service_id = 0;
  std::optional<SocketAddress> local_address;  ///< These two unless it was made by service id.
  std::optional<SocketAddress> peer_address;
  std::uint8_t port = 0;
  std::uint16_t pkey_index = 0;
  PathRecord path;  ///< From this side. A UD request tells only the LIDs, P_Key and service level.

  Qpn peer_qpn{};
  std::uint32_t peer_qkey = 0;  ///< UD.
  bool peer_uses_srq = false;
  bool peer_flow_control = false;

  // For this side's queue pair.
  std::uint32_t initiator_depth = 0;
  std::uint32_t responder_resources = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry_count = 0;

  std::string private_data;  ///< Of the peer's request, reply or rejection, whichever came last.
  Cause cause = Cause::none;
  std::uint16_t reject_reason = 0;  ///< The peer's, in InfiniBand's code; for UD, the lookup's status.
};

/// A connection, a request for one, or with UD a service lookup. Destroying it rejects or disconnects, drops
/// its events, and leaves the queue pair as it is. It does not keep its queue pair alive.
class BHCA_API Connection : public detail::Handle<detail::ConnectionObject> {
 public:
  [[nodiscard]] ConnectionId id() const noexcept;
  [[nodiscard]] ConnectionInfo info() const;

  /// Answers a request, and takes an RC or UC queue pair from reset or init to ready_to_send. If the request
  /// has ended meanwhile, it throws connection_aborted.
  void accept(QueuePair& queue_pair, const ConnectionOptions& options = {});
  void accept(const QpDescription& queue_pair, const ConnectionOptions& options = {});

  /// Refuses a request or a reply. No event follows.
  void reject(std::string_view private_data = {});

  /// Sleeps until connect() or accept() has succeeded, or throws an Error that says why not. It takes the
  /// event that tells the outcome, and leaves all others.
  void wait_established(Timeout timeout);

  /// Ends it in any state, and moves a QueuePair that the manager connected to error, which flushes it.
  /// Call it also when the peer has disconnected. Calling it again does nothing.
  void disconnect();

  /// For a QpDescription: the step to init, or once the peer's request or reply has come, to
  /// ready_to_receive or ready_to_send. Before accept(), its depths are the most that both sides allow:
  /// to accept with less, lower them in the steps too.
  [[nodiscard]] QpChange step_to(QpState state) const;

  /// For a QpDescription. After a reply, it tells the peer that the queue pair is ready; no event follows.
  /// After accept(), it says that data has arrived, which stands in for the peer's word.
  void establish();

 private:
  friend class ConnectionManager;
};

/// Destroying it rejects the requests that next_event() has not given out yet.
class BHCA_API Listener : public detail::Handle<detail::ListenerObject> {
 public:
  [[nodiscard]] ConnectionId id() const noexcept;
  [[nodiscard]] std::uint64_t service_id() const noexcept;

  /// With the port that was taken. Nothing if it listens by service id.
  [[nodiscard]] std::optional<SocketAddress> address() const noexcept;

 private:
  friend class ConnectionManager;
};

/// Unless this program rejects it, each connection ends with one of rejected, unreachable and disconnected.
enum class ConnectionEventKind : std::uint8_t {
  request,
  reply,  ///< Only for an RC or UC QpDescription: move the queue pair, then call establish().
  established,
  rejected,
  unreachable,
  disconnected,
  time_wait_ended,  ///< After disconnected, on RC and UC: the fabric holds no more of its packets.
};

BHCA_API const char* describe(ConnectionEventKind kind) noexcept;

struct ConnectionEvent {
  ConnectionEventKind kind{};
  ConnectionId connection{};
  ConnectionId listener{};  ///< 0 on the side that connects.
  Cause cause = Cause::none;

  /// As this side would use them. In a request, they are the most that both sides allow; where the peer's
  /// transport names none, the device's limits.
  std::uint32_t initiator_depth = 0;
  std::uint32_t responder_resources = 0;

  /// What the peer sent with it, filled up with zeros: the length does not travel.
  std::string private_data;

  Connection request;  ///< With a request. Move it out to keep it.
};

/// For the whole device.
struct ConnectionCounters {
  std::uint64_t open = 0;        ///< Connections and requests now held, with those that are still closing.
  std::uint64_t remembered = 0;  ///< Requests that are over, but whose duplicates may yet come.
  std::uint64_t retransmissions = 0;  ///< This and the rest count packets since the device was opened.
  std::uint64_t duplicates = 0;
  std::uint64_t backlog_drops = 0;
  std::uint64_t malformed = 0;
};

/// One queue of events, with the listeners and connections that report to it. A device may have many.
/// Every call here is safe from any thread, but one that moves a QueuePair counts as a call of that queue
/// pair: connect(), accept(), disconnect(), and the next_event() or wait_established() that ends a connect().
class BHCA_API ConnectionManager : public detail::Handle<detail::ManagerObject> {
 public:
  ConnectionManager() = default;
  explicit ConnectionManager(const Device& device);

  Listener listen(const ListenOptions& options);

  /// Returns at once; an event tells the outcome. An RC or UC queue pair must be in reset or init, and is
  /// ready_to_send by the time of `established`. With UD it looks the service up: info() then has its place.
  Connection connect(QueuePair& queue_pair, const Target& target, const ConnectionOptions& options = {});
  Connection connect(const QpDescription& queue_pair, const Target& target,
                     const ConnectionOptions& options = {});

  /// The oldest event, waiting up to `timeout` for one.
  std::optional<ConnectionEvent> next_event(Timeout timeout = {});

  /// For epoll: readable while an event is waiting. It belongs to the manager.
  [[nodiscard]] int event_descriptor() const noexcept;

  [[nodiscard]] ConnectionCounters counters() const;
};

}  // namespace barehca
