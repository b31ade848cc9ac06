#pragma once

#include "lib/fabric/group_table.hpp"

namespace barehca::fabric {

/// Answers path queries and multicast joins at a port whose built-in manager is in charge. Cards bring their
/// own ports up, so it learns of them by a census, which it takes when a request finds the last one lacking.
class Administrator : Immovable {
 public:
  /// Requests that may wait for a census. More are dropped, and their senders ask again.
  static constexpr std::size_t backlog = 256;

  Administrator(agent::MadService& service, u8 port) : service_{service}, messenger_{service, port} {}

  void take(const Mad& request, const agent::Route& sender);

  /// A link of the switch has come or gone.
  void note_change() { is_current_ = false; }

  /// It has no timers of its own.
  void progress();

  /// The manager is not in charge, so what it knows will go out of date.
  void forget();

 private:
  struct Request {
    Mad packet;
    agent::Route sender;
  };

  bool answer(const Request& request, bool after_census);
  template <class Layout>
  void reply(const Request& request, const Verdict<Layout>& verdict);
  void reply_with_status(const Request& request, u16 status);
  void finish_census();

  agent::MadService& service_;
  Messenger messenger_;
  Census census_;
  GroupTable groups_;
  std::optional<Job<Census>> counting_;
  bool is_current_ = false;       // nothing has changed since the latest census began
  std::vector<Request> covered_;  // came before the running census began
  std::vector<Request> waiting_;
};

}  // namespace barehca::fabric
