#pragma once

#include "lib/cm/inbox.hpp"
#include "lib/cm/post.hpp"

namespace barehca::cm {

/// One side of one connection or service lookup (InfiniBand specification volume 1, 12.9).
class Session : Immovable {
 public:
  enum class State : u8 {
    resolving,  ///< Waits for its path.
    request_sent,
    reply_received,
    request_received,
    reply_sent,
    established,
    disconnecting,
    time_wait,
    over,
  };

  struct Identity {
    ConnectionId id;
    u32 wire_id;
    u32 psn;
  };

  Session(Post& post, Inbox& inbox, const Identity& identity);

  // A session begins with one of these. `info` has the service, the addresses and the local port, and for a
  // request also the path.
  void begin_connecting(ConnectionInfo info, const QpDescription& qp, const ConnectionOptions& options);
  void begin_with_request(ConnectionInfo info, ConnectionId listener, const Message& request,
                          const Route& sender);

  // What the program does. The options are checked already; a call in the wrong state throws.
  void send_request(const PathRecord& path);
  void agree(const QpDescription& qp, const ConnectionOptions& options);
  void send_reply(std::string_view private_data);
  void establish();
  void reject(std::string_view private_data);
  [[nodiscard]] QpChange step_to(QpState state) const;

  /// Ends it from this side, in any state, and tells the peer.
  void end(Cause cause);

  /// The same, with no event now or later.
  void release();

  // What the peer and the clock do.
  void receive(const Message& message, const Route& sender);
  void receive_request_again();
  void expire();

  [[nodiscard]] ConnectionId id() const { return identity_.id; }
  [[nodiscard]] ConnectionId listener() const { return listener_; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const ConnectionInfo& info() const { return info_; }
  [[nodiscard]] Guid peer_node() const { return peer_.node; }
  [[nodiscard]] Instant due() const { return due_; }
  [[nodiscard]] bool is_released() const { return inbox_ == nullptr; }
  [[nodiscard]] bool is_from_peer(const Message& message, const Route& sender) const;

  /// Whether the peer's queue pair is known, and taken to be in use for this connection.
  [[nodiscard]] bool holds_peer_qp() const {
    return !is_lookup() && state_ >= State::reply_received && !has_ended();
  }
  [[nodiscard]] bool has_ended() const { return state_ > State::established; }

  /// Once it has ended: what a duplicate of its request is told, and for how long one may come.
  [[nodiscard]] const Mad& last_word() const { return last_word_; }
  [[nodiscard]] Duration duplicate_window() const;

 private:
  [[nodiscard]] bool is_lookup() const { return info_.transport == Transport::ud; }
  [[nodiscard]] bool is_passive() const { return listener_ != ConnectionId{}; }
  void require(bool allowed, const char* call, const char* when) const;

  void adopt(const QpDescription& qp, const ConnectionOptions& options);
  void adopt(const Offer& peer);
  void settle_depths();
  [[nodiscard]] Offer offer() const;

  void on(const Reply& reply, const Message& message);
  void on(const Ready& ready, const Message& message);
  void on(const Receipt& receipt, const Message& message);
  void on(const Rejection& rejection, const Message& message);
  void on(const DisconnectReply& reply, const Message& message);
  void on(const LookupReply& reply, const Message& message);
  bool take_leave(const DisconnectRequest& request);

  [[nodiscard]] Mad packet(const Body& body, std::string_view private_data = {}) const;
  [[nodiscard]] Mad refusal(Reason reason, std::string_view private_data = {}) const;
  void send(const Mad& packet) const { post_.send(packet, route_); }
  void send_until_answered(const Mad& packet, State next);
  void wait_for_program(State next);
  void say_goodbye(Cause cause);
  void give_up();

  void enter(State state, Instant due = Instant::max());
  void raise(ConnectionEventKind kind, const std::string& private_data = {});
  void report_end(ConnectionEventKind kind, Cause cause, const std::string& private_data = {});
  void enter_time_wait();

  Post& post_;
  Inbox* inbox_;
  const Identity identity_;
  ConnectionId listener_{};
  State state_ = State::resolving;
  ConnectionInfo info_;
  std::optional<ConnectionEventKind> end_reported_;

  QpDescription qp_;
  ConnectionOptions options_;  // without its private data
  std::string request_data_;
  Offer peer_;
  u32 peer_id_ = 0;
  u8 ack_timeout_ = 0;

  Route route_;
  u64 transaction_;
  Mad unanswered_;
  Mad last_word_;
  u64 retries_left_ = 0;
  Duration retry_period_{};
  bool peer_is_thinking_ = false;
  bool called_stale_ = false;
  Instant due_ = Instant::max();
};

}  // namespace barehca::cm
