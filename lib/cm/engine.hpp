#pragma once

#include "lib/cm/listeners.hpp"
#include "lib/cm/past_requests.hpp"
#include "lib/cm/session.hpp"

namespace barehca::cm {

/// A device's connection manager: it holds the listeners and sessions, and hands them their packets and
/// timeouts. It has no thread or lock, and touches no queue pair. An Inbox must outlive what reports to it.
class Engine : Immovable {
 public:
  /// `seed` chooses the ids and PSNs, which must differ from those of the card's last user.
  Engine(agent::MadService& mads, const DeviceInfo& device, std::function<Instant()> now, u64 seed);

  /// Takes any packet. False if it was dropped: malformed, past a backlog, or for nobody.
  bool receive(const Mad& packet, const Route& sender);

  /// Does what is due, and returns when more will be.
  Instant progress();

  Listening& listen(Inbox& inbox, const ListenOptions& options);
  void stop_listening(Listening& listening);

  /// The session waits for Session::send_request().
  ConnectionId connect(Inbox& inbox, ConnectionInfo info, const QpDescription& qp,
                       const ConnectionOptions& options);

  /// The program has taken the request's event, and from now on must release() it.
  void claim(ConnectionId request);

  /// Does nothing if the session is gone, which it is not before release().
  void with(ConnectionId id, const std::function<void(Session&)>& action);
  void release(ConnectionId id);

  void end_each(Cause cause, const std::function<bool(const ConnectionInfo&)>& affected);
  void note_card_failed();
  [[nodiscard]] bool has_card_failed() const { return post_.card_failed; }

  /// Whether a peer has yet to confirm a disconnection.
  [[nodiscard]] bool is_disconnecting() const;
  [[nodiscard]] ConnectionCounters counters() const;

 private:
  using Timers = std::multimap<Instant, u32>;
  using PeerQp = std::pair<Guid, Qpn>;

  struct Entry {
    Entry(Post& post, Inbox& inbox, const Session::Identity& identity) : session{post, inbox, identity} {}

    Session session;
    Timers::iterator timer;
    std::optional<RequestKey> request;
    std::optional<PeerQp> peer_qp;
    Listening* unclaimed_at = nullptr;
  };

  [[nodiscard]] u32 wire_id_of(ConnectionId id) const { return static_cast<u32>(value_of(id) + salt_); }
  ConnectionId next_id();
  Entry& add(Inbox& inbox, const std::function<void(Entry&)>& begin);
  Entry* find(u32 wire_id);
  void act(Entry& entry, const std::function<void(Session&)>& action);
  void settle(Entry& entry);
  void erase(Entry& entry) noexcept;

  bool deliver(const Message& message, const Route& sender);
  bool answer_stranger(const Message& message, const Route& sender);
  bool take(const Request& request, const Message& message, const Route& sender);
  bool take(const Lookup& lookup, const Message& message, const Route& sender);
  bool answer_duplicate(const RequestKey& key, const Route& sender);
  bool admit(const RequestKey& key, ConnectionInfo info, const Message& message, const Route& sender);
  void refuse(const Message& message, const Route& sender, Reason reason);
  bool end_stale(const PeerQp& qp);

  Post post_;
  const u64 salt_;
  u64 last_id_ = 0;
  Listeners listeners_;
  std::map<u32, Entry> entries_;  // by wire id, as are the values of the next three
  std::map<RequestKey, u32> by_request_;
  std::map<PeerQp, u32> by_peer_qp_;
  Timers timers_;  // one for each entry, so that setting it allocates nothing
  PastRequests past_;
};

}  // namespace barehca::cm
